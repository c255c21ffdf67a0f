#include "queue/cluster/settings.h"

#include <string.h>

#include "base/text/file.h"
#include "base/text/host_list.h"

enum { MOST_NAMES = 2000000 };

int fr_settings_fail(const fr_site_settings *in, const char *format, ...)
{
    FR_AUTO char *place = fr_joined_text_place(in->joined, in->line),
                 *text = FR_FORMAT_ARGUMENTS(format);
    fr_fail(in->err, "%s: %s", place, text);
    return -1;
}

/* The next line without its comment, joined with those that a backslash adds. */
static char *take_line(fr_site_settings *in)
{
    char *line = in->rest, *to = line;
    in->line = in->lines_read + 1;
    for (bool goes_on = true; goes_on && in->rest; in->lines_read++) {
        char *part = strsep(&in->rest, "\n");
        size_t size = strcspn(part, "#");
        while (size && strchr(" \t", part[size - 1]))
            size--;
        goes_on = size && part[size - 1] == '\\';
        memmove(to, part, size - goes_on);
        to += size - goes_on;
    }
    *to = '\0';
    return line;
}

/* Ends the value with a zero, and returns what follows. A list may have blanks after commas. */
static char *end_value(char *value)
{
    bool is_quoted = *value == '"';
    char *from = value + is_quoted, *to = value;
    for (; *from && (is_quoted ? *from != '"' : !strchr(" \t", *from)); from++) {
        *to++ = *from;
        char *next = from + 1 + strspn(from + 1, " \t");
        if (*from == ',' && next > from + 1 && next[strcspn(next, " \t=")] != '=')
            from = next - 1;
    }
    from += *from != '\0';
    *to = '\0';
    return from;
}

/* Moves to the next line that has settings. Returns 1, or 0 at the end, or -1 after filling err. */
static int next_line(fr_site_settings *in, const char *keys)
{
    in->settings.count = 0;
    while (in->rest && !in->settings.count) {
        for (char *at = fr_trim(take_line(in)); *at; at += strspn(at, " \t")) {
            char *key = at, *end = at + strcspn(at, " \t="), *value = end + strspn(end, " \t");
            bool has_value = *value == '=';
            *end = '\0';
            if (!has_value || !fr_is_one_of(key, keys))
                return fr_settings_fail(in,
                                        "`%.60s` is not a setting here; write KEY=VALUE with "
                                        "one of: %s",
                                        key, keys);
            if (fr_settings_get(in, key))
                return fr_settings_fail(in, "%s is there twice; begin a new line", key);
            value += 1 + strspn(value + 1, " \t");
            at = end_value(value);
            if (strchr(value, '='))
                return fr_settings_fail(in, "%s has no value; give one, or leave it out", key);
            FR_PUSH(in->settings, (fr_site_setting){key, value});
        }
    }
    return in->settings.count > 0;
}

int fr_settings_each_line(fr_site_settings *in, const char *keys, int (*read_line)(void *context),
                          void *context)
{
    int status;
    while ((status = next_line(in, keys)) > 0)
        if (read_line(context) != 0)
            return -1;
    return status;
}

const char *fr_settings_get(const fr_site_settings *in, const char *key)
{
    FR_EACH (setting, in->settings)
        if (strcasecmp(setting->key, key) == 0)
            return setting->value;
    return NULL;
}

typedef struct {
    fr_index *names;
    fr_ids *numbers;
} numbering;

static void number_name(const char *name, void *context)
{
    numbering *to = context;
    FR_PUSH(*to->numbers, fr_index_add_text(to->names, name));
}

int fr_settings_expand(fr_site_settings *in, const char *list, fr_index *names, fr_ids *numbers)
{
    /* That is how scontrol shows an empty list. */
    if (strcmp(list, "(null)") == 0)
        return 0;
    fr_host_visitor visitor = {number_name, &(numbering){names, numbers},
                               MOST_NAMES - in->names_listed};
    fr_error why;
    int status = fr_host_list_expand(list, &visitor, &why);
    in->names_listed = MOST_NAMES - visitor.names_left;
    if (status && !visitor.names_left)
        return fr_settings_fail(in, "the file lists over 2 million names; check the ranges");
    return status ? fr_settings_fail(in, "%s", why.text) : 0;
}

#include "base/text/pattern.h"

#include <ctype.h>
#include <string.h>

#include "base/text/text.h"

/* Each level of wider patterns may take the table this fraction past its limit, so that a full
 * table still has space for them. */
#define PATTERN_LEVELS 3
#define SPARE_FRACTION 32

/* A star is a number too, so that a pattern has the skeleton of its paths. */
static size_t digits_length(const char *text)
{
    return strspn(text, "0123456789*");
}

static bool starts_fraction(const char *text)
{
    return *text == '.' && digits_length(text + 1);
}

static bool starts_exponent(const char *text)
{
    return (*text == 'e' || *text == 'E') && (text[1] == '+' || text[1] == '-') &&
           digits_length(text + 2);
}

/* The length of a number such as 0.5, 1e-05 or, at the start of a name, -180. It is 0 where dots
 * separate fields, as in a.1.2 or 1.2.3, and before the letters of an extension such as .7z. */
static size_t decimal_length(const char *path, const char *text)
{
    const char *end = text + (*text == '-' && (text == path || text[-1] == '/'));
    if (!digits_length(end) || (text > path && text[-1] == '.') ||
        (text - path > 2 && digits_length(text - 3) && starts_exponent(text - 2)))
        return 0;
    end += digits_length(end);
    end += starts_fraction(end) ? 1 + digits_length(end + 1) : 0;
    end += starts_exponent(end) ? 2 + digits_length(end + 2) : 0;
    return starts_fraction(end) || isalpha((unsigned char)*end) ? 0 : (size_t)(end - text);
}

/* Of the number at `text`, which lies in `path`; 0 if there is none. */
static size_t number_length(const char *path, const char *text)
{
    size_t length = decimal_length(path, text);
    return length ? length : digits_length(text);
}

/* Copies the text up to `end`, which no number crosses, with stars. Returns the copy's end. */
static char *put_skeleton(char *to, const char *text, const char *end)
{
    size_t length;
    for (const char *at = text; at < end; at += length ? length : 1) {
        length = number_length(text, at);
        *to++ = *(length ? "*" : at);
    }
    *to = '\0';
    return to;
}

char *fr_pattern_skeleton(const char *path)
{
    char *skeleton = fr_copy_text(path);
    put_skeleton(skeleton, path, strchr(path, '\0'));
    return skeleton;
}

char *fr_pattern_merge(const char *a, const char *b)
{
    char *merged = fr_copy_text(a), *to = merged;
    for (const char *path_a = a, *path_b = b; *a && *b;) {
        size_t length = number_length(path_a, a), other = number_length(path_b, b);
        if (!length || (length == other && memcmp(a, b, length) == 0))
            to = mempcpy(to, a, length ? length : 1);
        else
            *to++ = '*';
        a += length ? length : 1;
        b += other ? other : 1;
    }
    *to = '\0';
    return merged;
}

char *fr_pattern_widen(const char *path, int level)
{
    const char *name = fr_text_basename(path), *dot = strrchr(name, '.');
    const char *extension = dot && !digits_length(dot + 1) ? dot : strchr(name, '\0');
    char *pattern = fr_alloc(strlen(path) + 2, 1),
         *to = level < 2 ? mempcpy(pattern, path, (size_t)(name - path))
                         : put_skeleton(pattern, path, name);
    if (level)
        *to = '*';
    else
        stpcpy(put_skeleton(to, name, extension), extension);
    return pattern;
}

static uint32_t enter_below(fr_index *paths, size_t limit, const char *path)
{
    return paths->count < limit ? fr_index_add_text(paths, path)
                                : fr_index_find(paths, path, strlen(path));
}

uint32_t fr_pattern_enter(fr_index *paths, size_t limit, const char *path, const char *mount,
                          bool *is_pattern)
{
    uint32_t id = enter_below(paths, limit, path);
    *is_pattern = false;
    for (int level = 0; id == FR_NONE; level++) {
        FR_AUTO char *pattern = level < PATTERN_LEVELS
                                    ? fr_pattern_widen(path, level)
                                    : fr_format("%s/**", strcmp(mount, "/") == 0 ? "" : mount);
        id = enter_below(paths,
                         level < PATTERN_LEVELS
                             ? limit + (size_t)(level + 1) * (limit / SPARE_FRACTION + 1)
                             : SIZE_MAX,
                         pattern);
        *is_pattern = strcmp(pattern, path) != 0;
    }
    return id;
}

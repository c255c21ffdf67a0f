#include "machine/fields.h"

#include <math.h>
#include <string.h>

#include "base/text/file.h"

/* Blanks what people add to JSON, so that lines and columns stay: comments, and a last comma. */
static void blank_extras(char *text)
{
    char *comma = NULL, before = '[';
    for (char *at = text; *at; at++) {
        if (*at == '#' || strncmp(at, "//", 2) == 0)
            memset(at, ' ', strcspn(at, "\n"));
        if (strchr(" \t\n", *at))
            continue;
        if (comma && strchr("]}", *at))
            *comma = ' ';
        comma = *at == ',' && !strchr("[{,:", before) ? at : NULL;
        before = *at;
        if (*at != '"')
            continue;
        while (at[1] && *++at != '"')
            at += *at == '\\' && at[1];
    }
}

json_t *fr_document_parse(fr_document *document, const char *text)
{
    FR_AUTO char *copy = fr_copy_text(text);
    blank_extras(copy);
    json_error_t fault;
    json_t *root = json_loads(copy, JSON_REJECT_DUPLICATES | JSON_DECODE_INT_AS_REAL, &fault);
    document->failed = !root;
    if (!root)
        fr_fail(document->err, "%s:%d:%d: this is not JSON: %s; correct it", document->file,
                fault.line, fault.column, fault.text);
    return root;
}

void fr_field_fail(fr_field_reader *in, const char *name, const char *format, ...)
{
    FR_AUTO char *text = FR_FORMAT_ARGUMENTS(format);
    if (!in->document->failed)
        fr_fail(in->document->err, "%s: %s%s%.100s%s%s", in->document->file, in->path,
                *in->path && *name ? "." : "", name, *in->path || *name ? ": " : "", text);
    in->document->failed = true;
}

static fr_field_reader open_object(fr_field_reader in)
{
    if (in.object && !json_is_object(in.object)) {
        fr_field_fail(&in, "", "it must be an object; put its members between { and }");
        in.object = NULL;
    }
    return in;
}

fr_field_reader fr_fields_of(fr_document *document, json_t *object)
{
    return open_object((fr_field_reader){.document = document, .object = object});
}

fr_field_reader fr_fields_in(fr_field_reader *outer, const char *name)
{
    fr_field_reader in = {.document = outer->document, .object = fr_field(outer, name)};
    snprintf(in.path, sizeof in.path, "%.80s%s%.40s", outer->path, *outer->path ? "." : "", name);
    return open_object(in);
}

fr_field_reader fr_fields_at(fr_field_reader *outer, const char *name, json_t *list, size_t item)
{
    fr_field_reader in = {.document = outer->document, .object = json_array_get(list, item)};
    snprintf(in.path, sizeof in.path, "%.60s%s%.40s[%zu]", outer->path, *outer->path ? "." : "",
             name, item);
    return open_object(in);
}

void fr_fields_close(fr_field_reader *in)
{
    const char *key;
    json_t *member;
    json_object_foreach(in->object, key, member)
    {
        bool is_known = strcasecmp(key, "comment") == 0;
        for (size_t i = 0; i < in->asked_count; i++)
            is_known |= strcasecmp(key, in->asked[i]) == 0;
        if (is_known)
            continue;
        FR_AUTO char *names = fr_copy_text("");
        for (size_t i = 0; i < in->asked_count; i++)
            fr_append(&names, "", "%s, ", in->asked[i]);
        fr_field_fail(in, key, "there is no such member; use %sor comment", names);
        return;
    }
}

json_t *fr_field(fr_field_reader *in, const char *name)
{
    if (in->asked_count < FR_COUNT(in->asked))
        in->asked[in->asked_count++] = name;
    const char *key;
    json_t *member, *found = NULL;
    json_object_foreach(in->object, key, member)
    {
        if (strcasecmp(key, name) == 0 && found)
            fr_field_fail(in, name, "it is given twice; remove one");
        found = strcasecmp(key, name) == 0 ? member : found;
    }
    return in->document->failed || json_is_null(found) ? NULL : found;
}

json_t *fr_field_list(fr_field_reader *in, const char *name)
{
    json_t *member = fr_field(in, name);
    if (member && !json_is_array(member))
        fr_field_fail(in, name, "it must be a list; put it between [ and ]");
    return json_is_array(member) ? member : NULL;
}

const char *fr_field_text(fr_field_reader *in, const char *name, const char *absent)
{
    json_t *member = fr_field(in, name);
    if (member && !json_is_string(member))
        fr_field_fail(in, name, "it must be a text; put it in double quotes");
    return json_is_string(member) ? json_string_value(member) : absent;
}

/* A number or a text, as a text without blanks around it. NULL if it is absent. */
static char *spelling_of(fr_field_reader *in, const char *name)
{
    json_t *member = fr_field(in, name);
    if (!json_is_string(member))
        return !member                  ? NULL
               : json_is_number(member) ? fr_format("%.17g", json_number_value(member))
                                        : fr_copy_text(json_is_array(member) ? "[...]" : "{...}");
    FR_AUTO char *copy = fr_copy_text(json_string_value(member));
    return fr_copy_text(fr_trim(copy));
}

double fr_field_number(fr_field_reader *in, const char *name, double least, double most,
                       double absent)
{
    FR_AUTO char *text = spelling_of(in, name);
    char *end = NULL;
    double value = text ? strtod(text, &end) : absent;
    if (text && (end == text || *end || !(value >= least && value <= most))) {
        fr_field_fail(in, name, "`%.60s` is not allowed; give a number from %.10g to %.10g", text,
                      least, most);
        value = absent;
    }
    return value;
}

uint32_t fr_field_count(fr_field_reader *in, const char *name, uint32_t most, uint32_t absent)
{
    double value = fr_field_number(in, name, 1, most, absent);
    if (value != floor(value))
        fr_field_fail(in, name, "%g is not allowed; give a whole number", value);
    return (uint32_t)value;
}

double fr_field_quantity(fr_field_reader *in, const char *name,
                         bool (*parse)(const char *, double *), const char *example)
{
    FR_AUTO char *text = spelling_of(in, name);
    double value = NAN;
    if (text && !parse(text, &value)) {
        fr_field_fail(in, name, "`%.60s` is not understood; give it with a unit, such as \"%s\"",
                      text, example);
        value = NAN;
    }
    return value;
}

fr_curve *fr_field_curve(fr_field_reader *in, const char *name, const char *variable)
{
    FR_AUTO char *text = spelling_of(in, name);
    fr_error err;
    fr_curve *curve = text ? fr_curve_parse(text, variable, &err) : NULL;
    if (text && !curve)
        fr_field_fail(in, name, "%s", err.text);
    return curve;
}

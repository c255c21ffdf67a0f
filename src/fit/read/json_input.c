#include "fit/read/json_input.h"

#include <string.h>

#include "base/text/number.h"

const char *fr_json_skip(const char *text, size_t *line)
{
    for (;; text++) {
        if (*text == '#' || (text[0] == '/' && text[1] == '/'))
            text = strchrnul(text, '\n');
        if (!*text || !strchr(" \t\n", *text))
            return text;
        *line += *text == '\n';
    }
}

int fr_json_check_size(fr_collection *all, const char *text)
{
    size_t count = 0;
    for (const char *at = text; (at = strchr(at, '"')); at++)
        count += strncasecmp(at, "\"value\"", strlen("\"value\"")) == 0 ||
                 strncasecmp(at, "\"values\"", strlen("\"values\"")) == 0;
    /* The name of a metric may be "value" too. */
    return count > FR_MAX_MEASUREMENTS + FR_MAX_SERIES ? fr_collect_refuse_count(all, 0) : 0;
}

int fr_json_refuse(fr_collection *all, size_t line, const json_error_t *fault)
{
    line += (size_t)fr_max(fault->line - 1, 0);
    if (json_error_code(fault) == json_error_stack_overflow)
        return fr_collect_fail(all, line, "the JSON is nested over %d deep; flatten it",
                               JSON_PARSER_MAX_DEPTH);
    if (strcasestr(fault->text, "near 'nan") || strcasestr(fault->text, "near 'inf") ||
        json_error_code(fault) == json_error_numeric_overflow)
        return fr_collect_fail(all, line,
                               "a number is NaN or infinite (%s); remove it, or measure it again",
                               fault->text);
    return fr_collect_fail(all, line, "this is not JSON: %s; correct it", fault->text);
}

json_t *fr_json_member(json_t *object, const char *names)
{
    const char *key;
    json_t *member;
    json_object_foreach(object, key, member)
    {
        if (fr_is_one_of(key, names) && !json_is_null(member))
            return member;
    }
    return NULL;
}

bool fr_json_number(const json_t *item, double *value)
{
    *value = json_number_value(item);
    return json_is_string(item) ? fr_read_number(json_string_value(item), value)
                                : json_is_number(item);
}

int fr_json_collect(fr_collection *all, size_t line, const char *where, const double *point,
                    const json_t *values)
{
    bool is_list = json_is_array(values);
    for (size_t i = 0; i < (is_list ? json_array_size(values) : 1); i++) {
        double value;
        if (!fr_json_number(is_list ? json_array_get(values, i) : values, &value))
            return fr_collect_fail(all, line,
                                   "%sa value is missing or is no number; give a number, or a list "
                                   "of them",
                                   where);
        if (fr_collect(all, line, point, value) != 0)
            return -1;
    }
    return 0;
}

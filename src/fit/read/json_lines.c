/* Extra-P's JSON Lines, and TaLPas, which is that with semicolons: one object per measurement. */
#include <string.h>

#include "fit/read/json_input.h"

static int read_name(fr_collection *all, size_t line, json_t *record, const char *keys,
                     const char **name)
{
    const json_t *member = fr_json_member(record, keys);
    if (member && !json_is_string(member))
        return fr_collect_fail(all, line, "\"%.*s\" is not text; put it in quotes",
                               (int)strcspn(keys, " "), keys);
    *name = json_string_length(member) ? json_string_value(member) : *name;
    return 0;
}

static int read_record(fr_collection *all, size_t line, json_t *record)
{
    json_t *parameters = fr_json_member(record, "params parameters"), *member;
    if (!json_object_size(parameters))
        return fr_collect_fail(all, line,
                               "the parameters are missing; write each measurement as "
                               "{\"params\": {\"p\": 2}, \"value\": 3.0}");
    fr_candidate names[FR_MAX_PARAMETERS];
    double point[FR_MAX_PARAMETERS];
    size_t count = 0;
    const char *key, *region = FR_WHOLE_JOB, *metric = FR_UNNAMED_METRIC, *unit = "";
    json_object_foreach(parameters, key, member)
    {
        if (count == FR_MAX_PARAMETERS)
            return fr_collect_fail(all, line,
                                   "a formula has %d parameters at most; hold `%.80s` fixed, and "
                                   "leave it out",
                                   FR_MAX_PARAMETERS, key);
        if (!fr_json_number(member, &point[count]))
            return fr_collect_fail(all, line, "the parameter `%.80s` is no number; make it one",
                                   key);
        names[count++] = (fr_candidate){.name = key};
    }
    if (read_name(all, line, record, "callpath region", &region) ||
        read_name(all, line, record, "metric", &metric) ||
        read_name(all, line, record, "unit", &unit) ||
        fr_collect_parameters(all, line, names, count) ||
        fr_collect_series(all, line, region, metric, unit))
        return -1;
    return fr_json_collect(all, line, "", point, fr_json_member(record, "value values"));
}

/* A callpath keeps its semicolons. */
static void replace_semicolons(char *text)
{
    for (bool quoted = false; *text; text++) {
        if (*text == '\\' && text[1])
            text++;
        else if (*text == '"' || *text == '\n')
            quoted = *text == '"' && !quoted;
        else if (*text == ';' && !quoted)
            *text = ',';
    }
}

/* Objects are read one by one, so they may also span lines, or be the items of one list. */
static int read_lines(const fr_input *input)
{
    replace_semicolons(input->text);
    size_t line = 1;
    const char *end = input->text + strlen(input->text), *at = fr_json_skip(input->text, &line);
    bool in_list = *at == '[';
    for (at += in_list; *(at = fr_json_skip(at, &line));) {
        if (*at == ',' || (*at == ']' && in_list)) {
            in_list &= *at++ != ']';
            continue;
        }
        json_error_t fault;
        json_t *record =
            json_loadb(at, (size_t)(end - at), FR_JSON_FLAGS | JSON_DISABLE_EOF_CHECK, &fault);
        /* An object that is left open shows only on the next line. */
        if (!record && fault.line == 2 && at[1] != '\n')
            fault.line = 1;
        int result = record ? read_record(input->all, line, record)
                            : fr_json_refuse(input->all, line, &fault);
        json_decref(record);
        if (result != 0)
            return -1;
        for (const char *next = at + fault.position; at < next; at++)
            line += *at == '\n';
    }
    return in_list ? fr_collect_fail(input->all, line, "the list has no ]; check that it is whole")
                   : 0;
}

static bool recognises(const char *text)
{
    size_t line = 0;
    text = fr_json_skip(text, &line);
    return *text == '{' || (*text == '[' && strchr("{[]", *fr_json_skip(text + 1, &line)));
}

const fr_input_format fr_input_json_lines = {recognises, read_lines};

#include "present/json.h"

#include <math.h>

json_t *fr_json_result(void)
{
    json_t *result = json_object();
    fr_json_set(result, "schema", json_integer(1));
    return result;
}

void fr_json_finish(json_t *result, FILE *out)
{
    json_dumpf(result, out, JSON_INDENT(1) | JSON_REAL_PRECISION(14));
    fputc('\n', out);
    json_decref(result);
}

void fr_json_set(json_t *object, const char *key, json_t *value)
{
    if (json_object_set_new(object, key, value ? value : json_null()) != 0)
        fr_out_of_memory();
}

json_t *fr_json_add_row(json_t *array)
{
    json_t *row = json_object();
    if (json_array_append_new(array, row) != 0)
        fr_out_of_memory();
    return row;
}

json_t *fr_json_add_array(json_t *object, const char *key)
{
    fr_json_set(object, key, json_array());
    return json_object_get(object, key);
}

json_t *fr_json_add_object(json_t *object, const char *key)
{
    fr_json_set(object, key, json_object());
    return json_object_get(object, key);
}

json_t *fr_json_seconds(double ns)
{
    return json_real(__builtin_rint(ns) / 1e9);
}

json_t *fr_json_real(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

json_t *fr_json_count(uint64_t count)
{
    return json_integer(count > INT64_MAX ? INT64_MAX : (json_int_t)count);
}

json_t *fr_json_rounded(double count)
{
    return fr_json_count(count < 0x1p63 ? (uint64_t)(count + 0.5) : INT64_MAX);
}

json_t *fr_json_ids(const fr_ids *ids)
{
    json_t *array = json_array();
    FR_EACH (each, *ids)
        json_array_append_new(array, json_integer(*each));
    return array;
}

json_t *fr_json_text(char *text)
{
    json_t *string = json_string(text);
    free(text);
    return string;
}

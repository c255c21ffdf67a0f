#include "present/value.h"

#include <math.h>

#include "base/text/text.h"

static int64_t whole(double number)
{
    return number < 0x1p63 ? llround(fmax(number, -0x1p62)) : INT64_MAX;
}

static fr_label show_whole(double number)
{
    return fr_show_count((uint64_t)whole(fmax(number, 0)));
}

static fr_label show_ratio(double fraction)
{
    return fr_show_share(fraction, 1);
}

fr_label fr_show_decimals(double number)
{
    return fr_label_of("%.2f", number);
}

fr_value fr_real(double number, fr_formatter *show)
{
    return isfinite(number) ? (fr_value){FR_VALUE_REAL, .number = number, .show = show} : FR_NULL;
}

fr_value fr_time(double ns)
{
    return isfinite(ns) ? (fr_value){FR_VALUE_TIME, .number = ns, .show = fr_show_time} : FR_NULL;
}

fr_value fr_rounded(double count)
{
    return isfinite(count) ? (fr_value){FR_VALUE_AMOUNT, .number = count, .show = show_whole}
                           : FR_NULL;
}

fr_value fr_rounded_size(double bytes)
{
    fr_value value = fr_rounded(bytes);
    value.show = fr_show_bytes;
    return value;
}

fr_value fr_ratio(double fraction)
{
    return fr_real(fraction, show_ratio);
}

fr_value fr_in_unit(double number, const char *unit)
{
    return fr_shown_as(fr_real(number, NULL), "%s", fr_show_unit(number, unit).text);
}

static fr_label show_byte_rate(double bytes_per_s)
{
    return bytes_per_s > 0 ? fr_label_of("%s/s", fr_show_bytes(bytes_per_s).text) : (fr_label){""};
}

fr_value fr_byte_rate(double bytes_per_s)
{
    return fr_real(bytes_per_s, show_byte_rate);
}

fr_value fr_count(uint64_t count)
{
    return fr_rounded((double)count);
}

fr_value fr_size(uint64_t bytes)
{
    return fr_rounded_size((double)bytes);
}

fr_value fr_part_of(double part, double whole)
{
    return fr_ratio(whole > 0 ? part / whole : 0);
}

fr_value fr_id(uint32_t id)
{
    return id == FR_NONE ? FR_NULL : (fr_value){FR_VALUE_ID, .number = id};
}

fr_value fr_flag(bool flag)
{
    return (fr_value){FR_VALUE_FLAG, .number = flag, .text = flag ? "yes" : "no"};
}

fr_value fr_string(const char *text)
{
    return text ? (fr_value){FR_VALUE_STRING, .text = text} : FR_NULL;
}

fr_value fr_owned(char *text) // NOLINT(readability-non-const-parameter): it is freed later
{
    return text ? (fr_value){FR_VALUE_STRING, true, .text = text} : FR_NULL;
}

fr_value fr_ranks(const fr_ids *ranks)
{
    return (fr_value){FR_VALUE_RANKS, .ranks = ranks};
}

fr_value fr_if(bool is_known, fr_value value)
{
    if (is_known)
        return value;
    fr_value_free(value);
    return FR_NULL;
}

fr_value fr_shown_as(fr_value value, const char *format, ...)
{
    if (value.type == FR_VALUE_NULL)
        return value;
    fr_value_free(value);
    value.text = FR_FORMAT_ARGUMENTS(format);
    value.owns_text = true;
    return value;
}

fr_value fr_coloured(fr_value value, const char *colour)
{
    value.colour = colour;
    return value;
}

char *fr_value_text(fr_value value)
{
    if (value.text)
        return fr_text_printable(value.text);
    if (value.type == FR_VALUE_NULL || (value.ranks && !value.ranks->count))
        return fr_copy_text("");
    if (value.ranks)
        return fr_copy_text(fr_show_ranks(value.ranks->at, value.ranks->count).text);
    return value.show ? fr_copy_text(value.show(value.number).text)
                      : fr_format(value.type == FR_VALUE_ID ? "%.0f" : "%.4g", value.number);
}

json_t *fr_value_json(fr_value value)
{
    switch (value.type) {
    case FR_VALUE_REAL:
        return json_real(value.number);
    case FR_VALUE_TIME:
        return json_real(rint(value.number) / 1e9);
    case FR_VALUE_AMOUNT:
    case FR_VALUE_ID:
        return json_integer(whole(value.number));
    case FR_VALUE_FLAG:
        return json_boolean(value.number);
    case FR_VALUE_STRING: {
        FR_AUTO char *text = fr_value_text(value);
        return json_string_nocheck(text);
    }
    case FR_VALUE_RANKS: {
        json_t *array = json_array();
        FR_EACH (each, *value.ranks)
            json_array_append_new(array, json_integer(*each));
        return array;
    }
    default:
        return json_null();
    }
}

void fr_value_free(fr_value value)
{
    if (value.owns_text)
        free((char *)value.text);
}

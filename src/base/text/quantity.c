#include "base/text/quantity.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* Larger quantities would not survive being rounded to 64 bits and added. */
#define LARGEST_QUANTITY 1e18

typedef struct {
    const char *name;
    double size;
} unit;

static bool parse(const char *text, const unit *units, size_t count, double *value)
{
    char *end;
    double number = strtod(text, &end);
    if (end == text || !(number >= 0))
        return false;
    for (size_t i = 0; i < count; i++) {
        *value = number * units[i].size;
        if (strcasecmp(end + strspn(end, " "), units[i].name) == 0)
            return *value < LARGEST_QUANTITY;
    }
    return false;
}

bool fr_parse_bytes(const char *text, double *bytes)
{
    static const unit units[] = {{"", 1},         {"B", 1},       {"k", 1e3},      {"kB", 1e3},
                                 {"M", 1e6},      {"MB", 1e6},    {"G", 1e9},      {"GB", 1e9},
                                 {"T", 1e12},     {"TB", 1e12},   {"KiB", 0x1p10}, {"MiB", 0x1p20},
                                 {"GiB", 0x1p30}, {"TiB", 0x1p40}};
    return parse(text, units, FR_COUNT(units), bytes);
}

bool fr_parse_time(const char *text, double *ns)
{
    static const unit units[] = {{"", 1e9},        {"ns", 1},    {"us", 1e3}, {"\u00b5s", 1e3},
                                 {"\u03bcs", 1e3}, {"ms", 1e6},  {"s", 1e9},  {"m", 60e9},
                                 {"min", 60e9},    {"h", 3600e9}};
    return parse(text, units, FR_COUNT(units), ns);
}

bool fr_parse_time_with_unit(const char *text, double *ns)
{
    static const unit none = {"", 1};
    return parse(text, &none, 1, ns) ? *ns == 0 : fr_parse_time(text, ns);
}

bool fr_parse_rate(const char *text, double *hz)
{
    static const unit units[] = {{"", 1}, {"Hz", 1}, {"/s", 1}, {"kHz", 1e3}, {"/min", 1 / 60.0}};
    return parse(text, units, FR_COUNT(units), hz);
}

bool fr_parse_bandwidth(const char *text, double *bytes_per_s)
{
    static const unit endings[] = {{"bit/s", 0.125}, {"b/s", 0.125}, {"bps", 0.125},
                                   {"B/s", 1},       {"B/S", 1},     {"Bps", 1}};
    size_t length = strlen(text);
    char bytes[64];
    for (size_t i = 0; i < FR_COUNT(endings); i++) {
        size_t ending = strlen(endings[i].name);
        if (length <= ending || length >= sizeof bytes ||
            strcmp(text + length - ending, endings[i].name) != 0)
            continue;
        snprintf(bytes, sizeof bytes, "%.*sB", (int)(length - ending), text);
        if (!fr_parse_bytes(bytes, bytes_per_s))
            return false;
        *bytes_per_s *= endings[i].size;
        return *bytes_per_s > 0;
    }
    return false;
}

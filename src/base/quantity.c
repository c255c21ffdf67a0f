#include "base/quantity.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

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
            return *value < 1e18;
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
    static const unit units[] = {{"", 1e9},  {"ns", 1},   {"us", 1e3},   {"ms", 1e6},
                                 {"s", 1e9}, {"m", 60e9}, {"min", 60e9}, {"h", 3600e9}};
    return parse(text, units, FR_COUNT(units), ns);
}

#include "base/text/units.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

fr_label fr_label_of(const char *format, ...)
{
    fr_label label;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(label.text, sizeof label.text, format, arguments);
    va_end(arguments);
    return label;
}

static fr_label scaled(double value, const char *const units[], size_t unit_count)
{
    size_t unit = 0;
    for (; unit + 1 < unit_count && fabs(value) >= 999.5; unit++)
        value /= 1000;
    int decimals = unit == 0 || fabs(value) >= 99.95 ? 0 : fabs(value) >= 9.995 ? 1 : 2;
    return fr_label_of("%.*f %s", decimals, value, units[unit]);
}

fr_label fr_show_time(double ns)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    return fabs(ns) < 0.5 ? (fr_label){"0 s"} : scaled(ns, units, FR_COUNT(units));
}

fr_label fr_show_bytes(double bytes)
{
    static const char *const units[] = {"B", "kB", "MB", "GB", "TB", "PB"};
    return scaled(bytes, units, FR_COUNT(units));
}

fr_label fr_show_count(uint64_t count)
{
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%" PRIu64, count);
    fr_label label = {{0}};
    for (int from = 0, to = 0; from < length; from++) {
        if (from && (length - from) % 3 == 0)
            label.text[to++] = ',';
        label.text[to++] = digits[from];
    }
    return label;
}

fr_label fr_show_share(double part, double whole)
{
    double percent = whole > 0 ? 100 * part / whole : 0;
    return fr_label_of("%.*f%%", percent != 0 && fabs(percent) < 9.95, percent);
}

fr_label fr_show_factor(double factor)
{
    return factor < 9.95 ? fr_label_of("%.2g", factor)
                         : fr_show_count(factor < 1e18 ? (uint64_t)(factor + 0.5) : 0);
}

fr_label fr_show_many(uint64_t count, const char *noun)
{
    return fr_label_of("%.30s %s%s", fr_show_count(count).text, noun,
                       count == 1                      ? ""
                       : noun[strlen(noun) - 1] == 's' ? "es"
                                                       : "s");
}

fr_label fr_show_ranks(const uint32_t *ranks, size_t count)
{
    enum { LONGEST_LIST = 36 };
    fr_label label;
    char *at = label.text, *end = label.text + sizeof label.text;
    at += snprintf(at, (size_t)(end - at),
                   count == 0   ? "no rank"
                   : count == 1 ? "rank "
                                : "ranks ");
    size_t next = 0;
    while (next < count && at - label.text < LONGEST_LIST) {
        size_t last = next;
        while (last + 1 < count && ranks[last + 1] == ranks[last] + 1)
            last++;
        at += snprintf(at, (size_t)(end - at), "%s%u", next ? ", " : "", ranks[next]);
        if (last > next)
            at += snprintf(at, (size_t)(end - at), "-%u", ranks[last]);
        next = last + 1;
    }
    if (next < count)
        snprintf(at, (size_t)(end - at), " and %zu more", count - next);
    return label;
}

fr_label fr_capital(fr_label label)
{
    label.text[0] = (char)toupper((unsigned char)label.text[0]);
    return label;
}

fr_label fr_show_unit(double value, const char *unit)
{
    static const char *const prefixes[] = {"m", "", "k", "M", "G", "T", "P"};
    size_t prefix = value > 0 && value < 0.9995 ? 0 : 1;
    value *= prefix ? 1 : 1000;
    for (; value >= 999.5 && prefix + 1 < FR_COUNT(prefixes); prefix++)
        value /= 1000;
    return fr_label_of("%.*f %s%s", (value < 99.95) + (value < 9.995), value, prefixes[prefix],
                       unit);
}

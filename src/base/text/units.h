/* Quantities as people read them. Results are returned by value, for use as printf arguments. */
#ifndef FR_BASE_TEXT_UNITS_H
#define FR_BASE_TEXT_UNITS_H

#include "base/common.h"

typedef struct {
    char text[96];
} fr_label;

/* Cut to the size of a label. */
fr_label fr_label_of(const char *format, ...) FR_PRINTF(1, 2);
/* Three significant digits: "412 s", "3.50 ms". */
fr_label fr_show_time(double ns);
/* Decimal units: "8.19 kB". */
fr_label fr_show_bytes(double bytes);
/* With a decimal prefix: "1.25 kJ". */
fr_label fr_show_unit(double value, const char *unit);
/* "120,000". */
fr_label fr_show_count(uint64_t count);
/* "23%", with a decimal below 10%. A whole of zero gives "0%". */
fr_label fr_show_share(double part, double whole);
/* "2.5", "1,200". */
fr_label fr_show_factor(double factor);
/* "1 rank", "2,048 ranks". */
fr_label fr_show_many(uint64_t count, const char *noun);
/* Ascending ranks as "rank 3" or "ranks 0-7, 12"; a long list ends in "and 40 more". */
fr_label fr_show_ranks(const uint32_t *ranks, size_t count);
/* The same label with a capital first letter. */
fr_label fr_capital(fr_label label);

#endif

/* A typed value of a result. It knows its form in JSON and the form that people read. */
#ifndef FR_PRESENT_VALUE_H
#define FR_PRESENT_VALUE_H

#include <jansson.h>

#include "base/memory.h"
#include "base/text/units.h"

typedef fr_label fr_formatter(double number);

typedef struct {
    enum {
        FR_VALUE_NULL, /* not measured */
        FR_VALUE_REAL,
        FR_VALUE_TIME, /* nanoseconds, which JSON has as seconds */
        FR_VALUE_AMOUNT, /* a whole number; a table leaves it blank if it is 0 */
        FR_VALUE_ID,
        FR_VALUE_FLAG,
        FR_VALUE_STRING,
        FR_VALUE_RANKS,
    } type;
    bool owns_text;
    double number;
    fr_formatter *show;
    const char *text; /* the string, or what people read in the place of the number */
    const char *colour; /* see fr_coloured */
    const fr_ids *ranks;
} fr_value;

#define FR_NULL ((fr_value){FR_VALUE_NULL})

/* Each of these gives FR_NULL for a number that is not finite. */
fr_value fr_time(double ns);
fr_value fr_rounded(double count);
fr_value fr_rounded_size(double bytes);
/* A fraction in JSON, and a percentage for people. */
fr_value fr_ratio(double fraction);
/* Without `show`, people read four significant digits. */
fr_value fr_real(double number, fr_formatter *show);
/* With two decimals. */
fr_formatter fr_show_decimals;
/* Such as "1.25 kJ". */
fr_value fr_in_unit(double number, const char *unit);
fr_value fr_byte_rate(double bytes_per_s);

fr_value fr_count(uint64_t count);
fr_value fr_size(uint64_t bytes);
/* A ratio that is 0 if the whole is. */
fr_value fr_part_of(double part, double whole);
/* A rank, a CPU or the like. FR_NONE gives FR_NULL. */
fr_value fr_id(uint32_t id);
fr_value fr_flag(bool flag);
/* Any bytes: they are made printable when they are shown. NULL gives FR_NULL. The first function
 * borrows the text until it is set, and the second takes it over. */
fr_value fr_string(const char *text);
fr_value fr_owned(char *text);
/* Ascending ranks, borrowed until they are set. */
fr_value fr_ranks(const fr_ids *ranks);

/* The value if it is known, and otherwise FR_NULL. */
fr_value fr_if(bool is_known, fr_value value);
/* The same number in JSON, with another text for people. */
fr_value fr_shown_as(fr_value value, const char *format, ...) FR_PRINTF(2, 3);
/* Marks a figure as one part of a whole, which a page draws as a bar. The colour is a name in
 * web/parts/theme.css. */
fr_value fr_coloured(fr_value value, const char *colour);

/* For the renderers. The caller frees the text, which is printable. */
char *fr_value_text(fr_value value);
json_t *fr_value_json(fr_value value);
void fr_value_free(fr_value value);

#endif

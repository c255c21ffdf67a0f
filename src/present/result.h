/* A result, declared once for text, JSON and pages.
 *
 * A command's describer sets typed values. A value with a key is a field of the JSON, and one with
 * a label is shown to people, in the text and on the page. Most have both:
 *
 *     fr_rows rows = fr_add_table(out, "by_host");
 *     for (...) {
 *         fr_fields row = fr_add_row(&rows);
 *         fr_set(row, "busy_s", "busy", fr_time(busy_ns));
 *         fr_set(row, NULL, "share", fr_part_of(busy_ns, all_ns));
 *     }
 *
 * People see things in the order in which they were added. */
#ifndef FR_PRESENT_RESULT_H
#define FR_PRESENT_RESULT_H

#include <stdio.h>

#include "present/value.h"

typedef struct fr_result fr_result;
typedef struct fr_block fr_block;
typedef struct fr_rows fr_rows;

/* Where values go: the whole result, a group of it, or the latest row of a table. */
typedef struct {
    fr_result *result;
    json_t *json; /* NULL if no JSON is made */
    fr_rows *rows; /* the table that it is a row of; outside one, labelled values are figures */
    bool is_shown;
} fr_fields;

typedef void fr_describer(fr_fields out, const void *subject);

/* Text has at most `top` rows in a table. */
void fr_print_result(fr_describer *describe, const void *subject, bool as_json, size_t top,
                     FILE *out);

/* Takes over the value. Every row of a table must set the same labels in the same order. A table
 * leaves out a column that is blank in all rows. In a JSON array, the key is "". */
void fr_set(fr_fields out, const char *key, const char *label, fr_value value);
/* An object or an array in the JSON. People see its labelled values among those of `out`. */
fr_fields fr_add_group(fr_fields out, const char *key);
fr_fields fr_add_array(fr_fields out, const char *key);
/* The same place, but unless `is_shown`, what is set there is in the JSON alone. */
fr_fields fr_shown_if(fr_fields out, bool is_shown);
/* The same place, without the JSON: for another view of fields that it has already. */
fr_fields fr_for_people(fr_fields out);
/* The JSON has 14 digits, which hide rounding errors. This gives it all, as a checksum needs. */
void fr_keep_all_digits(fr_fields out);
/* Whether anything that is set there is used, so that a describer can skip work. */
bool fr_is_used(fr_fields out);
/* Whether the result is for a page, whose script may need more data than `--json` has. */
bool fr_is_for_page(fr_fields out);

/* Between fr_add_table and the first row, the caller may change the first five fields. */
struct fr_rows {
    size_t limit; /* of the rows that people see; the result's `top` at first */
    const char *caption; /* is made printable */
    bool follows_top; /* --top would show more, which is said where rows are left out */
    bool wraps; /* its last column has sentences */
    bool has_pieces; /* in its last column, what follows a "; " gets a line of its own */
    size_t row_count; /* so far */
    const char *key;
    fr_fields parent;
    json_t *array;
    fr_block *block;
    bool has_open_row;
    double weight;
};

/* In the JSON it is an array of objects. Without a key, its rows set their fields into `out`. */
fr_rows fr_add_table(fr_fields out, const char *key);
fr_fields fr_add_row(fr_rows *rows);
/* People see the rows with the most weight, the heaviest first. The JSON keeps the order given. */
fr_fields fr_add_weighted_row(fr_rows *rows, double weight);

/* The top lines say what the result is about. The first fact is a page's title. */
void fr_add_fact(fr_fields out, const char *format, ...) FR_PRINTF(2, 3);
/* The next fact or figure starts a new line. */
void fr_end_line(fr_fields out);
/* Starts a section, which a page can show as a tab. `about` may be NULL. */
void fr_add_section(fr_fields out, const char *title, const char *about, ...) FR_PRINTF(3, 4);

typedef enum {
    FR_TONE_PLAIN,
    FR_TONE_NOTE, /* limits the trust in the figures */
    FR_TONE_WARNING,
    FR_TONE_HEADLINE, /* sums up what follows, so the text leaves it out */
    FR_TONE_HINT, /* about the command line, so a page leaves it out */
} fr_tone;

typedef struct {
    fr_fields out;
    fr_tone tone;
    const char *lead; /* such as "Files:"; may be NULL */
} fr_sentences;

/* A list of sentences, which with a key is also an array in the JSON. Every note or warning needs
 * one. Adding to a key again continues its array. A repeated note is kept once. */
fr_sentences fr_add_sentences(fr_fields out, const char *key, fr_tone tone);
void fr_sentence(fr_sentences list, const char *format, ...) FR_PRINTF(2, 3);
/* One plain sentence that restates fields of the JSON. `lead` may be NULL. */
void fr_add_line(fr_fields out, const char *lead, const char *format, ...) FR_PRINTF(3, 4);

/* Takes over a text, and frees it with the result. */
const char *fr_keep(fr_fields out, char *text);

#endif

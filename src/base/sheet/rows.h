/* Walks a table's text row by row, without changing it, so that a reader can go back. */
#ifndef FR_BASE_SHEET_ROWS_H
#define FR_BASE_SHEET_ROWS_H

#include "base/memory.h"

/* Those that a reader should try, in this order. */
#define FR_ROW_SEPARATORS "|\t;,"

typedef struct {
    const char *at;
    size_t line; /* of `at`, from 1 */
} fr_text_place;

/* All zeros is an empty row. */
typedef struct {
    FR_VEC(char *) cells; /* trimmed, without quotes, and valid until the next row */
    size_t used; /* up to the last cell that is not empty */
    size_t line;
    bool has_open_quote; /* then only its first line was taken */
    FR_VEC(char) text;
} fr_row;

/* Takes the next row, which may be empty, and moves on. Returns false at the end. */
bool fr_row_take(fr_row *row, fr_text_place *place, char separator, bool heeds_quotes);
/* Splits `size` bytes at every separator, whatever else they hold. */
void fr_row_split(fr_row *row, const char *text, size_t size, char separator);
/* "" past the row's end. */
const char *fr_row_cell(const fr_row *row, size_t column);
void fr_row_free(fr_row *row);

void fr_skip_line(fr_text_place *place);

/* A heading's letters and digits in lower case, so that "Run Time" is "run_time". */
typedef struct {
    char text[64];
} fr_heading;
fr_heading fr_heading_of(const char *cell);

/* '.' or ',' if the numbers in the next rows show which is their decimal mark, or else 0. */
char fr_find_decimal_mark(fr_text_place place, char separator);
/* A finite number. With a mark of 0, one such as 1,024 that could mean two things is none. */
bool fr_read_cell_number(const char *cell, char mark, double *value);
/* A whole number, which may end in K for 1,024. */
bool fr_read_cell_count(const char *cell, double *value);

#endif

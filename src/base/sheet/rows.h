/* Reads a table as people save it: CSV, TSV, Markdown, or columns between blanks. It walks the text
 * row by row and leaves it unchanged, so a copy of the fr_sheet_reader can read the same rows
 * again. */
#ifndef FR_BASE_SHEET_ROWS_H
#define FR_BASE_SHEET_ROWS_H

#include "base/memory.h"

/* In the order in which to try them. The comma is last, because it also occurs within numbers. */
#define FR_SHEET_SEPARATORS "|\t;,"

enum { FR_MAX_TITLE_LINES = 200, FR_MAX_SHEET_COLUMNS = 1024 };

typedef struct {
    const char *at;
    size_t line; /* of `at`, from 1 */
    char separator; /* ' ' stands for any run of blanks */
    bool ignores_quotes;
} fr_sheet_reader;

/* All zeros is an empty row. */
typedef struct {
    FR_VEC(char *) cells; /* trimmed, without quotes, and valid until the next row */
    size_t used; /* up to the last cell that is not empty */
    size_t line;
    bool is_comment; /* its first cell begins with a # that starts a comment */
    bool has_open_quote; /* which was then taken as plain text */
    FR_VEC(char) text;
} fr_sheet_row;

/* Takes the next row that has any content. Returns false at the end. */
bool fr_sheet_next(fr_sheet_reader *sheet, fr_sheet_row *row);
/* Tries each line among the titles with each of the separators, until `accepts` returns true for
 * the row. The sheet then has that separator, and stands after the row. */
bool fr_sheet_find_headings(fr_sheet_reader *sheet, const char *separators, fr_sheet_row *headings,
                            bool (*accepts)(void *context), void *context);
void fr_sheet_skip_line(fr_sheet_reader *sheet);
/* Whether the line has only separators, or is a rule such as |---|---| or Markdown's fence. */
bool fr_sheet_line_is_empty(const char *line);

/* Splits `size` bytes at every separator, whatever else they hold. */
void fr_sheet_row_split(fr_sheet_row *row, const char *text, size_t size, char separator);
/* "" past the row's end. */
const char *fr_sheet_cell(const fr_sheet_row *row, size_t column);
void fr_sheet_row_free(fr_sheet_row *row);

/* A heading's letters and digits in lower case, so that "Run Time" equals "run_time". */
typedef struct {
    char text[64];
} fr_heading_key;
fr_heading_key fr_heading_key_of(const char *cell);

#endif

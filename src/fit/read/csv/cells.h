/* Splits a table's text into rows of cells, whichever separator it has. */
#ifndef FR_FIT_READ_CSV_CELLS_H
#define FR_FIT_READ_CSV_CELLS_H
#include "fit/read/collection.h"

enum { FR_CSV_MAX_COLUMNS = 1024, FR_MAX_CELLS = 16000000 };

typedef struct {
    uint32_t line, first, count;
    uint32_t used; /* up to its last cell that is not empty */
    bool is_comment; /* it begins with #, which its first cell is without */
} fr_sheet_row;

/* Its cells are trimmed and without quotes. It has no empty rows. */
typedef struct {
    char separator; /* ' ' for any run of blanks */
    FR_VEC(fr_sheet_row) rows;
    FR_VEC(char *) cells;
} fr_csv_sheet;

/* Fills an empty sheet, which points into the text and must be freed either way. */
int fr_sheet_split(fr_csv_sheet *sheet, char *text, fr_collection *all);
void fr_sheet_free(fr_csv_sheet *sheet);

/* "" past the row's end. */
const char *fr_sheet_cell(const fr_csv_sheet *sheet, const fr_sheet_row *row, size_t column);
size_t fr_sheet_count_numbers(const fr_csv_sheet *sheet, const fr_sheet_row *row);
/* With either decimal mark. */
bool fr_cell_is_number(const char *cell);

#endif

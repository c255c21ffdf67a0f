/* A whole table of measurements in memory. Its headings are unknown, so its separator is found by
 * where the numbers are. */
#ifndef FR_FIT_READ_CSV_CELLS_H
#define FR_FIT_READ_CSV_CELLS_H
#include "base/sheet/numbers.h"
#include "fit/read/read.h"

typedef struct {
    uint32_t line, first, count;
    uint32_t used; /* up to its last cell that is not empty */
    bool is_comment; /* its first cell is then without the # */
    bool has_open_quote;
} fr_csv_row;

/* Its cells are trimmed and without quotes. It has no empty rows. */
typedef struct {
    char separator; /* ' ' for any run of blanks */
    FR_VEC(fr_csv_row) rows;
    FR_VEC(char *) cells;
    char *text; /* of all cells */
} fr_csv_sheet;

/* Fills an empty sheet, which must be freed either way. */
int fr_csv_split(fr_csv_sheet *sheet, const char *text, fr_collection *all);
void fr_csv_free(fr_csv_sheet *sheet);

/* "" past the row's end. */
const char *fr_csv_cell(const fr_csv_sheet *sheet, const fr_csv_row *row, size_t column);
size_t fr_csv_count_numbers(const fr_csv_sheet *sheet, const fr_csv_row *row);
/* With either decimal mark. */
bool fr_cell_is_number(const char *cell);

#endif

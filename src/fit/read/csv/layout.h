/* What the rows and columns of a sheet mean. Functions return -1 after filling the error. */
#ifndef FR_FIT_READ_CSV_LAYOUT_H
#define FR_FIT_READ_CSV_LAYOUT_H
#include "fit/read/csv/cells.h"

typedef enum {
    FR_COLUMN_UNUSED,
    FR_COLUMN_PARAMETER,
    FR_COLUMN_VALUE,
    FR_COLUMN_REGION,
    FR_COLUMN_METRIC,
    FR_COLUMN_UNIT,
    FR_COLUMN_TEXT, /* of unknown meaning */
    FR_COLUMN_NUMBERS /* until it is known to be a parameter or a value */
} fr_csv_role;

typedef struct {
    char *heading, *name, *unit; /* the first is the other two together */
    fr_csv_role role;
    bool is_repetition; /* one of several such as "run 1" and "run 2" */
    char mark; /* before the decimals */
} fr_csv_column;

typedef struct {
    fr_collection *all;
    fr_csv_sheet sheet; /* with the rows of measurements alone */
    uint32_t heading_line;
    FR_VEC(fr_csv_column) columns;
} fr_layout;

/* Names the columns, and removes titles, headings and comments from the sheet. */
int fr_layout_find_headings(fr_layout *layout);
int fr_layout_assign_roles(fr_layout *layout, fr_columns wanted);
/* Without spaces, punctuation and the digits at its end: "Run #2" and "call_path" are known too. */
bool fr_column_is_headed(const fr_csv_column *column, const char *words);
/* Numbers the row by its parameters, region and metric, and if asked by its other text. */
uint32_t fr_layout_point(const fr_layout *layout, const fr_csv_row *row, bool with_text,
                         fr_index *points);
/* Marks numbered columns that repeat one measurement, and leaves out their mean and the like. */
void fr_layout_find_repetitions(fr_layout *layout);
/* Once there is a value, makes each remaining column of numbers a parameter or a measurement. */
void fr_layout_find_measured(fr_layout *layout, bool were_values_named);
/* Whether its heading or unit is that of something measured. */
bool fr_column_names_result(const fr_csv_column *column);

static inline const char *fr_layout_cell(const fr_layout *layout, const fr_csv_row *row,
                                         const fr_csv_column *column)
{
    const char *cell = fr_csv_cell(&layout->sheet, row, (size_t)(column - layout->columns.at));
    return column->role == FR_COLUMN_VALUE && fr_cell_is_missing(cell) ? "" : cell;
}

#endif

/* What the rows and columns of a sheet mean. Functions return -1 after filling the error. */
#ifndef FR_MEASUREMENTS_CSV_LAYOUT_H
#define FR_MEASUREMENTS_CSV_LAYOUT_H
#include "measurements/csv/cells.h"

typedef enum {
    FR_COLUMN_UNUSED,
    FR_COLUMN_PARAMETER,
    FR_COLUMN_VALUE,
    FR_COLUMN_REGION,
    FR_COLUMN_METRIC,
    FR_COLUMN_UNIT,
    FR_COLUMN_TEXT, /* of unknown meaning */
    FR_COLUMN_NUMBERS /* until it is known to be a parameter or a value */
} fr_column_role;

typedef struct {
    char *heading, *name, *unit; /* the first is the other two together */
    fr_column_role role;
    bool is_repetition; /* one of several such as "run 1" and "run 2" */
    char mark; /* before the decimals */
} fr_column;

typedef struct {
    fr_collection *all;
    fr_sheet sheet; /* with the rows of measurements alone */
    uint32_t heading_line;
    FR_VEC(fr_column) columns;
} fr_layout;

/* Names the columns, and removes titles, headings and comments from the sheet. */
int fr_layout_find_headings(fr_layout *layout);
int fr_layout_assign_roles(fr_layout *layout, fr_columns wanted);
/* Decides between 1.234 and 1,234 for each column of parameters or values. */
int fr_layout_find_marks(fr_layout *layout);

#define FR_EACH_ROW(row, layout) \
    for (const fr_sheet_row *(row) = (layout)->sheet.rows.at; \
         (row) < (layout)->sheet.rows.at + (layout)->sheet.rows.count; (row)++)

static inline const char *fr_layout_cell(const fr_layout *layout, const fr_sheet_row *row,
                                         const fr_column *column)
{
    return fr_sheet_cell(&layout->sheet, row, (size_t)(column - layout->columns.at));
}

static inline fr_column *fr_layout_end(const fr_layout *layout)
{
    return layout->columns.at + layout->columns.count;
}

#endif

/* CSV and TSV as spreadsheets save them, and columns between blanks. */

#include "base/text/units.h"
#include "fit/read/csv/layout.h"
#include "fit/read/formats.h"

typedef struct {
    fr_layout layout;
    size_t value_count; /* of different metrics */
    size_t gaps, first_gap_line;
} reading;

static int find_marks(fr_layout *layout, const fr_input *input)
{
    size_t count = layout->columns.count;
    FR_AUTO fr_number_column *numbers = FR_NEW(fr_number_column, count);
    for (size_t i = 0; i < count; i++)
        if (layout->columns.at[i].role == FR_COLUMN_PARAMETER ||
            layout->columns.at[i].role == FR_COLUMN_VALUE)
            numbers[i].name = layout->columns.at[i].name;
    FR_EACH (row, layout->sheet.rows)
        fr_number_columns_see(numbers, count, layout->sheet.cells.at + row->first, row->used,
                              row->line);
    FR_AUTO fr_assumptions made = {0};
    int result = fr_number_columns_decide(numbers, count, layout->sheet.separator, input->path,
                                          &made, input->err);
    for (size_t i = 0; i < count; i++)
        layout->columns.at[i].mark = numbers[i].mark;
    FR_EACH (each, made)
        fr_collect_note(layout->all, each->line, "%s", each->text);
    return result;
}

static int declare_parameters(reading *in, bool were_named)
{
    const fr_layout *layout = &in->layout;
    FR_AUTO FR_VEC(fr_candidate) found = {0};
    FR_EACH (column, layout->columns) {
        in->value_count += column->role == FR_COLUMN_VALUE && !column->is_repetition;
        if (column->role == FR_COLUMN_PARAMETER)
            FR_PUSH(found, (fr_candidate){column->name, column->unit,
                                          were_named ? FR_PARAMETER_STATED : FR_PARAMETER_FOUND});
    }
    return found.count && found.count <= FR_MAX_CANDIDATES
               ? fr_collect_parameters(layout->all, layout->heading_line, found.at, found.count)
               : fr_collect_fail(
                     layout->all, layout->heading_line,
                     "%zu columns of numbers are left for parameters; give from 1 to %d "
                     "before the value, or name them with " FR_PARAMETER_OPTION,
                     found.count, FR_MAX_PARAMETERS);
}

static int read_number(const fr_layout *layout, const fr_csv_row *row, const fr_csv_column *column,
                       double *value)
{
    const char *cell = fr_layout_cell(layout, row, column);
    return fr_read_cell_number(cell, column->mark, value)
               ? 0
               : fr_collect_fail(layout->all, row->line,
                                 "`%.40s` under `%.80s` is not a number; write a plain one, with "
                                 "any unit in the heading, or remove the row",
                                 cell, column->name);
}

typedef struct {
    double point[FR_MAX_CANDIDATES];
    char *region, *metric;
    const char *unit;
} row_key;

static int read_key(const fr_layout *layout, const fr_csv_row *row, row_key *key)
{
    size_t count = 0;
    FR_EACH (column, layout->columns) {
        const char *cell = fr_layout_cell(layout, row, column);
        bool may_be_empty = column->role == FR_COLUMN_UNUSED || column->role == FR_COLUMN_UNIT ||
                            (column->role == FR_COLUMN_VALUE &&
                             (column->is_repetition || column < layout->columns.at + row->count));
        if (!*cell && !may_be_empty)
            return fr_collect_fail(layout->all, row->line,
                                   "there is nothing under `%.80s`; fill it in, or remove the row",
                                   column->name);
        if (column->role == FR_COLUMN_REGION)
            fr_append(&key->region, ", ", "%s", cell);
        else if (column->role == FR_COLUMN_METRIC)
            fr_append(&key->metric, ", ", "%s", cell);
        else if (column->role == FR_COLUMN_UNIT)
            key->unit = cell;
        else if (column->role == FR_COLUMN_PARAMETER &&
                 read_number(layout, row, column, &key->point[count++]) != 0)
            return -1;
    }
    return 0;
}

static int read_value(reading *in, const fr_csv_row *row, const fr_csv_column *column,
                      const row_key *key)
{
    const fr_layout *layout = &in->layout;
    if (!*fr_layout_cell(layout, row, column)) {
        in->first_gap_line = in->gaps++ ? in->first_gap_line : row->line;
        return 0;
    }
    FR_AUTO char *metric = key->metric ? fr_copy_text(key->metric) : NULL;
    if (!metric || (in->value_count > 1 && !column->is_repetition))
        fr_append(&metric, " ", "%s", column->is_repetition ? FR_UNNAMED_METRIC : column->name);
    double value;
    return -(read_number(layout, row, column, &value) ||
             fr_collect_series(layout->all, row->line, key->region ? key->region : FR_WHOLE_JOB,
                               metric, *column->unit ? column->unit : key->unit) ||
             fr_collect(layout->all, row->line, key->point, value));
}

static int read_row(reading *in, const fr_csv_row *row)
{
    const fr_layout *layout = &in->layout;
    row_key key = {.unit = ""};
    int result = read_key(layout, row, &key);
    FR_EACH (column, layout->columns)
        if (result == 0 && column->role == FR_COLUMN_VALUE)
            result = read_value(in, row, column, &key);
    FR_FREE(key.region, key.metric);
    return result;
}

static int read_table(const fr_input *input)
{
    reading in = {.layout.all = input->all};
    fr_layout *layout = &in.layout;
    int result =
        -(fr_csv_split(&layout->sheet, input->text, input->all) ||
          fr_layout_find_headings(layout) || fr_layout_assign_roles(layout, input->columns) ||
          find_marks(layout, input) || declare_parameters(&in, input->columns.parameter_count));
    for (size_t i = 0; result == 0 && i < layout->sheet.rows.count; i++)
        result = read_row(&in, &layout->sheet.rows.at[i]);
    if (in.gaps)
        fr_collect_note(input->all, in.first_gap_line, "%s left out, from this line on.",
                        fr_show_many(in.gaps, "empty value").text);
    FR_EACH (each, layout->columns)
        FR_FREE(each->heading, each->name, each->unit);
    free(layout->columns.at);
    fr_csv_free(&layout->sheet);
    return result;
}

const fr_input_format fr_input_csv = {NULL, read_table};

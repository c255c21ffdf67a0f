/* Finds the row of headings below any titles, and takes the units out of it. */
#include <string.h>

#include "base/text/file.h"
#include "fit/read/csv/layout.h"

#define UNITS \
    "s sec secs seconds ms msec us usec \u00b5s \u03bcs ns min B kB MB GB KiB MiB GiB MB/s GB/s"

static char *usual_unit(char *unit)
{
    static const char *const spellings[][2] = {{"s sec secs second seconds", "s"},
                                               {"msec milliseconds", "ms"},
                                               {"usec microseconds \u00b5s \u03bcs", "us"},
                                               {"nsec nanoseconds", "ns"},
                                               {"byte bytes", "B"}};
    unit = fr_trim(unit);
    for (size_t i = 0; i < FR_COUNT(spellings); i++)
        if (fr_is_one_of(unit, spellings[i][0]))
            return fr_copy_text(spellings[i][1]);
    return fr_copy_text(unit);
}

/* "Time (s)", "time [ms]" and "time in s" have one; "log2(p)" has none. */
static char *cut_unit(char *heading)
{
    size_t length = strlen(heading);
    char *open = !length                      ? NULL
                 : heading[length - 1] == ')' ? strrchr(heading, '(')
                 : heading[length - 1] == ']' ? strrchr(heading, '[')
                                              : NULL;
    if (open && open != heading) {
        heading[length - 1] = '\0';
        if (*open == '[' || strchr(" \n_", open[-1]) || fr_is_one_of(open + 1, UNITS)) {
            *open = '\0';
            return open + 1;
        }
        heading[length - 1] = ')';
    }
    char *in = strstr(heading, " in ");
    if (!in || !fr_is_one_of(in + 4, UNITS))
        return heading + length;
    *in = '\0';
    return in + 4;
}

static void add_column(fr_layout *layout, const char *heading, const char *unit_below)
{
    FR_AUTO char *copy = fr_copy_text(heading);
    FR_AUTO char *below = fr_copy_text(unit_below + strspn(unit_below, "(["));
    for (char *at = copy; (at = strchr(at, '\n'));)
        *at = ' ';
    below[strcspn(below, ")]")] = '\0';
    fr_csv_column column = {.heading = fr_copy_text(copy)};
    char *unit = cut_unit(copy);
    column.unit = usual_unit(*unit || strcmp(below, "-") == 0 ? unit : below);
    column.name = fr_copy_text(fr_trim(copy));
    FR_PUSH(layout->columns, column);
}

static bool has_units_only(const fr_csv_sheet *sheet, const fr_csv_row *row)
{
    for (size_t i = 0; i < row->used; i++) {
        const char *cell = fr_csv_cell(sheet, row, i);
        if (!strchr("([-", *cell) && !fr_is_one_of(cell, UNITS))
            return false;
    }
    return true;
}

/* Finds the headings: the last row before `data` that has several cells and no numbers. A comment
 * serves if it is as wide as the data and no other row is. */
static const fr_csv_row *find_above(const fr_csv_sheet *sheet, const fr_csv_row *data,
                                    const fr_csv_row **units)
{
    const fr_csv_row *comment = NULL;
    for (const fr_csv_row *row = data; row-- > sheet->rows.at;) {
        if (row->used < 2 || fr_csv_count_numbers(sheet, row))
            continue;
        if (row->is_comment)
            comment = comment || row->used != data->used ? comment : row;
        else if (!*units && row > sheet->rows.at && row[-1].used >= row->used &&
                 has_units_only(sheet, row))
            *units = row;
        else
            return comment && row->used != data->used ? comment : row;
    }
    return comment;
}

static bool repeats(const fr_csv_sheet *sheet, const fr_csv_row *row, const fr_csv_row *headings)
{
    for (size_t i = 0; i < headings->used; i++)
        if (strcasecmp(fr_csv_cell(sheet, row, i), fr_csv_cell(sheet, headings, i)) != 0)
            return false;
    return true;
}

/* Without headings, more than two columns could mean anything. */
static int name_bare_columns(fr_layout *layout, const fr_csv_row *data)
{
    if (data->used != 2)
        return fr_collect_fail(layout->all, data->line,
                               "the columns have no headings, or numbers for headings; add a row "
                               "such as p,n,time, and put each measurement in a row of its own");
    add_column(layout, "x", "");
    add_column(layout, "value", "");
    fr_collect_note(layout->all, data->line, "there are no headings, so the parameter is `x`.");
    return 0;
}

/* The first row with two numbers, or else with one. */
static const fr_csv_row *find_data(const fr_layout *layout)
{
    for (size_t least = 2; least; least--)
        FR_EACH (row, layout->sheet.rows)
            if (!row->is_comment && row->used > 1 &&
                fr_csv_count_numbers(&layout->sheet, row) >= least)
                return row;
    return NULL;
}

static const char *first_text(const fr_csv_sheet *sheet, const fr_csv_row *row)
{
    size_t column = 0;
    while (!*fr_csv_cell(sheet, row, column))
        column++;
    return fr_csv_cell(sheet, row, column);
}

/* A region may be called "total" too, but then it has several rows. */
static void drop_summaries(fr_layout *layout)
{
    fr_csv_sheet *sheet = &layout->sheet;
    while (sheet->rows.count > 1) {
        const char *label = first_text(sheet, &FR_LAST(sheet->rows));
        if (!fr_is_one_of(label, "total total: totals sum average mean median min max"))
            return;
        for (size_t i = 0; i + 1 < sheet->rows.count; i++)
            if (strcmp(first_text(sheet, &sheet->rows.at[i]), label) == 0)
                return;
        fr_collect_note(layout->all, FR_LAST(sheet->rows).line, "the row `%s` is left out.", label);
        sheet->rows.count--;
    }
}

int fr_layout_find_headings(fr_layout *layout)
{
    fr_csv_sheet *sheet = &layout->sheet;
    const fr_csv_row *data = find_data(layout), *units = NULL;
    if (!data)
        return fr_collect_fail(layout->all, 0,
                               "no row has a parameter and a value; give a table with headings "
                               "such as p,time, a file of Extra-P, OSU or IMB, or runs");
    const fr_csv_row *found = find_above(sheet, data, &units);
    fr_csv_row headings = found ? *found : (fr_csv_row){0};
    if (!found && name_bare_columns(layout, data) != 0)
        return -1;
    for (size_t i = 0; i < headings.used; i++)
        add_column(layout, fr_csv_cell(sheet, &headings, i),
                   units ? fr_csv_cell(sheet, units, i) : "");
    layout->heading_line = found ? headings.line : data->line;
    size_t kept = 0;
    FR_EACH (row, layout->sheet.rows) {
        bool is_title = found ? row->line <= headings.line : row < data && row->used < 2;
        if (is_title || (units && row == units) || row->is_comment ||
            (found && repeats(sheet, row, &headings)))
            continue;
        if (row->has_open_quote)
            return fr_collect_fail(
                layout->all, row->line,
                "a quote is never closed; close it, and double those within a cell");
        if (row->used > layout->columns.count)
            return fr_collect_fail(
                layout->all, row->line, "this row has %u cells, but line %u has %zu; %s", row->used,
                layout->heading_line, layout->columns.count,
                sheet->separator == ',' ? "head every column, and quote cells that hold a comma"
                                        : "head every column");
        sheet->rows.at[kept++] = *row;
    }
    sheet->rows.count = kept;
    drop_summaries(layout);
    return 0;
}

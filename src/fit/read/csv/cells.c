#include "fit/read/csv/cells.h"

#include <string.h>

enum { SAMPLE_ROWS = 4000, MOST_CELLS = 16000000 };

/* Commas and blanks also occur within numbers, so a later separator must do this much better. */
#define CLEAR_LEAD 1.5

/* One such as 1K is left out, since it may as well be a heading. */
bool fr_cell_is_number(const char *cell)
{
    double value;
    return fr_read_cell_preferring(cell, '.', &value) && !strpbrk(cell, "kKMG");
}

const char *fr_csv_cell(const fr_csv_sheet *sheet, const fr_csv_row *row, size_t column)
{
    return column < row->count ? sheet->cells.at[row->first + column] : "";
}

size_t fr_csv_count_numbers(const fr_csv_sheet *sheet, const fr_csv_row *row)
{
    size_t count = 0;
    for (size_t i = 0; i < row->used; i++)
        count += fr_cell_is_number(fr_csv_cell(sheet, row, i));
    return count;
}

/* Counts the numbers in the first rows, up to the two in each that a measurement needs. */
static double score_separator(const char *text, char separator)
{
    fr_sheet_reader in = {text, 1, separator, false};
    FR_SCOPED(fr_sheet_row) row = {0};
    size_t score = 0;
    for (size_t n = 0; n < SAMPLE_ROWS && fr_sheet_next(&in, &row); n++) {
        const char *first = row.cells.at[0];
        bool is_padded = *first && strchr(",;", first[strlen(first) - 1]);
        for (size_t i = 0, most = score + 2;
             !row.is_comment && !is_padded && row.used > 1 && i < row.used && score < most; i++) {
            double value;
            score += fr_read_cell_preferring(row.cells.at[i], '.', &value);
        }
    }
    return (double)score;
}

/* Copies the row's cells to `to`, and returns their end. */
static char *keep_row(fr_csv_sheet *sheet, fr_sheet_row *row, char *to)
{
    if (row->is_comment)
        row->cells.at[0] += 1 + strspn(row->cells.at[0] + 1, " \t");
    size_t first = row->is_comment && sheet->separator == ' ' && !*row->cells.at[0],
           end = (size_t)fr_min((int64_t)row->cells.count, FR_MAX_SHEET_COLUMNS),
           used = row->used < end ? row->used : end;
    if (used > first)
        FR_PUSH(sheet->rows, (fr_csv_row){(uint32_t)row->line, (uint32_t)sheet->cells.count,
                                          (uint32_t)(end - first), (uint32_t)(used - first),
                                          row->is_comment, row->has_open_quote});
    for (size_t i = first; i < end; i++) {
        FR_PUSH(sheet->cells, to);
        to = stpcpy(to, row->cells.at[i]) + 1;
    }
    return to;
}

int fr_csv_split(fr_csv_sheet *sheet, const char *text, fr_collection *all)
{
    double best = 0;
    sheet->separator = ',';
    for (const char *each = FR_SHEET_SEPARATORS " "; *each; each++) {
        double score = score_separator(text, *each);
        if (score > CLEAR_LEAD * best) {
            best = score;
            sheet->separator = *each;
        }
    }
    fr_sheet_reader in = {text, 1, sheet->separator, false};
    FR_SCOPED(fr_sheet_row) row = {0};
    const char *fault = NULL;
    for (char *to = sheet->text = fr_alloc(strlen(text) + 1, 1);
         !fault && fr_sheet_next(&in, &row);) {
        to = keep_row(sheet, &row, to);
        if (row.used > FR_MAX_SHEET_COLUMNS && !row.is_comment)
            fault = "there are over 1,024 columns; put each measurement in a row of its own";
        else if (sheet->cells.count > MOST_CELLS || sheet->rows.count > 2UL * FR_MAX_MEASUREMENTS)
            fault = "the table has over 16 million cells or a million rows; fit it in parts";
    }
    return fault ? fr_collect_fail(all, row.line, "%s", fault) : 0;
}

void fr_csv_free(fr_csv_sheet *sheet)
{
    FR_FREE(sheet->text, sheet->rows.at, sheet->cells.at);
}

#include "fit/read/csv/cells.h"

#include <string.h>

#include "base/text/file.h"
#include "base/text/number.h"

enum { SAMPLE_BYTES = 1 << 18 };

typedef struct {
    char *at;
    uint32_t line;
    char separator;
} cursor;

bool fr_cell_is_number(const char *cell)
{
    double value;
    return fr_read_grouped_number(cell, '.', &value) || fr_read_grouped_number(cell, ',', &value);
}

const char *fr_sheet_cell(const fr_csv_sheet *sheet, const fr_sheet_row *row, size_t column)
{
    return column < row->count ? sheet->cells.at[row->first + column] : "";
}

size_t fr_sheet_count_numbers(const fr_csv_sheet *sheet, const fr_sheet_row *row)
{
    size_t count = 0;
    for (size_t i = 0; i < row->used; i++)
        count += fr_cell_is_number(fr_sheet_cell(sheet, row, i));
    return count;
}

static void skip_blanks(cursor *in)
{
    in->at += strspn(in->at, in->separator == '\t' ? " " : " \t");
}

/* Between blanks, a unit in brackets stays with its heading. */
static bool ends_cell(const cursor *in)
{
    if (!*in->at || *in->at == '\n')
        return true;
    if (in->separator != ' ')
        return *in->at == in->separator;
    const char *next = in->at + strspn(in->at, " \t");
    return next != in->at && *next != '(' && *next != '[';
}

/* Returns NULL if a quote is left open. Sets *last at the end of the row. */
static char *take_cell(cursor *in, bool heeds_quotes, bool *last)
{
    skip_blanks(in);
    char *cell = in->at, *to = cell;
    if (heeds_quotes && *in->at == '"') {
        for (in->at++; *in->at != '"' || *++in->at == '"'; *to++ = *in->at++) {
            if (!*in->at)
                return NULL;
            in->line += *in->at == '\n';
        }
    }
    while (!ends_cell(in)) {
        /* All blanks at once, or a long run of them would take quadratic time. */
        size_t size = in->separator == ' ' ? (size_t)fr_max((int64_t)strspn(in->at, " \t"), 1) : 1;
        memmove(to, in->at, size);
        to += size;
        in->at += size;
    }
    *last = !*in->at || *in->at == '\n';
    in->line += *in->at == '\n';
    in->at += *in->at != '\0';
    *to = '\0';
    return fr_trim(cell);
}

/* Returns NULL, or what is wrong at *line. */
static const char *split(fr_csv_sheet *sheet, char *text, uint32_t *line)
{
    for (cursor in = {text, 1, sheet->separator}; *in.at;) {
        skip_blanks(&in);
        /* "#" alone is the heading of row numbers, and "#DIV/0!" a spreadsheet's error. */
        bool is_comment = *in.at == '#' && (in.at[1] != in.separator || in.separator == ' ') &&
                          !(in.at[1] >= 'A' && in.at[1] <= 'Z' && in.at[2] >= '/' &&
                            in.at[2] <= 'Z' && strchr("!?/", in.at[strcspn(in.at, "!?/\n")]));
        fr_sheet_row row = {
            .line = in.line, .first = (uint32_t)sheet->cells.count, .is_comment = is_comment};
        *line = in.line;
        in.at += is_comment;
        for (bool last = false; !last;) {
            char *cell = take_cell(&in, !is_comment, &last);
            if (!cell)
                return "a quote is never closed; close it, and double those within a cell";
            if (row.count < FR_CSV_MAX_COLUMNS) {
                FR_PUSH(sheet->cells, cell);
                row.count++;
                row.used = *cell ? row.count : row.used;
            } else if (*cell && !is_comment) {
                return "there are over 1,024 columns; put each measurement in a row of its own";
            }
        }
        if (row.used)
            FR_PUSH(sheet->rows, row);
        else
            sheet->cells.count = row.first;
        if (sheet->cells.count > FR_MAX_CELLS || sheet->rows.count > 2UL * FR_MAX_MEASUREMENTS)
            return "the table has over 16 million cells or a million rows; fit it in parts";
    }
    return NULL;
}

/* How many of the first rows have the two numbers that a measurement needs. */
static size_t try_separator(const char *text, char separator)
{
    char *sample = fr_format("%.*s", SAMPLE_BYTES, text);
    fr_csv_sheet sheet = {.separator = separator};
    uint32_t line;
    size_t score = 0;
    split(&sheet, sample, &line);
    for (const fr_sheet_row *row = sheet.rows.at; row < sheet.rows.at + sheet.rows.count; row++) {
        const char *first = fr_sheet_cell(&sheet, row, 0);
        bool is_padding = *first && strchr(",;", first[strlen(first) - 1]);
        if (!row->is_comment && !is_padding && row->used > 1)
            score += (size_t)fr_min((int64_t)fr_sheet_count_numbers(&sheet, row), 2);
    }
    fr_sheet_free(&sheet);
    free(sample);
    return score;
}

int fr_sheet_split(fr_csv_sheet *sheet, char *text, fr_collection *all)
{
    /* Commas and blanks also occur within numbers, so they must do clearly better. */
    static const char separators[] = "\t;|, ";
    size_t best = 0;
    sheet->separator = ',';
    for (const char *each = separators; *each; each++) {
        size_t score = try_separator(text, *each);
        if (2 * score > 3 * best) {
            best = score;
            sheet->separator = *each;
        }
    }
    uint32_t line = 0;
    const char *fault = split(sheet, text, &line);
    return fault ? fr_collect_fail(all, line, "%s", fault) : 0;
}

void fr_sheet_free(fr_csv_sheet *sheet)
{
    free(sheet->rows.at);
    free((void *)sheet->cells.at);
}

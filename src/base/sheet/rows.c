#include "base/sheet/rows.h"

#include <ctype.h>
#include <string.h>

#include "base/text/file.h"

/* A quote that stays open for longer is a stray one, and must not swallow other rows. */
enum { LONGEST_QUOTE_BYTES = 1 << 16 };

/* Cuts the row's text, whose cells each end in a zero, into cells. */
static void list_cells(fr_sheet_row *row)
{
    row->cells.count = row->used = 0;
    for (char *cell = row->text.at, *next; cell < row->text.at + row->text.count; cell = next) {
        next = cell + strlen(cell) + 1;
        bool is_trim = next > cell + 1 && *cell > ' ' && next[-2] > ' ';
        FR_PUSH(row->cells, is_trim ? cell : fr_trim(cell));
        row->used = *FR_LAST(row->cells) ? row->cells.count : row->used;
    }
}

void fr_sheet_row_split(fr_sheet_row *row, const char *text, size_t size, char separator)
{
    FR_RESERVE(row->text, size + 1);
    *(char *)mempcpy(row->text.at, text, size) = '\0';
    for (char *at = row->text.at; (at = strchr(at, separator));)
        *at++ = '\0';
    row->text.count = size + 1;
    list_cells(row);
}

static const char *skip_padding(const char *at, char separator)
{
    while (*at == ' ' || (*at == '\t' && separator != '\t'))
        at++;
    return at;
}

static const char *end_of_cell(const char *at, char separator)
{
    if (separator != ' ') {
        while (*at && *at != '\n' && *at != separator)
            at++;
        return at;
    }
    /* Between blanks, a unit in brackets stays with its heading. */
    for (const char *next = at;;) {
        at = next + strcspn(next, " \t\n");
        next = skip_padding(at, separator);
        if (*next != '(' && *next != '[')
            return at;
    }
}

/* The quote that closes the cell which begins with the one at `open`, or NULL. */
static const char *closing_quote(const char *open, char separator)
{
    for (const char *at = open + 1; *at && at - open < LONGEST_QUOTE_BYTES; at++)
        if (*at == '"' && *++at != '"')
            return end_of_cell(at, separator) <= skip_padding(at, separator) ? at - 1 : NULL;
    return NULL;
}

/* Leaves the sheet at the separator or the line end after the cell. */
static void take_cell(fr_sheet_reader *sheet, fr_sheet_row *row)
{
    const char *at = skip_padding(sheet->at, sheet->separator);
    bool is_quoted = *at == '"' && !sheet->ignores_quotes;
    const char *close = is_quoted ? closing_quote(at, sheet->separator) : NULL;
    row->has_open_quote |= is_quoted && !close;
    sheet->at = end_of_cell(close ? close : at, sheet->separator);
    FR_RESERVE(row->text, row->text.count + (size_t)(sheet->at - at) + 1);
    char *to = row->text.at + row->text.count;
    if (close)
        for (at++; at < close; at += 1 + (*at == '"'))
            sheet->line += (*to++ = *at) == '\n';
    else
        to = mempcpy(to, at, (size_t)(sheet->at - at));
    *to++ = '\0';
    row->text.count = (size_t)(to - row->text.at);
}

/* A cell "#" is the heading of row numbers, and "#DIV/0!" or "#N/A" is a spreadsheet's error. */
static bool starts_comment(const char *cell, char separator)
{
    return *cell == '#' && (cell[1] || separator == ' ') &&
           !fr_is_one_of(cell + 1, "DIV/0! N/A NAME? NULL! NUM! REF! VALUE!");
}

bool fr_sheet_line_is_empty(const char *line)
{
    return strchr("\n", line[strspn(line, FR_SHEET_SEPARATORS " -:=+")]) ||
           strncmp(line, "```", 3) == 0;
}

bool fr_sheet_next(fr_sheet_reader *sheet, fr_sheet_row *row)
{
    for (row->used = 0; !row->used && *sheet->at; fr_sheet_skip_line(sheet)) {
        if (fr_sheet_line_is_empty(sheet->at))
            continue;
        row->line = sheet->line;
        row->text.count = 0;
        row->has_open_quote = false;
        for (take_cell(sheet, row); *sheet->at && *sheet->at != '\n'; take_cell(sheet, row))
            sheet->at++;
        list_cells(row);
        row->is_comment = starts_comment(row->cells.at[0], sheet->separator);
    }
    return row->used;
}

bool fr_sheet_find_headings(fr_sheet_reader *sheet, const char *separators, fr_sheet_row *headings,
                            bool (*accepts)(void *context), void *context)
{
    for (fr_sheet_reader line = *sheet; *line.at && line.line < FR_MAX_TITLE_LINES;
         fr_sheet_skip_line(&line))
        for (const char *each = separators; *each && !fr_sheet_line_is_empty(line.at); each++) {
            *sheet = line;
            sheet->separator = *each;
            if (fr_sheet_next(sheet, headings) && accepts(context))
                return true;
        }
    return false;
}

void fr_sheet_skip_line(fr_sheet_reader *sheet)
{
    sheet->at = strchrnul(sheet->at, '\n');
    sheet->at += *sheet->at == '\n';
    sheet->line++;
}

const char *fr_sheet_cell(const fr_sheet_row *row, size_t column)
{
    return column < row->cells.count ? row->cells.at[column] : "";
}

void fr_sheet_row_free(fr_sheet_row *row)
{
    FR_FREE(row->cells.at, row->text.at);
}

fr_heading_key fr_heading_key_of(const char *cell)
{
    fr_heading_key key = {{0}};
    for (size_t size = 0; *cell && size + 1 < sizeof key.text; cell++)
        if (isalnum((unsigned char)*cell) || (unsigned char)*cell > 127)
            key.text[size++] = (char)tolower((unsigned char)*cell);
    return key;
}

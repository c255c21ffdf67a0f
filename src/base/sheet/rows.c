#include "base/sheet/rows.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "base/text/file.h"
#include "base/text/number.h"

/* A quote that stays open for longer is a stray one, and must not swallow other rows. */
enum { LONGEST_QUOTE_BYTES = 1 << 14, SAMPLE_ROWS = 2000 };

/* Cuts the text, whose cells each end in a zero, into cells. */
static void list_cells(fr_row *row)
{
    row->cells.count = row->used = 0;
    for (char *cell = row->text.at, *next; cell < row->text.at + row->text.count; cell = next) {
        next = cell + strlen(cell) + 1;
        FR_PUSH(row->cells, fr_trim(cell));
        row->used = *FR_LAST(row->cells) ? row->cells.count : row->used;
    }
}

void fr_row_split(fr_row *row, const char *text, size_t size, char separator)
{
    FR_RESERVE(row->text, size + 1);
    for (size_t i = 0; i < size; i++)
        row->text.at[i] = (char)(text[i] == separator ? '\0' : text[i]);
    row->text.at[size] = '\0';
    row->text.count = size + 1;
    list_cells(row);
}

/* The quote that closes the cell which begins with the one at `open`, or NULL. */
static const char *closing_quote(const char *open, char separator)
{
    for (const char *at = open + 1; *at && at - open < LONGEST_QUOTE_BYTES; at++) {
        if (*at != '"' || *++at == '"')
            continue;
        const char *next = at + strspn(at, " ");
        return !*next || *next == '\n' || *next == separator ? at - 1 : NULL;
    }
    return NULL;
}

bool fr_row_take(fr_row *row, fr_text_place *place, char separator, bool heeds_quotes)
{
    if (!*place->at)
        return false;
    const char *at = place->at;
    row->line = place->line;
    row->text.count = 0;
    row->has_open_quote = false;
    do {
        at += strspn(at, " ");
        const char *close = heeds_quotes && *at == '"' ? closing_quote(at, separator) : NULL;
        row->has_open_quote |= heeds_quotes && *at == '"' && !close;
        for (at += close != NULL; close && at < close; at += 1 + (*at == '"')) {
            place->line += *at == '\n';
            FR_PUSH(row->text, *at);
        }
        for (at += close != NULL; *at && *at != '\n' && *at != separator; at++)
            FR_PUSH(row->text, *at);
        FR_PUSH(row->text, '\0');
    } while (*at == separator && at++);
    place->at = at;
    fr_skip_line(place);
    list_cells(row);
    return true;
}

const char *fr_row_cell(const fr_row *row, size_t column)
{
    return column < row->cells.count ? row->cells.at[column] : "";
}

void fr_row_free(fr_row *row)
{
    free((void *)row->cells.at);
    free(row->text.at);
}

void fr_skip_line(fr_text_place *place)
{
    place->at = strchrnul(place->at, '\n');
    place->at += *place->at == '\n';
    place->line++;
}

fr_heading fr_heading_of(const char *cell)
{
    fr_heading heading = {{0}};
    for (size_t size = 0; *cell && size + 1 < sizeof heading.text; cell++)
        if (isalnum((unsigned char)*cell) || (unsigned char)*cell > 127)
            heading.text[size++] = (char)tolower((unsigned char)*cell);
    return heading;
}

char fr_find_decimal_mark(fr_text_place place, char separator)
{
    fr_row row = {0};
    size_t points = 0, commas = 0;
    for (size_t n = 0; n < SAMPLE_ROWS && fr_row_take(&row, &place, separator, true); n++) {
        for (size_t i = 0; i < row.used; i++) {
            double value;
            row.cells.at[i][strcspn(row.cells.at[i], "%")] = '\0';
            const char *cell = fr_trim(row.cells.at[i]);
            bool by_point = fr_read_grouped_number(cell, '.', &value),
                 by_comma = fr_read_grouped_number(cell, ',', &value);
            points += by_point && !by_comma;
            commas += by_comma && !by_point;
        }
    }
    fr_row_free(&row);
    if (points || commas)
        return points >= commas ? '.' : ',';
    return strchr(",|", separator) ? '.' : '\0';
}

bool fr_read_cell_number(const char *cell, char mark, double *value)
{
    double by_point, by_comma;
    bool point = fr_read_grouped_number(cell, '.', &by_point),
         comma = (!point || (mark != '.' && strpbrk(cell, ".,"))) &&
                 fr_read_grouped_number(cell, ',', &by_comma);
    if ((!point && !comma) || (point && comma && !mark && by_point != by_comma))
        return false;
    *value = comma ? by_comma : by_point;
    return isfinite(*value);
}

bool fr_read_cell_count(const char *cell, double *value)
{
    size_t size = strlen(cell);
    if (size > 1 && size < 32 && toupper((unsigned char)cell[size - 1]) == 'K') {
        char digits[32] = {0};
        memcpy(digits, cell, size - 1);
        if (!fr_read_cell_number(digits, '.', value))
            return false;
        *value = round(*value * 1024);
        return true;
    }
    /* Of 1.024 and 1,024 only one reading is whole. */
    return (fr_read_cell_number(cell, '.', value) && *value == floor(*value)) ||
           (fr_read_cell_number(cell, ',', value) && *value == floor(*value));
}

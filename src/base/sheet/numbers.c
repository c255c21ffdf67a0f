#include "base/sheet/numbers.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/text/file.h"
#include "base/text/number.h"

#define DIGITS "0123456789"

enum { LONGEST_NUMBER = 400 };

static char other_mark(char mark)
{
    return mark == '.' ? ',' : '.';
}

/* The size of the separator of thousands at `text`, or 0. */
static size_t separator_size(const char *text, char mark)
{
    if (*text == ' ' || *text == '\'' || *text == other_mark(mark))
        return 1;
    return strncmp(text, "\u2019", strlen("\u2019")) == 0 ? strlen("\u2019") : 0;
}

/* The power of 1,024 that the cell's last letter stands for. A small m would be minutes or milli.
 */
static int scale_of(const char *cell)
{
    const char *last = *cell ? strchr(cell, '\0') - 1 : cell;
    return *last == 'K' || *last == 'k' ? 1 : *last == 'M' ? 2 : *last == 'G' ? 3 : 0;
}

bool fr_read_cell_number(const char *cell, char mark, double *value)
{
    if (fr_read_short_integer(cell, value))
        return true;
    char plain[LONGEST_NUMBER], *to = plain;
    if (strlen(cell) >= sizeof plain)
        return false;
    if (*cell == '-' || *cell == '+')
        *to++ = *cell++;
    size_t lead = strspn(cell, DIGITS);
    bool may_group = lead >= 1 && lead <= 3 && *cell != '0';
    to = mempcpy(to, cell, lead);
    cell += lead;
    const char *first = cell;
    for (size_t size; may_group && *cell == *first && (size = separator_size(cell, mark)) &&
                      strspn(cell + size, DIGITS) == 3;
         cell += size + 3)
        to = mempcpy(to, cell + size, 3);
    /* No one groups the digits before an exponent. */
    if (cell != first && strpbrk(cell, "eE"))
        return false;
    if (*cell == mark) {
        *to++ = '.';
        cell++;
    }
    int scale = scale_of(cell);
    *(stpcpy(to, cell) - (scale > 0)) = '\0';
    if (strpbrk(cell, ".,") || !fr_read_number(plain, value))
        return false;
    /* sacct rounds 1,100 nodes to 1.07K. */
    *value = scale ? round(ldexp(*value, 10 * scale)) : *value;
    return true;
}

bool fr_read_cell_preferring(const char *cell, char mark, double *value)
{
    return fr_read_cell_number(cell, mark, value) ||
           fr_read_cell_number(cell, other_mark(mark), value);
}

static bool read_whole(const char *cell, char mark, double *value)
{
    return fr_read_cell_number(cell, mark, value) && fmod(*value, 1) == 0;
}

bool fr_read_cell_count(const char *cell, char mark, double *value)
{
    return read_whole(cell, mark, value) || read_whole(cell, other_mark(mark), value);
}

static void keep_first(fr_cell_example *example, const char *cell, size_t line)
{
    if (example->line)
        return;
    example->line = line;
    snprintf(example->text, sizeof example->text, "%.40s", cell);
}

static void see(fr_number_column *column, const char *cell, size_t line)
{
    double value;
    if (fr_read_short_integer(cell, &value)) {
        *(fabs(value) < 1000 ? &column->has_short : &column->has_long) = true;
        return;
    }
    /* Most cells of an accounting log are dates and lengths of time. */
    if (strchr(cell, ':'))
        return;
    char number[LONGEST_NUMBER];
    size_t size = strcspn(cell, "%");
    while (size && cell[size - 1] == ' ')
        size--;
    if (size >= sizeof number)
        return;
    *(char *)mempcpy(number, cell, size) = '\0';
    bool (*read)(const char *, char, double *) =
        column->is_count ? read_whole : fr_read_cell_number;
    bool by_point = read(number, '.', &value), by_comma = read(number, ',', &value);
    if (!by_point && !by_comma)
        return;
    if (scale_of(number))
        keep_first(&column->scaled, cell, line);
    if (!strpbrk(number, ".,"))
        *(fabs(value) < 1000 ? &column->has_short : &column->has_long) = true;
    else
        keep_first(!by_comma   ? &column->point
                   : !by_point ? &column->comma
                               : &column->ambiguous,
                   cell, line);
}

bool fr_cell_is_missing(const char *cell)
{
    return !*cell || ((*cell < '0' || *cell > '9') &&
                      fr_is_one_of(cell, "- -- \u2013 \u2014 ? n/a #n/a na none null \\N"));
}

void fr_number_columns_see(fr_number_column *columns, size_t count, char *const *cells,
                           size_t cell_count, size_t line)
{
    for (size_t i = 0; i < count && i < cell_count; i++)
        if (columns[i].name)
            see(&columns[i], cells[i], line);
}

static void assume(fr_assumptions *made, const fr_cell_example *cell, const char *meaning)
{
    fr_assumption assumption = {.line = cell->line};
    snprintf(assumption.text, sizeof assumption.text, "`%s` is read as %s.", cell->text, meaning);
    FR_PUSH(*made, assumption);
}

/* For a column in which no number shows the mark. `usual` is that of the other columns, or 0.
 * Returns 0 if the doubt remains. */
static char resolve(const fr_number_column *column, char usual, char separator,
                    fr_assumptions *made)
{
    char sign = strchr(column->ambiguous.text, '.') ? '.' : ',';
    bool suits = sign == (separator == ';' ? ',' : '.');
    if (usual ? usual == sign : suits && separator == ',')
        return sign;
    /* Thousands are grouped in all of a column or in none, and so are three decimals. */
    if (usual ? column->has_long : !suits || (column->has_short && !column->has_long))
        return 0;
    if (!usual || !column->has_short)
        assume(made, &column->ambiguous,
               usual ? "thousands, as the other columns suggest"
                     : "having three decimals, not thousands");
    return (char)(usual ? usual : sign);
}

int fr_number_columns_decide(fr_number_column *columns, size_t count, char separator,
                             const char *path, fr_assumptions *made, fr_error *err)
{
    bool has_point = false, has_comma = false;
    for (size_t i = 0; i < count; i++) {
        has_point |= columns[i].point.line != 0;
        has_comma |= columns[i].comma.line != 0;
    }
    char usual = (char)(has_point == has_comma ? 0 : has_point ? '.' : ',');
    for (fr_number_column *each = columns; each < columns + count; each++) {
        const fr_cell_example *point = &each->point, *comma = &each->comma;
        if (point->line && comma->line)
            return fr_fail(err,
                           "%s:%zu: `%.80s` has both `%s` (line %zu) and `%s` (line %zu); use one "
                           "decimal mark",
                           path, point->line > comma->line ? point->line : comma->line, each->name,
                           point->text, point->line, comma->text, comma->line);
        each->mark = comma->line ? ',' : '.';
        if (!point->line && !comma->line && each->ambiguous.line &&
            !(each->mark = resolve(each, usual, separator, made)))
            return fr_fail(err,
                           "%s:%zu: `%s` under `%.80s` may have decimals or thousands; save it "
                           "without separators of thousands, or with another number of decimals",
                           path, each->ambiguous.line, each->ambiguous.text, each->name);
        if (each->scaled.line)
            assume(made, &each->scaled, "a multiple of 1,024, not of 1,000");
    }
    return 0;
}

int fr_sheet_find_marks(fr_sheet_reader sheet, fr_number_column *columns, size_t count,
                        const char *path, fr_assumptions *made, fr_error *err)
{
    FR_SCOPED(fr_sheet_row) row = {0};
    while (fr_sheet_next(&sheet, &row))
        if (!row.is_comment && row.used <= count)
            fr_number_columns_see(columns, count, row.cells.at, row.used, row.line);
    return fr_number_columns_decide(columns, count, sheet.separator, path, made, err);
}

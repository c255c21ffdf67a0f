/* The numbers in a table's cells. Whether 1.234 and 1,234 have decimals or thousands is decided for
 * each column: by its other numbers, else by those of the other columns, else by the separator. */
#ifndef FR_BASE_SHEET_NUMBERS_H
#define FR_BASE_SHEET_NUMBERS_H

#include "base/error.h"
#include "base/sheet/rows.h"

/* A plain integer, as nearly all cells are, and for which strtod takes several times as long. */
static inline bool fr_read_short_integer(const char *cell, double *value)
{
    enum { EXACT_DIGITS = 15 }; /* that a double holds */
    const char *first = cell + (*cell == '-'), *at = first;
    int64_t whole = 0;
    for (; *at >= '0' && *at <= '9' && at - first < EXACT_DIGITS; at++)
        whole = 10 * whole + (*at - '0');
    *value = (double)(first == cell ? whole : -whole);
    return at > first && !*at;
}

/* Whether it is empty, or has what people and programs write for no value, such as - or NA. */
bool fr_cell_is_missing(const char *cell);
/* `mark`, which is '.' or ',', comes before the decimals. Thousands may be grouped, and K, M or G
 * at the end stands for a power of 1,024. NaN and infinity are numbers too. */
bool fr_read_cell_number(const char *cell, char mark, double *value);
/* The same, with the other mark if this one does not fit. */
bool fr_read_cell_preferring(const char *cell, char mark, double *value);
/* A whole number, by this mark or else by the other. */
bool fr_read_cell_count(const char *cell, char mark, double *value);

typedef struct {
    size_t line; /* 0 if there is no such cell */
    char text[41];
} fr_cell_example;

/* The caller sets the first two fields, and leaves the others zero. */
typedef struct {
    const char *name; /* NULL for a column whose cells are no numbers */
    bool is_count;
    char mark; /* the result */
    fr_cell_example point, comma; /* the first cells that only that mark can read */
    fr_cell_example ambiguous, scaled; /* the first that the two read differently, and with a K */
    bool has_short, has_long; /* whole numbers without a mark: below 1000, and from there up */
} fr_number_column;

/* How a cell was read that could have meant something else. */
typedef struct {
    size_t line;
    char text[120];
} fr_assumption;
typedef FR_VEC(fr_assumption) fr_assumptions;

/* Takes in one row. A % at the end of a cell is passed over. */
void fr_number_columns_see(fr_number_column *columns, size_t count, char *const *cells,
                           size_t cell_count, size_t line);
/* Sets each mark. Fails for a column that has both, or whose mark stays in doubt. */
int fr_number_columns_decide(fr_number_column *columns, size_t count, char separator,
                             const char *path, fr_assumptions *made, fr_error *err);
/* Does both for the rest of a sheet, without its comments and the rows that are too wide. */
int fr_sheet_find_marks(fr_sheet_reader sheet, fr_number_column *columns, size_t count,
                        const char *path, fr_assumptions *made, fr_error *err);

#endif

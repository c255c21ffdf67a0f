/* Decides whether 1.234 and 1,234 have decimals or thousands: by the other numbers of the column,
 * else by those of the file, else by the separator. What stays in doubt is an error. */
#include <math.h>
#include <string.h>

#include "base/text/number.h"
#include "fit/read/csv/layout.h"

typedef struct {
    const fr_sheet_row *point, *comma; /* the first rows that only that mark can read */
    const fr_sheet_row *doubt; /* the first that the two read differently */
    bool has_short, has_long; /* whole numbers without a mark: below 1000, and from there up */
} evidence;

static bool has_numbers(const fr_csv_column *column)
{
    return column->role == FR_COLUMN_PARAMETER || column->role == FR_COLUMN_VALUE;
}

static evidence weigh(const fr_layout *layout, const fr_csv_column *column)
{
    evidence seen = {0};
    FR_EACH_ROW(row, layout)
    {
        const char *cell = fr_layout_cell(layout, row, column);
        double first = 0, second = 0;
        bool by_point = fr_read_grouped_number(cell, '.', &first),
             by_comma = fr_read_grouped_number(cell, ',', &second);
        if (by_point && by_comma && !strpbrk(cell, ".,")) {
            *(fabs(first) < 1000 ? &seen.has_short : &seen.has_long) = true;
        } else if (by_point || by_comma) {
            const fr_sheet_row **kind = !by_comma   ? &seen.point
                                        : !by_point ? &seen.comma
                                                    : &seen.doubt;
            *kind = *kind ? *kind : row;
        }
    }
    return seen;
}

/* `usual` is the mark of the file's other columns, or 0. */
static int settle_doubt(fr_layout *layout, fr_csv_column *column, const evidence *seen, char usual)
{
    const char *cell = fr_layout_cell(layout, seen->doubt, column);
    char sign = *strpbrk(cell, ".,"), separator = layout->sheet.separator;
    bool suits = sign == (separator == ';' ? ',' : '.');
    if (usual ? usual == sign : suits && separator == ',') {
        column->mark = sign;
        return 0;
    }
    /* Thousands are grouped in all of a column or in none, and so are three decimals. */
    if (usual ? !seen->has_long : suits && (seen->has_long || !seen->has_short)) {
        column->mark = (char)(usual ? usual : sign);
        if (!usual || !seen->has_short)
            fr_collect_note(layout->all, seen->doubt->line, "`%s` is read as %s.", cell,
                            usual ? "thousands, as the other columns suggest"
                                  : "having three decimals, not thousands");
        return 0;
    }
    return fr_collect_fail(layout->all, seen->doubt->line,
                           "`%s` under `%.80s` may have decimals or thousands; save it without "
                           "separators of thousands, or with another number of decimals",
                           cell, column->name);
}

int fr_layout_find_marks(fr_layout *layout)
{
    evidence *seen = FR_NEW(evidence, layout->columns.count);
    bool has_point = false, has_comma = false;
    for (size_t i = 0; i < layout->columns.count; i++) {
        if (has_numbers(&layout->columns.at[i]))
            seen[i] = weigh(layout, &layout->columns.at[i]);
        has_point |= seen[i].point != NULL;
        has_comma |= seen[i].comma != NULL;
    }
    int result = 0;
    for (size_t i = 0; result == 0 && i < layout->columns.count; i++) {
        fr_csv_column *column = &layout->columns.at[i];
        const fr_sheet_row *point = seen[i].point, *comma = seen[i].comma;
        column->mark = comma ? ',' : '.';
        if (point && comma)
            result = fr_collect_fail(
                layout->all, point > comma ? point->line : comma->line,
                "`%.80s` has both `%.40s` (line %u) and `%.40s` (line %u); use one decimal mark",
                column->name, fr_layout_cell(layout, point, column), point->line,
                fr_layout_cell(layout, comma, column), comma->line);
        else if (!point && !comma && seen[i].doubt)
            result = settle_doubt(layout, column, &seen[i],
                                  (char)(has_point == has_comma ? 0
                                         : has_point            ? '.'
                                                                : ','));
    }
    free(seen);
    return result;
}

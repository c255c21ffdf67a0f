/* Tells parameters, values, names and other columns apart, by their headings and their cells. */
#include <ctype.h>
#include <string.h>

#include "base/text/file.h"
#include "fit/read/csv/layout.h"

#define DIGITS "0123456789"
#define REPETITIONS "rep repetition repeat replicate run trial"

bool fr_column_is_headed(const fr_csv_column *column, const char *words)
{
    char letters[32];
    size_t count = 0;
    for (const char *at = column->name; *at && count + 1 < sizeof letters; at++)
        if (!strchr(" _-.#", *at))
            letters[count++] = *at;
    while (count && isdigit((unsigned char)letters[count - 1]))
        count--;
    letters[count] = '\0';
    return fr_is_one_of(letters, words);
}

/* A faulty number, such as "12 s", must lead to an error and not to a column of text. */
static bool resembles_number(const char *cell)
{
    size_t day = strspn(cell, DIGITS), month = day && cell[day] && strchr("-/.", cell[day])
                                                   ? strspn(cell + day + 1, DIGITS)
                                                   : 0;
    bool is_date = month && month <= 2 && cell[day + 1 + month] == cell[day];
    return fr_cell_is_number(cell) ||
           (!is_date && isdigit((unsigned char)cell[strspn(cell, "+-.,<>~$('=\" ")]));
}

/* As pandas and R write before the first column. */
static bool counts_rows(const fr_layout *layout, const fr_csv_column *column)
{
    FR_EACH (row, layout->sheet.rows) {
        const char *cell = fr_layout_cell(layout, row, column);
        if (cell[strspn(cell, DIGITS)])
            return false;
    }
    /* Before it, Markdown has the empty cell that its first | leaves. */
    const fr_csv_column *first = layout->columns.at;
    return column == first + (column > first && !*first->name && layout->sheet.separator == '|');
}

static fr_csv_role guess_role(const fr_layout *layout, fr_csv_column *column)
{
    size_t filled = 0, numbers = 0;
    FR_EACH (row, layout->sheet.rows) {
        const char *cell = fr_layout_cell(layout, row, column);
        filled += !fr_cell_is_missing(cell);
        numbers += *cell && resembles_number(cell);
    }
    bool is_numeric = 2 * numbers >= filled,
         is_numbered = *column->name && strchr(DIGITS, column->name[strlen(column->name) - 1]);
    if (fr_column_is_headed(column, "note notes comment comments remark remarks date timestamp"))
        return FR_COLUMN_UNUSED;
    /* An empty last column must stay the value, or the one before it would silently take its
     * place. */
    if (!filled && *column->name && column + 1 == FR_END(layout->columns))
        return FR_COLUMN_NUMBERS;
    if (!filled && *column->name)
        fr_collect_note(layout->all, layout->heading_line, "the column `%.80s` is empty.",
                        column->name);
    if (!filled)
        return FR_COLUMN_UNUSED;
    if (fr_column_is_headed(column, "region callpath function name"))
        return FR_COLUMN_REGION;
    if (!is_numeric && fr_column_is_headed(column, "metric"))
        return FR_COLUMN_METRIC;
    if (!is_numeric && fr_column_is_headed(column, "unit units"))
        return FR_COLUMN_UNIT;
    column->is_repetition = is_numeric && is_numbered && fr_column_is_headed(column, REPETITIONS);
    if ((!is_numbered && fr_column_is_headed(column, REPETITIONS
                                             " runid runno repno id jobid index row no seed")) ||
        (!column->name[strspn(column->name, "#")] && counts_rows(layout, column)))
        return FR_COLUMN_UNUSED;
    return is_numeric ? FR_COLUMN_NUMBERS : FR_COLUMN_TEXT;
}

static fr_csv_column *find_column(const fr_layout *layout, const char *name)
{
    int (*const comparisons[])(const char *, const char *) = {strcmp, strcasecmp};
    for (size_t i = 0; i < FR_COUNT(comparisons); i++)
        FR_EACH (column, layout->columns)
            if (!comparisons[i](column->heading, name) || !comparisons[i](column->name, name))
                return column;
    return NULL;
}

static int assign_named(fr_layout *layout, const char *const *names, size_t count, fr_csv_role role)
{
    for (size_t i = 0; i < count; i++) {
        fr_csv_column *column = find_column(layout, names[i]);
        if (column && column->role == FR_COLUMN_VALUE && role != FR_COLUMN_VALUE)
            return fr_collect_fail(layout->all, layout->heading_line,
                                   "`%.80s` cannot be both a value and a parameter; name it once",
                                   names[i]);
        if (column) {
            column->role = role;
            continue;
        }
        FR_AUTO char *known = NULL;
        FR_EACH (each, layout->columns)
            fr_append(&known, ", ", "%.40s", each->name);
        return fr_collect_fail(layout->all, layout->heading_line,
                               "no column is headed `%.80s`; choose among %.500s", names[i], known);
    }
    return 0;
}

static int assign_last(fr_layout *layout)
{
    fr_csv_column *last = NULL;
    FR_EACH (column, layout->columns)
        last = column->role == FR_COLUMN_NUMBERS ? column : last;
    if (!last)
        return fr_collect_fail(layout->all, layout->heading_line,
                               "no column is left for the values; add one after the parameters");
    for (fr_csv_column *column = layout->columns.at; column <= last; column++)
        if (column == last ||
            (last->is_repetition && column->is_repetition && column->role == FR_COLUMN_NUMBERS))
            column->role = FR_COLUMN_VALUE;
    return 0;
}

uint32_t fr_layout_point(const fr_layout *layout, const fr_csv_row *row, bool with_text,
                         fr_index *points)
{
    FR_AUTO FR_VEC(char) key = {0};
    FR_PUSH(key, '\0');
    FR_EACH (column, layout->columns) {
        if (column->role != FR_COLUMN_PARAMETER && column->role != FR_COLUMN_REGION &&
            column->role != FR_COLUMN_METRIC && !(with_text && column->role == FR_COLUMN_TEXT))
            continue;
        const char *cell = fr_layout_cell(layout, row, column);
        do
            FR_PUSH(key, *cell);
        while (*cell++);
    }
    return fr_index_add(points, key.at, key.count);
}

/* Text such as a kernel's name tells series apart: it differs at one point, and each text is at
 * several. Other text, such as a host's name, is only about its row. */
static void settle_text(fr_layout *layout, fr_csv_column *column)
{
    FR_SCOPED(fr_index) texts = {0}, points = {0}, pairs = {0};
    bool has_gaps = false;
    FR_EACH (row, layout->sheet.rows) {
        const char *cell = fr_layout_cell(layout, row, column);
        uint32_t pair[] = {fr_index_add_text(&texts, cell),
                           fr_layout_point(layout, row, false, &points)};
        fr_index_add(&pairs, pair, sizeof pair);
        has_gaps |= !*cell;
    }
    bool divides = !has_gaps && pairs.count > points.count && pairs.count >= 2 * texts.count;
    column->role = divides ? FR_COLUMN_REGION : FR_COLUMN_UNUSED;
    if (texts.count > 1)
        fr_collect_note(layout->all, layout->heading_line,
                        divides ? "each text under `%.80s` is fitted apart. Head that column "
                                  "`note` to pool them."
                                : "the text under `%.80s` is ignored. Head that column `region` "
                                  "to fit each apart.",
                        column->name);
}

/* A parameter looks measured if it has many different fractions: sizes and counts are whole, and a
 * setting such as a tolerance recurs unless it is the first parameter. */
static bool looks_measured(const fr_layout *layout, const fr_csv_column *column)
{
    if (fr_column_names_result(column))
        return true;
    const fr_csv_column *first = layout->columns.at;
    while (first->role != FR_COLUMN_PARAMETER)
        first++;
    FR_SCOPED(fr_index) fractions = {0};
    FR_EACH (row, layout->sheet.rows) {
        const char *cell = fr_layout_cell(layout, row, column);
        if (column != first && strpbrk(cell, ".,"))
            fr_index_add_text(&fractions, cell);
    }
    return 2 * fractions.count > layout->sheet.rows.count;
}

static int check_column(fr_layout *layout, const fr_csv_column *column, bool was_guessed)
{
    if (!*column->name && (column->role == FR_COLUMN_PARAMETER || column->role == FR_COLUMN_VALUE))
        return fr_collect_fail(layout->all, layout->heading_line,
                               "column %zu has no heading; give it one",
                               (size_t)(column - layout->columns.at) + 1);
    for (const fr_csv_column *other = layout->columns.at; other < column; other++)
        if (column->role == other->role && column->role >= FR_COLUMN_VALUE &&
            strcmp(column->name, other->name) == 0)
            return fr_collect_fail(layout->all, layout->heading_line,
                                   "two columns are headed `%.80s`; rename one", column->name);
    if (was_guessed && column->role == FR_COLUMN_PARAMETER && looks_measured(layout, column))
        fr_collect_note(layout->all, layout->heading_line,
                        "`%.80s` is taken for a parameter. If it was measured, name the columns "
                        "with " FR_VALUE_OPTION " and " FR_PARAMETER_OPTION ".",
                        column->name);
    return 0;
}

int fr_layout_assign_roles(fr_layout *layout, fr_columns wanted)
{
    FR_EACH (column, layout->columns)
        column->role = guess_role(layout, column);
    if (assign_named(layout, wanted.values, wanted.value_count, FR_COLUMN_VALUE) ||
        assign_named(layout, wanted.parameters, wanted.parameter_count, FR_COLUMN_PARAMETER))
        return -1;
    if (!wanted.value_count) {
        fr_layout_find_repetitions(layout);
        if (assign_last(layout) != 0)
            return -1;
    }
    if (!wanted.parameter_count)
        fr_layout_find_measured(layout, wanted.value_count);
    FR_EACH (column, layout->columns)
        if (column->role == FR_COLUMN_NUMBERS)
            column->role = FR_COLUMN_UNUSED;
    FR_EACH (column, layout->columns) {
        if (column->role == FR_COLUMN_TEXT)
            settle_text(layout, column);
        if (check_column(layout, column, !wanted.parameter_count) != 0)
            return -1;
    }
    return 0;
}

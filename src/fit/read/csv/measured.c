/* Finds the measured columns of a table that has several, so that none becomes a parameter. */
#include <math.h>
#include <string.h>

#include "base/text/file.h"
#include "fit/read/csv/layout.h"

#define SUMMARIES "mean avg average median min max minimum maximum best std stdev stddev sd"
#define RESULTS \
    "time times runtime seconds elapsed walltime latency total compute computation comm " \
    "communication speedup efficiency"
/* Repetitions mostly lie within this share of each other. */
#define SPREAD 0.25
/* Delays disturb some runs, so one row in this many may lie further apart. */
#define ROWS_PER_EXCEPTION 4
/* Rounded parts miss their total by up to this share. */
#define SUM_TOLERANCE 0.01

/* NaN if there is none. The decimal mark is not known yet, so that one is only tried first. */
static double number_at(const fr_layout *layout, const fr_csv_row *row, const fr_csv_column *column,
                        char mark)
{
    const char *cell = fr_layout_cell(layout, row, column);
    double value;
    return fr_read_cell_preferring(cell, mark, &value) ? value : NAN;
}

static bool lie_apart(double a, double b)
{
    return fabs(a - b) > SPREAD * fmax(fabs(a), fabs(b));
}

static size_t stem_length(const char *name)
{
    size_t length = strlen(name);
    while (length && name[length - 1] >= '0' && name[length - 1] <= '9')
        length--;
    return length;
}

/* Such as t1 and t2. */
static bool are_siblings(const fr_csv_column *a, const fr_csv_column *b)
{
    size_t length = stem_length(a->name);
    return length && length == stem_length(b->name) && a->name[length] && b->name[length] &&
           strncasecmp(a->name, b->name, length) == 0 && strcmp(a->unit, b->unit) == 0;
}

static bool agree(const fr_layout *layout, const fr_csv_column *first, const fr_csv_column *end)
{
    for (const fr_csv_column *column = first + 1; column < end; column++) {
        size_t apart = 0;
        FR_EACH (row, layout->sheet.rows)
            apart +=
                lie_apart(number_at(layout, row, first, '.'), number_at(layout, row, column, '.'));
        if (ROWS_PER_EXCEPTION * apart > layout->sheet.rows.count)
            return false;
    }
    return true;
}

static fr_csv_column *numbers_from(const fr_layout *layout, fr_csv_column *column)
{
    while (column < FR_END(layout->columns) && column->role != FR_COLUMN_NUMBERS)
        column++;
    return column;
}

static void take_repetitions(fr_layout *layout, fr_csv_column *first, fr_csv_column *end)
{
    if (!first->is_repetition)
        fr_collect_note(
            layout->all, layout->heading_line,
            "`%.80s` to `%.80s` are taken for repetitions. Name each with " FR_VALUE_OPTION
            " to fit it apart.",
            first->name, end[-1].name);
    for (fr_csv_column *column = first; column < end; column++)
        column->is_repetition = true;
    for (fr_csv_column *column = end; column < FR_END(layout->columns); column++) {
        if (column->role != FR_COLUMN_NUMBERS || !fr_column_is_headed(column, SUMMARIES))
            continue;
        column->role = FR_COLUMN_UNUSED;
        fr_collect_note(layout->all, layout->heading_line,
                        "`%.80s` is left out, since the repetitions before it are read.",
                        column->name);
    }
}

void fr_layout_find_repetitions(fr_layout *layout)
{
    bool has_parameter = false;
    for (fr_csv_column *first = layout->columns.at, *end; first < FR_END(layout->columns);
         first = end) {
        for (end = first + 1; end < FR_END(layout->columns) && first->role == FR_COLUMN_NUMBERS &&
                              end->role == FR_COLUMN_NUMBERS && are_siblings(first, end);)
            end++;
        const fr_csv_column *next = numbers_from(layout, end);
        bool are_last = next == FR_END(layout->columns) || fr_column_is_headed(next, SUMMARIES);
        if (has_parameter && end > first + 1 &&
            (first->is_repetition || (are_last && agree(layout, first, end)))) {
            take_repetitions(layout, first, end);
            return;
        }
        has_parameter |= first->role == FR_COLUMN_NUMBERS || first->role == FR_COLUMN_PARAMETER;
    }
}

/* Whether the column varies overall, but hardly among rows that agree in the parameters and texts
 * found so far. */
static bool follows_point(const fr_layout *layout, const fr_csv_column *column)
{
    FR_SCOPED(fr_index) points = {0};
    FR_AUTO FR_VEC(double) firsts = {0};
    size_t apart = 0;
    bool varies = false;
    FR_EACH (row, layout->sheet.rows) {
        double value = number_at(layout, row, column, '.');
        uint32_t point = fr_layout_point(layout, row, true, &points);
        if (point >= firsts.count) {
            FR_PUSH(firsts, value);
            varies |= fabs(value - firsts.at[0]) > 0;
        } else {
            apart += lie_apart(value, firsts.at[point]);
        }
    }
    return varies && ROWS_PER_EXCEPTION * apart <= layout->sheet.rows.count - firsts.count;
}

/* Whether its values come again and again, as the settings of a grid do. */
static bool recurs(const fr_layout *layout, const fr_csv_column *column)
{
    FR_SCOPED(fr_index) texts = {0};
    FR_EACH (row, layout->sheet.rows)
        fr_index_add_text(&texts, fr_layout_cell(layout, row, column));
    return 2 * texts.count <= layout->sheet.rows.count;
}

static bool has_fraction(const fr_layout *layout, const fr_csv_column *column)
{
    FR_EACH (row, layout->sheet.rows)
        if (fabs(fmod(number_at(layout, row, column, '.'), 1)) > 0 &&
            fabs(fmod(number_at(layout, row, column, ','), 1)) > 0)
            return true;
    return false;
}

/* How often it changes between rising and falling, down the rows. */
static size_t count_turns(const fr_layout *layout, const fr_csv_column *column)
{
    size_t turns = 0;
    double before = NAN, direction = 0;
    FR_EACH (row, layout->sheet.rows) {
        double value = number_at(layout, row, column, '.');
        if (lie_apart(value, before)) {
            turns += (value - before) * direction < 0;
            direction = value - before;
        }
        before = isnan(before) || lie_apart(value, before) ? value : before;
    }
    return turns;
}

/* Whether it and the columns of numbers after it add up to the last. */
static bool is_summand(const fr_layout *layout, const fr_csv_column *column,
                       const fr_csv_column *last)
{
    FR_EACH (row, layout->sheet.rows) {
        double sum = 0, total = number_at(layout, row, last, '.');
        for (const fr_csv_column *part = column; part < last; part++)
            sum += part->role == FR_COLUMN_NUMBERS ? number_at(layout, row, part, '.') : 0;
        if (!(fabs(sum - total) <= SUM_TOLERANCE * fabs(total)))
            return false;
    }
    return column + 1 < last;
}

bool fr_column_names_result(const fr_csv_column *column)
{
    return column->is_repetition || fr_is_one_of(column->unit, "s ms us ns") ||
           fr_column_is_headed(column, RESULTS " " SUMMARIES);
}

/* `is_smooth`: it turns hardly more often than the parameters before it do. Settings that were
 * drawn at random turn more often. */
static bool seems_measured(const fr_layout *layout, const fr_csv_column *column,
                           const fr_csv_column *last, bool after_measured, bool is_smooth)
{
    if (column->is_repetition)
        return true;
    if (!follows_point(layout, column))
        return false;
    if (fr_column_names_result(column))
        return true;
    return !recurs(layout, column) &&
           (after_measured || is_summand(layout, column, last) ||
            (is_smooth && (has_fraction(layout, column) || are_siblings(column, last))));
}

void fr_layout_find_measured(fr_layout *layout, bool were_values_named)
{
    const fr_csv_column *last = FR_END(layout->columns) - 1;
    while (last->role != FR_COLUMN_VALUE)
        last--;
    size_t parameters = 0, turns = 0;
    bool after_measured = false;
    FR_EACH (column, layout->columns) {
        if (column->role != FR_COLUMN_NUMBERS)
            continue;
        size_t own_turns = count_turns(layout, column);
        bool is_measured =
            parameters && parameters <= FR_MAX_CANDIDATES && *column->name &&
            seems_measured(layout, column, last, after_measured, own_turns <= turns + 1);
        column->role = !is_measured        ? FR_COLUMN_PARAMETER
                       : were_values_named ? FR_COLUMN_UNUSED
                                           : FR_COLUMN_VALUE;
        after_measured |= is_measured;
        parameters += !is_measured;
        turns += is_measured ? 0 : own_turns;
        if (is_measured && !column->is_repetition)
            fr_collect_note(layout->all, layout->heading_line,
                            "`%.80s` is taken for a measurement%s. If it was set, name each "
                            "parameter with " FR_PARAMETER_OPTION ".",
                            column->name, were_values_named ? ", and left out" : "");
    }
}

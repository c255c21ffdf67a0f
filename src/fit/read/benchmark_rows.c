#include "fit/read/benchmark_rows.h"

#include "base/text/number.h"

int fr_benchmark_row(fr_collection *all, fr_benchmark_table *table, size_t line, char *text)
{
    if (!table->is_open || !*text)
        return 0;
    const char *first = fr_next_word(&text), *wanted = "";
    size_t count = 0;
    for (const char *word = first; word; word = fr_next_word(&text))
        wanted = count++ == table->value_column ? word : wanted;
    double size, value;
    bool begins_well = fr_read_number(first, &size),
         is_whole =
             count > table->value_column && (!table->column_count || count == table->column_count),
         has_value = fr_read_number(wanted, &value);
    /* After other output, only a perfect row continues the table. */
    if (!begins_well || (table->stray_line && !(is_whole && has_value))) {
        if (!table->stray_line && is_whole && has_value && table->column_count)
            fr_collect_note(all, line, "`%.40s` is no size, so this line is left out.", first);
        table->stray_line = table->stray_line ? table->stray_line : line;
        return 0;
    }
    if (!is_whole)
        return fr_collect_fail(all, line,
                               "this row is cut short, or runs into other output; "
                               "correct it or remove it");
    if (!has_value)
        return fr_collect_fail(all, line,
                               "`%.40s` is not a number; write decimals with a point, or remove "
                               "the line",
                               wanted);
    if (table->stray_line)
        fr_collect_note(all, table->stray_line, "other output within a table is left out.");
    table->stray_line = 0;
    table->column_count = count;
    return fr_collect(all, line, (const double[]){table->has_size ? size : 0, table->processes},
                      value);
}

#include "present/table.h"

#include <stdarg.h>
#include <string.h>

#include "base/text/text.h"

void fr_table_row(fr_table *table, const char *format, ...)
{
    char *row;
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&row, format, arguments) < 0)
        fr_out_of_memory();
    va_end(arguments);
    char *rest = row;
    for (const char *column = table->align; *column; column++)
        FR_PUSH(table->cells, fr_copy_text(rest ? strsep(&rest, "\t") : ""));
    free(row);
}

void fr_table_finish(fr_table *table, FILE *out)
{
    size_t columns = strlen(table->align);
    int *widths = FR_NEW(int, columns);
    for (size_t i = 0; i < table->cells.count; i++)
        widths[i % columns] =
            (int)fr_max(widths[i % columns], (int64_t)fr_text_width(table->cells.at[i]));
    /* Blanks are held back until text follows them, so that no line ends in one. */
    int blanks = 0;
    for (size_t i = 0; i < table->cells.count; i++) {
        char *cell = table->cells.at[i];
        size_t column = i % columns;
        int padding = widths[column] - (int)fr_text_width(cell);
        bool right = table->align[column] == 'r';
        blanks += 2 + (right ? padding : 0);
        if (*cell) {
            fprintf(out, "%*s%s", blanks, "", cell);
            blanks = 0;
        }
        blanks += right ? 0 : padding;
        if (column + 1 == columns) {
            fputc('\n', out);
            blanks = 0;
        }
        free(cell);
    }
    free(widths);
    free(table->cells.at);
    *table = (fr_table){.align = table->align};
}

void fr_table_rest(size_t count, size_t shown, FILE *out)
{
    if (count > shown)
        fprintf(out, "  and %zu more; --top shows them\n", count - shown);
}

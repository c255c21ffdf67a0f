/* Text tables with aligned columns. */
#ifndef FR_PRESENT_TABLE_H
#define FR_PRESENT_TABLE_H

#include <stdio.h>

#include "base/memory.h"

/* Start one as `fr_table table = {.align = "rrl"}`: a letter for each column, right or left. */
typedef struct {
    const char *align;
    FR_VEC(char *) cells;
} fr_table;

/* Adds a row whose cells are separated by tabs. The text must be printable apart from those. */
void fr_table_row(fr_table *table, const char *format, ...) FR_PRINTF(2, 3);
/* Prints the table, indented by two columns, and releases it. */
void fr_table_finish(fr_table *table, FILE *out);
/* Says how many of `count` rows were left out, if any. */
void fr_table_rest(size_t count, size_t shown, FILE *out);

#endif

/* The rows of a table that an MPI benchmark prints, among whatever else its job printed. */
#ifndef FR_FIT_READ_BENCHMARK_ROWS_H
#define FR_FIT_READ_BENCHMARK_ROWS_H
#include "fit/read/formats.h"

/* All zeros is no table. */
typedef struct {
    bool is_open, has_size; /* the size is in the first column */
    size_t value_column;
    size_t column_count; /* 0 to take the first row's */
    double processes;
    size_t stray_line; /* the first that was no row, since the last that was */
} fr_benchmark_table;

/* Collects the line, if it is a row, at the point (size, processes). */
int fr_benchmark_row(fr_collection *all, fr_benchmark_table *table, size_t line, char *text);

#endif

/* Reads measurements from spreadsheets and other tools' files, and detects which is which. */
#ifndef FR_FIT_READ_READ_H
#define FR_FIT_READ_READ_H
#include "fit/read/collection.h"

/* Of CSV and TSV: columns by their headings. With none named, the last is the value and the other
 * numbers are parameters. */
typedef struct {
    const char *const *values, *const *parameters;
    size_t value_count, parameter_count;
} fr_columns;

/* Adds the measurements of the files to the collection. */
int fr_collect_files(fr_collection *all, char *const *paths, size_t count, fr_columns columns,
                     fr_error *err);

#endif

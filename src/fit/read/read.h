/* Reads measurements from runs, spreadsheets and other tools' files, and detects which is which. */
#ifndef FR_FIT_READ_READ_H
#define FR_FIT_READ_READ_H
#include "base/error.h"
#include "fit/measurements.h"

/* What messages call the options behind fr_columns. */
#define FR_VALUE_OPTION "--value"
#define FR_PARAMETER_OPTION "--param"

/* Of CSV and TSV: columns by their headings. With none named, the last is the value and the other
 * numbers are parameters. */
typedef struct {
    const char *const *values, *const *parameters;
    size_t value_count, parameter_count;
} fr_columns;

/* Fills an empty table from all of the inputs. Returns -1 and fills err for the first fault; the
 * table must be freed either way. */
int fr_measurements_read(fr_measurements *table, char *const *paths, size_t count,
                         fr_columns columns, fr_error *err);

#endif

/* Measurements from recorded runs, OTF2 archives and TAU's profiles. Which regions and parameters
 * matter depends on all of them, so each is summed up first. One trace is in memory at a time. */
#ifndef FR_EXPLAIN_SCALING_RUNS_H
#define FR_EXPLAIN_SCALING_RUNS_H
#include "fit/read/read.h"

/* Fills an empty table from the inputs of `forerun fit`: runs, folders of runs, and the files that
 * fr_collect_files reads. Fails at the first fault; free the table either way. */
int fr_measurements_read(fr_measurements *table, char *const *paths, size_t count,
                         fr_columns columns, fr_error *err);

#endif

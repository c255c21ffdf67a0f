/* A recorded run as a source. Reading never writes to it, and works while it grows. */
#ifndef FR_TRACE_READ_RUN_H
#define FR_TRACE_READ_RUN_H

#include "base/error.h"
#include "trace/source.h"

/* As a step: all processes that never started MPI. */
#define FR_OTHER_STEP UINT32_MAX
/* As a step: the MPI job that began last. */
#define FR_LATEST_STEP (UINT32_MAX - 1)

extern const fr_capabilities fr_run_capabilities;

/* `step` is one of the run's outline, from 1. 0 asks for the longest MPI job, or without MPI for
 * all processes. With `fit_memory`, a long trace is thinned further if it has to be. Returns NULL
 * and fills err if nothing can be read. */
fr_source *fr_run_open(const char *path, uint32_t step, bool fit_memory, fr_error *err);

/* What the chunk headers alone say of a source from fr_run_open, over all its steps. */
typedef struct {
    uint64_t calls, size_bytes;
    int64_t length_ns; /* of the chosen step */
} fr_run_totals;
fr_run_totals fr_run_measure(const fr_source *source);

#endif

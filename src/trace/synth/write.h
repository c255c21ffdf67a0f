/* Writes a pattern as a run, as if on a network that takes no time. */
#ifndef FR_TRACE_SYNTH_WRITE_H
#define FR_TRACE_SYNTH_WRITE_H

#include "base/error.h"
#include "trace/synth/patterns.h"

typedef struct {
    const fr_synth_pattern *pattern;
    uint32_t ranks, grid[FR_SYNTH_DIMENSIONS], steps;
    uint64_t bytes; /* of one message */
    int64_t work_ns; /* in one step */
} fr_synth_job;

/* About as many as the run will have. */
double fr_synth_calls(const fr_synth_job *job);
/* Replaces another run at that path only with `replace`, and nothing else ever. */
int fr_synth_write(const fr_synth_job *job, const char *path, bool replace, fr_error *err);

#endif

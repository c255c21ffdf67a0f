/* The critical path: the chain of dependent work that sets a run's length. */
#ifndef FR_ANALYSIS_PATH_H
#define FR_ANALYSIS_PATH_H

#include "analysis/trace.h"

typedef struct {
    double *burst_ns, *call_ns; /* for each pool */
    int64_t length_ns; /* the run, less the time before the path's first thread started */
    uint64_t hops; /* from one thread to another */
} fr_path;

fr_path fr_path_find(const fr_trace *trace);
void fr_path_free(fr_path *path);

#endif

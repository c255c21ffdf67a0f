/* The critical path: the chain of dependent work that sets a run's length. */
#ifndef FR_EXPLAIN_TIME_PATH_H
#define FR_EXPLAIN_TIME_PATH_H

#include "trace/trace.h"

typedef struct {
    double *burst_ns, *call_ns; /* for each pool */
    int64_t length_ns; /* the run, less the time before the path's first thread started */
    uint64_t hops; /* from one thread to another */
} fr_path;

fr_path fr_path_find(const fr_trace *trace);
void fr_path_free(fr_path *path);

/* A stretch of the path on one thread. What lies between two legs is the hand-over. */
typedef struct {
    uint32_t location;
    int64_t begin_ns, end_ns;
} fr_leg;
typedef FR_VEC(fr_leg) fr_legs;

/* In order of time, and without overlap. The caller frees `at`. */
fr_legs fr_path_legs(const fr_trace *trace);

#endif

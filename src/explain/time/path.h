/* The critical path: the chain of dependent work that sets a run's length. */
#ifndef FR_EXPLAIN_TIME_PATH_H
#define FR_EXPLAIN_TIME_PATH_H

#include "explain/time/account.h"
#include "replay/simulation.h"

typedef struct {
    fr_pool_time *pools; /* the path's time in each; none of it is waiting */
    double *process_ns; /* its time on each process */
    int64_t length_ns; /* the run, less the time before the path's first thread started */
    uint64_t hops; /* from one thread to another */
    /* The process that has most of the path after start-up, and its share of that. */
    uint32_t main_process;
    double main_share;
} fr_path;

fr_path fr_path_find(const fr_trace *trace);
fr_path fr_path_of_replay(const fr_graph *graph, const fr_course *course);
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

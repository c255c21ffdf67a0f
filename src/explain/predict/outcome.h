/* Where the time of a replay went, on the mean rank and along the critical path. */
#ifndef FR_EXPLAIN_PREDICT_OUTCOME_H
#define FR_EXPLAIN_PREDICT_OUTCOME_H

#include "replay/simulation.h"

typedef enum {
    FR_SPENT_COMPUTING,
    FR_SPENT_WAITING, /* never on the path */
    FR_SPENT_COMMUNICATING,
    FR_SPENT_FILES,
    FR_SPENT_OTHER_CALLS, /* to threads and devices */
    FR_SPENT_NOISE,
    FR_SPENT_OUTSIDE, /* in start-up and shutdown, or not running */
    FR_SPENT_KINDS
} fr_spent;

typedef struct {
    int64_t runtime_ns;
    double split_ns[FR_SPENT_KINDS], path_ns[FR_SPENT_KINDS]; /* each adds up to the runtime */
    double *site_path_ns; /* the path's time in the calls of each site */
    uint32_t path_rank; /* on which it is longest */
    double path_rank_share;
    uint64_t released;
} fr_outcome;

fr_outcome fr_outcome_of(const fr_graph *graph, const fr_course *course);
void fr_outcome_free(fr_outcome *outcome);

#endif

/* Where the time of a replay went, on a mean thread and along the critical path. */
#ifndef FR_EXPLAIN_PREDICT_OUTCOME_H
#define FR_EXPLAIN_PREDICT_OUTCOME_H

#include "explain/time/path.h"

typedef struct {
    int64_t runtime_ns;
    /* Each adds up to the runtime: time in which a rank does not run counts as start-up. */
    fr_split split, path;
    double
        other_calls_ns; /* on the path, beside its split: calls to threads, and work on devices */
    double *site_path_ns; /* the path's time in the calls of each site */
    uint32_t path_rank; /* on which it is longest */
    double path_rank_share;
    uint64_t released;
} fr_outcome;

/* What the recorded account has beyond the events of the unchanged replay: the totals of a thinned
 * run, and waiting that held no call up. Every outcome keeps it, so with no change a prediction
 * divides the time as a report does. */
fr_split fr_outcome_offset(const fr_graph *graph, const fr_course *unchanged);
fr_outcome fr_outcome_of(const fr_graph *graph, const fr_course *course, const fr_split *offset);
void fr_outcome_free(fr_outcome *outcome);

#endif

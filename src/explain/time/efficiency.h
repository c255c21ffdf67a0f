/* The POP efficiencies, from the end of MPI_Init to the start of MPI_Finalize. */
#ifndef FR_EXPLAIN_TIME_EFFICIENCY_H
#define FR_EXPLAIN_TIME_EFFICIENCY_H

#include "replay/replay.h"

typedef struct {
    bool measured; /* false if no time was recorded in that stretch */
    double parallel, load_balance, communication, serialisation, transfer;
    /* Over all threads, if any rank has several. Its `parallel` is that above times `threads`. */
    struct {
        bool measured;
        double parallel, load_balance, communication, threads;
    } hybrid;
} fr_efficiency;

/* Several processes without MPI have none. */
static inline bool fr_has_efficiency(const fr_trace *trace)
{
    return fr_trace_source(trace)->mpi || fr_process_count(trace) == 1;
}

/* `ideal` is the result of the ideal replay, if the trace has an efficiency. */
fr_efficiency fr_efficiency_find(const fr_trace *trace, fr_replay_result ideal);

#endif

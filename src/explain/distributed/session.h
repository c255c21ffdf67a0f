/* A trace that the ranks of an MPI job read and hold together. */
#ifndef FR_EXPLAIN_DISTRIBUTED_SESSION_H
#define FR_EXPLAIN_DISTRIBUTED_SESSION_H

#include "base/mpi/peers.h"
#include "trace/trace.h"

typedef struct {
    const char *path;
    uint32_t step;
    fr_window window;
    double cache_bytes; /* of each rank; 0 leaves it open */
    fr_progress *progress; /* or NULL */
} fr_session_request;

/* All ranks call it, of which there must be two or more. On rank 0 it returns the trace, whose
 * replays go to fr_replay_on_followers. The other ranks return NULL when that rank has called
 * fr_session_end. After a failure all return NULL, and one has filled `err`. */
fr_trace *fr_session_load(fr_peers world, const fr_session_request *request, fr_error *err);
/* For rank 0: frees the trace, and lets the others go. */
void fr_session_end(fr_trace *trace);

#endif

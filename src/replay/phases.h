/* The length of a job without MPI, whose threads have no recorded dependencies.
 *
 * A follower sleeps while others work, as a parent or the end of a pipe does, and is taken to wait
 * for them. The other threads form phases where their lives overlap, and each phase is taken to
 * start when the one before it has ended. */
#ifndef FR_REPLAY_PHASES_H
#define FR_REPLAY_PHASES_H
#include "trace/trace.h"

/* If each event is entered at `enter_ns`. It is -1 for a job that needs no phases, because it uses
 * MPI or has one thread, and for a thinned one. */
int64_t fr_phased_runtime_ns(const fr_trace *trace, const int64_t *enter_ns);

#endif

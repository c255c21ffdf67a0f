/* The length of a job without MPI, whose threads have no recorded dependencies.
 *
 * A follower sleeps while others work, as a parent or the end of a pipe does, and is taken to wait
 * for them. The other threads form phases where their lives overlap, and each phase is taken to
 * start when the one before it has ended. */
#ifndef FR_REPLAY_PHASES_H
#define FR_REPLAY_PHASES_H
#include "trace/trace.h"

typedef struct {
    int64_t begin_ns, end_ns;
    uint32_t location;
    bool follows;
} fr_life;
typedef FR_VEC(fr_life) fr_lives;

/* In order of their start. A job has none if it uses MPI, has one thread, or was thinned. */
fr_lives fr_lives_find(const fr_trace *trace);
/* How much sooner the job ends if each event is entered at `enter_ns`. */
int64_t fr_phases_gain_ns(const fr_trace *trace, const fr_lives *lives, const int64_t *enter_ns);

#endif

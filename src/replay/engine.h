/* Replays a trace with changes. Each call keeps its own time, which is what it took beyond
 * waiting; how long it waits is worked out again from its dependencies. */
#ifndef FR_REPLAY_ENGINE_H
#define FR_REPLAY_ENGINE_H

#include "trace/trace.h"

typedef struct {
    int64_t end_ns; /* of the last thread */
    int64_t extrapolated_ns; /* saved up to the last dropped stretch; not in the entries */
} fr_replayed;

/* What leads to `event`: the own time of the call before it, and its burst. Each counts as zero if
 * it is negative. The result is negative, which tells it from a time. */
static inline int64_t fr_step_to(const fr_trace *trace, uint32_t event, int64_t own_ns,
                                 int64_t burst_ns)
{
    bool is_dropped = fr_is_thinned(trace) && fr_pool_of(trace, event)->dropped;
    return ~(fr_clamp(own_ns, 0, FR_MAX_TIME_NS) +
             (is_dropped ? 0 : fr_clamp(burst_ns, 0, FR_MAX_TIME_NS)));
}

/* The event that held the dependency's call up, or FR_NONE. */
static inline uint32_t fr_recorded_source(const fr_trace *trace, size_t index)
{
    fr_dependency dependency = fr_dependency_at(trace, index);
    return dependency.weak ? FR_NONE : dependency.source;
}

/* For each dependency. The caller frees them. */
uint32_t *fr_recorded_sources(const fr_trace *trace);

/* `times_ns` has fr_step_to for each event but a thread's first, and gets each event's entry.
 * `sources` has one for each dependency, or is NULL for the recorded ones.
 *
 * If changes have made a cycle, one of its dependencies is ignored. In a thinned run each window
 * starts at its recorded time, and what the ranks have gained at its end is scaled up to the
 * dropped stretch after it. */
fr_replayed fr_run_engine(const fr_trace *trace, const uint32_t *sources, int64_t *times_ns);

#endif

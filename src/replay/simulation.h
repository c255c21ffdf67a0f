/* The engine of all replays. Each call keeps its own time, which is what it took beyond waiting,
 * and how long it waits is worked out again from its dependencies. If changes have made a cycle,
 * one wait in it is given up.
 *
 * On another network, a call takes what the model gives for the new one, plus what it took in the
 * recording beyond the model of the recorded one. So whatever the model lacks is kept, and the
 * recorded machine gives the recorded times.
 *
 * In a thinned run, a thread leaves a dropped stretch as early or late as it entered it. What it
 * gained or lost in its windows is scaled to the length of those stretches, and the mean of that
 * over the ranks is added to the runtime. */
#ifndef FR_REPLAY_SIMULATION_H
#define FR_REPLAY_SIMULATION_H

#include "base/noise.h"
#include "replay/graph.h"
#include "replay/network/network.h"

typedef struct {
    fr_graph *graph; /* gets the times of entry */
    fr_wiring wiring; /* without a cluster, each call keeps its own time */
    const int64_t *modelled_ns; /* from fr_model_recording, with a cluster */
    fr_noise noise;
    const fr_cluster *recorded_cluster; /* with a cluster, for tasks */
} fr_replay_setting;

/* The arrays are for each event. */
typedef struct {
    int64_t runtime_ns;
    int64_t extrapolated_ns; /* the part of it that dropped stretches add to their length */
    int64_t *leave_ns;
    int64_t *interrupted_ns; /* within the call */
    uint32_t *causes; /* the event that it waited for last, or itself */
    uint64_t released; /* waits that were given up, since they would never have ended */
} fr_course;

fr_course fr_simulate(const fr_replay_setting *setting);
void fr_course_free(fr_course *course);

/* The same replay in 8 bytes an event, without a network, noise or a new schedule for tasks.
 * `times_ns` holds fr_step_to for each event, and gets each event's entry. `sources` has one for
 * each dependency, or is NULL for the recorded ones. The course has no arrays. */
fr_course fr_simulate_steps(const fr_trace *trace, const uint32_t *sources, fr_future *times_ns);

/* What leads to `event`: the own time of the call before it, and its burst. Each counts as zero if
 * it is negative. */
static inline fr_future fr_step_to(const fr_trace *trace, uint32_t event, int64_t own_ns,
                                   int64_t burst_ns)
{
    return ~(fr_clamp(own_ns, 0, FR_MAX_TIME_NS) +
             (fr_is_dropped(trace, event) ? 0 : fr_clamp(burst_ns, 0, FR_MAX_TIME_NS)));
}

/* For each event, the time beyond waiting that the model gives if every call is entered as
 * recorded. The caller frees them. */
int64_t *fr_model_recording(fr_wiring wiring);

#endif

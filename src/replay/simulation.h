/* Replays a graph on another network, and with noise.
 *
 * A call takes what the model gives for the new network, plus what it took in the recording beyond
 * the model of the recorded one. So whatever the model lacks is kept, and the recorded machine
 * gives the recorded times. */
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

/* For each event, the time beyond waiting that the model gives if every call is entered as
 * recorded. The caller frees them. */
int64_t *fr_model_recording(fr_wiring wiring);

#endif

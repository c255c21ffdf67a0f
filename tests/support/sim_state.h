/* What the simulator and the writer of its runs share. */
#ifndef FR_TESTS_SUPPORT_SIM_STATE_H
#define FR_TESTS_SUPPORT_SIM_STATE_H

#include "support/sim.h"

typedef struct {
    int64_t send_ns, post_ns; /* -1 until then */
    uint64_t bytes;
} sim_message;

typedef struct {
    int arrived;
    int64_t latest_ns, root_ns;
} sim_meeting;

typedef struct {
    FR_VEC(sim_step) steps;
    FR_VEC(int64_t) ends_ns; /* of the steps that have ended */
    size_t open_from; /* the first step that the next SIM_WAITALL completes */
    bool entered; /* the next step */
} sim_rank;

struct sim {
    sim_machine machine;
    sim_rank *ranks;
    fr_index counters, events;
    fr_ids counts;
    FR_VEC(sim_message) messages;
    FR_VEC(sim_meeting) meetings;
};

/* Returns the time at which the last rank ends. */
int64_t sim_run(sim *job);
void sim_free(sim *job);

#endif

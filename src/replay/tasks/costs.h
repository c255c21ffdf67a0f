/* What starting each task cost in the recording, divided into what keeps its worker busy and what
 * is a delay on one of its needs. */
#ifndef FR_REPLAY_TASKS_COSTS_H
#define FR_REPLAY_TASKS_COSTS_H

#include "replay/simulation.h"
#include "trace/dataflow.h"

/* That a task is created, or that one before it has ended. */
typedef struct {
    uint32_t from, to;
    uint32_t event; /* whose entry meets it */
    int64_t delay_ns;
} fr_task_need;

typedef struct {
    int64_t *overhead_ns, *step_delay_ns; /* for each task */
    uint32_t *ended_before; /* for a piece of the program: tasks of its run and rank */
    FR_VEC(fr_task_need) needs;
    fr_groups by_source;
} fr_task_costs;

/* Delays between ranks change as the setting's network differs from the recorded one. */
fr_task_costs fr_task_costs_find(const fr_replay_setting *setting);
void fr_task_costs_free(fr_task_costs *costs);

#endif

/* The queues of ready tasks in a replay, which follow the runtime's policies. */
#ifndef FR_REPLAY_TASKS_QUEUES_H
#define FR_REPLAY_TASKS_QUEUES_H

#include "trace/dataflow.h"

typedef struct fr_task_queues fr_task_queues;

fr_task_queues *fr_task_queues_new(const fr_dataflow *flow);
void fr_task_queues_free(fr_task_queues *queues);

/* `maker` is the worker that made the task ready, and `first` the first of its rank and run. */
void fr_task_queues_push(fr_task_queues *queues, uint32_t task, uint32_t maker, uint32_t first);
/* FR_NONE if the worker finds none. `group` lists the workers of its rank and run. */
uint32_t fr_task_queues_pop(fr_task_queues *queues, uint32_t worker, const uint32_t *group,
                            uint32_t count);

#endif

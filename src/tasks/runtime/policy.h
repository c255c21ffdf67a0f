/* Queues of ready tasks, and the policies that use them. Each worker has a queue. */
#ifndef FR_TASKS_RUNTIME_POLICY_H
#define FR_TASKS_RUNTIME_POLICY_H

#include "tasks/runtime/runtime.h"

/* A ring whose size is a power of two, or a heap. */
struct fr_queue {
    _Alignas(FR_LINE) fr_lock lock;
    _Atomic size_t count;
    size_t oldest, size;
    fr_runtime_job **at;
};

/* `add` and `take` are called under the queue's lock, with room for one more or with one in it. */
struct fr_policy {
    const char *name;
    fr_task_order order;
    bool is_central; /* all workers use the first queue */
    int (*choose)(fr_worker *worker, const fr_runtime_job *job); /* whose queue; NULL for the own */
    void (*add)(fr_queue *queue, fr_runtime_job *job);
    fr_runtime_job *(*take)(fr_queue *queue);
    fr_runtime_job *(*steal)(fr_queue *queue); /* NULL if workers do not */
};

/* NULL after the last. */
const fr_policy *fr_policy_at(size_t index);

void fr_queue_push(fr_worker *worker, fr_runtime_job *job);
void fr_queue_push_for_device(forerun_runtime *runtime, fr_runtime_job *job);
/* These return NULL if there is none. */
fr_runtime_job *fr_queue_pop(fr_worker *worker);
fr_runtime_job *fr_queue_steal(fr_worker *worker);
/* Takes up to half of the tasks that could go to another rank, and at most `limit`, from those
 * that would run last. Returns them as a list. */
fr_runtime_job *fr_queue_surrender(forerun_runtime *runtime, size_t limit);

#endif

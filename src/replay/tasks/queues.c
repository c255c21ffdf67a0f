#include "replay/tasks/queues.h"

#include "base/containers/heap.h"

typedef struct {
    fr_ids tasks; /* from `oldest` on, or a heap */
    size_t oldest;
} queue;

struct fr_task_queues {
    const fr_dataflow *flow;
    queue *own, *shared; /* for each worker; a group shares its first's */
};

fr_task_queues *fr_task_queues_new(const fr_dataflow *flow)
{
    fr_task_queues *queues = FR_NEW(fr_task_queues, 1);
    queue *all = FR_NEW(queue, 2 * flow->workers.count);
    *queues = (fr_task_queues){flow, all, all + flow->workers.count};
    return queues;
}

void fr_task_queues_free(fr_task_queues *queues)
{
    for (size_t i = 0; i < 2 * queues->flow->workers.count; i++)
        free(queues->own[i].tasks.at);
    FR_FREE(queues->own, queues);
}

static bool precedes(const void *first, const void *second, const void *context)
{
    const fr_dataflow *flow = context;
    uint32_t a = *(const uint32_t *)first, b = *(const uint32_t *)second;
    int32_t x = flow->tasks.at[a].priority, y = flow->tasks.at[b].priority;
    return x != y ? x > y : a < b;
}

static fr_heap by_priority(const fr_dataflow *flow, fr_ids *tasks)
{
    return (fr_heap){tasks->at, sizeof *tasks->at, precedes, flow, NULL};
}

void fr_task_queues_push(fr_task_queues *queues, uint32_t task, uint32_t maker, uint32_t first)
{
    uint32_t recorded = queues->flow->tasks.at[task].worker;
    const fr_flow_worker *worker = &queues->flow->workers.at[recorded];
    bool is_bound = worker->is_device || worker->order == FR_ORDER_LOCALITY;
    fr_ids *tasks = is_bound                             ? &queues->own[recorded].tasks
                    : worker->order == FR_ORDER_STEALING ? &queues->own[maker].tasks
                                                         : &queues->shared[first].tasks;
    FR_PUSH(*tasks, task);
    if (!is_bound && worker->order == FR_ORDER_PRIORITY)
        fr_heap_rise(by_priority(queues->flow, tasks), tasks->count - 1, &task);
}

static uint32_t take(queue *from, bool newest)
{
    return from->oldest == from->tasks.count ? FR_NONE
           : newest                          ? from->tasks.at[--from->tasks.count]
                                             : from->tasks.at[from->oldest++];
}

static uint32_t take_first(const fr_dataflow *flow, fr_ids *heap)
{
    if (!heap->count)
        return FR_NONE;
    uint32_t first = heap->at[0];
    fr_heap_remove_first(by_priority(flow, heap), --heap->count);
    return first;
}

uint32_t fr_task_queues_pop(fr_task_queues *queues, uint32_t worker, const uint32_t *group,
                            uint32_t count)
{
    const fr_flow_worker *workers = queues->flow->workers.at;
    fr_task_order order = workers[worker].order;
    if (workers[worker].is_device || order == FR_ORDER_LOCALITY)
        return take(&queues->own[worker], false);
    if (order == FR_ORDER_PRIORITY)
        return take_first(queues->flow, &queues->shared[*group].tasks);
    if (order != FR_ORDER_STEALING)
        return take(&queues->shared[*group], order == FR_ORDER_LIFO);
    uint32_t task = take(&queues->own[worker], true);
    for (uint32_t i = 0; i < count && task == FR_NONE; i++)
        if (!workers[group[(worker + i) % count]].is_device)
            task = take(&queues->own[group[(worker + i) % count]], false);
    return task;
}

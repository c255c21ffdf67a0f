#include "tasks/runtime/policy.h"

#include "base/containers/heap.h"

static inline fr_runtime_job **nth(const fr_queue *queue, size_t position)
{
    return &queue->at[(queue->oldest + position) & (queue->size - 1)];
}

static void add_last(fr_queue *queue, fr_runtime_job *job)
{
    *nth(queue, FR_PEEK(queue->count)) = job;
}

static fr_runtime_job *take_newest(fr_queue *queue)
{
    return *nth(queue, FR_PEEK(queue->count) - 1);
}

static fr_runtime_job *take_oldest(fr_queue *queue)
{
    fr_runtime_job *job = *nth(queue, 0);
    queue->oldest++;
    return job;
}

static bool precedes(const void *first, const void *second, const void *context)
{
    (void)context;
    const fr_runtime_job *a = *(fr_runtime_job *const *)first,
                         *b = *(fr_runtime_job *const *)second;
    return a->priority != b->priority ? a->priority > b->priority : a->id < b->id;
}

static fr_heap heap_of(fr_queue *queue)
{
    return (fr_heap){(void *)queue->at, sizeof *queue->at, precedes, NULL, NULL};
}

static void add_to_heap(fr_queue *queue, fr_runtime_job *job)
{
    fr_heap_rise(heap_of(queue), FR_PEEK(queue->count), (const void *)&job);
}

static fr_runtime_job *take_from_heap(fr_queue *queue)
{
    fr_runtime_job *first = queue->at[0];
    fr_heap_remove_first(heap_of(queue), FR_PEEK(queue->count) - 1);
    return first;
}

/* The worker that last wrote the largest of its data. Others are dealt out in turn. */
static int choose_home(fr_worker *worker, const fr_runtime_job *job)
{
    int home = -1, count = worker->runtime->worker_count;
    size_t largest = 0;
    for (const fr_data_claim *claim = job->claims; claim < job->claims + job->claim_count;
         claim++) {
        int writer = FR_PEEK(claim->data->home);
        if (writer >= 0 && writer < count && claim->data->block.size >= largest) {
            home = writer;
            largest = claim->data->block.size + 1;
        }
    }
    return home >= 0 ? home : (int)(worker->dealt++ % (unsigned)count);
}

static const fr_policy policies[] = {
    {"stealing", FR_ORDER_STEALING, false, NULL, add_last, take_newest, take_oldest},
    {"fifo", FR_ORDER_FIFO, true, NULL, add_last, take_oldest, NULL},
    {"lifo", FR_ORDER_LIFO, true, NULL, add_last, take_newest, NULL},
    {"priority", FR_ORDER_PRIORITY, true, NULL, add_to_heap, take_from_heap, NULL},
    {"locality", FR_ORDER_LOCALITY, false, choose_home, add_last, take_oldest, NULL},
};

const fr_policy *fr_policy_at(size_t index)
{
    return index < FR_COUNT(policies) ? &policies[index] : NULL;
}

static void grow(fr_queue *queue)
{
    size_t size = queue->size ? 2 * queue->size : 256;
    fr_runtime_job **at = fr_alloc_lines(size * sizeof *at);
    for (size_t i = 0; i < queue->size; i++)
        at[i] = *nth(queue, i);
    free(queue->at);
    queue->at = at;
    queue->size = size;
    queue->oldest = 0;
}

static inline void push(fr_queue *queue, fr_runtime_job *job,
                        void (*add)(fr_queue *, fr_runtime_job *))
{
    fr_take_lock(&queue->lock);
    if (FR_PEEK(queue->count) == queue->size)
        grow(queue);
    add(queue, job);
    FR_POKE(queue->count, FR_PEEK(queue->count) + 1);
    fr_unlock(&queue->lock);
}

static inline fr_runtime_job *pop(fr_queue *queue, fr_runtime_job *(*take)(fr_queue *))
{
    if (!FR_PEEK(queue->count))
        return NULL;
    fr_take_lock(&queue->lock);
    fr_runtime_job *job = FR_PEEK(queue->count) ? take(queue) : NULL;
    FR_POKE(queue->count, FR_PEEK(queue->count) - (job != NULL));
    fr_unlock(&queue->lock);
    return job;
}

void fr_queue_push(fr_worker *worker, fr_runtime_job *job)
{
    const fr_policy *policy = worker->runtime->policy;
    int index = policy->choose                                   ? policy->choose(worker, job)
                : policy->is_central || fr_drives_device(worker) ? 0
                                                                 : worker->index;
    push(&worker->runtime->queues[index], job, policy->add);
}

void fr_queue_push_for_device(forerun_runtime *runtime, fr_runtime_job *job)
{
    push(&runtime->queues[runtime->worker_count], job, add_last);
}

fr_runtime_job *fr_queue_pop(fr_worker *worker)
{
    const forerun_runtime *runtime = worker->runtime;
    if (fr_drives_device(worker))
        return pop(&runtime->queues[worker->index], take_oldest);
    return pop(&runtime->queues[runtime->policy->is_central ? 0 : worker->index],
               runtime->policy->take);
}

fr_runtime_job *fr_queue_steal(fr_worker *worker)
{
    const forerun_runtime *runtime = worker->runtime;
    unsigned count = (unsigned)runtime->worker_count,
             first = (unsigned)(fr_random_word(&worker->random) >> 48);
    for (unsigned i = 0; i < count; i++) {
        fr_runtime_job *job = pop(&runtime->queues[(first + i) % count], runtime->policy->steal);
        if (job)
            return job;
    }
    return NULL;
}

fr_runtime_job *fr_queue_surrender(forerun_runtime *runtime, size_t limit)
{
    fr_runtime_job *list = NULL;
    bool from_oldest = runtime->policy->take == take_newest;
    for (fr_queue *queue = runtime->queues; queue < runtime->queues + runtime->worker_count;
         queue++) {
        fr_take_lock(&queue->lock);
        for (size_t wanted = FR_PEEK(queue->count) / 2; wanted && limit; wanted--, limit--) {
            const fr_runtime_job *next = *nth(queue, from_oldest ? 0 : FR_PEEK(queue->count) - 1);
            if (!next->is_movable || next->has_remote)
                break;
            fr_runtime_job *job = from_oldest ? take_oldest(queue) : take_newest(queue);
            FR_POKE(queue->count, FR_PEEK(queue->count) - 1);
            job->next = list;
            list = job;
        }
        fr_unlock(&queue->lock);
    }
    return list;
}

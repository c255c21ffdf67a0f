/* Memory for tasks. Each worker has a cache, and they trade whole batches through one pool, since
 * one worker often creates what the others delete. */
#ifndef FR_TASKS_POOL_H
#define FR_TASKS_POOL_H

#include "base/memory.h"
#include "tasks/runtime/lock.h"

/* Classes go up by a cache line to 1 KiB, and then double. */
enum { FR_LINE = 64, FR_FINE_CLASSES = 16, FR_POOL_CLASSES = 30, FR_POOL_BATCH = 32 };

typedef struct {
    fr_lock lock;
    FR_VEC(void *) spare[FR_POOL_CLASSES], slabs;
} fr_task_pool;

typedef struct {
    uint32_t count;
    void *at[2 * FR_POOL_BATCH];
} fr_shelf;

void fr_pool_refill(fr_task_pool *pool, fr_shelf *shelf, unsigned class);
void fr_pool_spill(fr_task_pool *pool, fr_shelf *shelf, unsigned class);
/* Also frees what was never given back. */
void fr_pool_clear(fr_task_pool *pool);
/* Aligned to a cache line, not zeroed, and never NULL. Release with free(). */
void *fr_alloc_lines(size_t size) __attribute__((returns_nonnull));

static inline unsigned fr_pool_class(size_t size)
{
    size_t lines = (size - 1) / FR_LINE;
    return lines < FR_FINE_CLASSES ? (unsigned)lines
                                   : FR_FINE_CLASSES + 59 - (unsigned)__builtin_clzll(lines);
}

static inline void *fr_pool_take(fr_task_pool *pool, fr_shelf *shelves, unsigned class)
{
    fr_shelf *shelf = &shelves[class];
    if (!shelf->count)
        fr_pool_refill(pool, shelf, class);
    /* The next one was last touched by another core. */
    for (size_t line = 0; shelf->count > 1 && line <= class && line < 6; line++)
        __builtin_prefetch((char *)shelf->at[shelf->count - 2] + line * FR_LINE, 1);
    return shelf->at[--shelf->count];
}

static inline void fr_pool_give(fr_task_pool *pool, fr_shelf *shelves, unsigned class, void *item)
{
    fr_shelf *shelf = &shelves[class];
    if (shelf->count == FR_COUNT(shelf->at))
        fr_pool_spill(pool, shelf, class);
    shelf->at[shelf->count++] = item;
}

#endif

/* Memory for tasks. Each worker has a cache, and they trade whole batches through one pool, since
 * one worker often creates what the others delete. */
#ifndef FR_TASKS_RUNTIME_POOL_H
#define FR_TASKS_RUNTIME_POOL_H

#include "base/memory.h"
#include "tasks/runtime/lock.h"

/* Classes go up by a cache line to 1 KiB, and then double. */
enum { FR_LINE = 64, FR_FINE_CLASSES = 16, FR_POOL_CLASSES = 30, FR_POOL_BATCH = 32 };

/* Creating a task writes to about this many of its cache lines. */
#define FR_PREFETCHED_LINES 6

typedef struct {
    fr_lock lock;
    FR_VEC(void *) spare[FR_POOL_CLASSES], slabs;
} fr_task_pool;

typedef struct {
    uint32_t count;
    void *at[2 * FR_POOL_BATCH];
} fr_free_list;

void fr_pool_refill(fr_task_pool *pool, fr_free_list *free_list, unsigned class);
void fr_pool_spill(fr_task_pool *pool, fr_free_list *free_list, unsigned class);
/* Also frees what was never given back. */
void fr_pool_clear(fr_task_pool *pool);
/* Aligned to a cache line, not zeroed, and never NULL. Release with free(). */
void *fr_alloc_lines(size_t size) __attribute__((returns_nonnull));
/* The same, zeroed. */
#define FR_NEW_LINES(type, count) \
    ((type *)memset(fr_alloc_lines((count) * sizeof(type)), 0, (count) * sizeof(type)))

static inline unsigned fr_pool_class(size_t size)
{
    size_t lines = (size - 1) / FR_LINE;
    return lines < FR_FINE_CLASSES ? (unsigned)lines
                                   : FR_FINE_CLASSES + 59 - (unsigned)__builtin_clzll(lines);
}

static inline void *fr_pool_take(fr_task_pool *pool, fr_free_list *free_lists, unsigned class)
{
    fr_free_list *free_list = &free_lists[class];
    if (!free_list->count)
        fr_pool_refill(pool, free_list, class);
    /* The next one was last touched by another core. */
    for (size_t line = 0; free_list->count > 1 && line <= class && line < FR_PREFETCHED_LINES;
         line++)
        __builtin_prefetch((char *)free_list->at[free_list->count - 2] + line * FR_LINE, 1);
    return free_list->at[--free_list->count];
}

static inline void fr_pool_give(fr_task_pool *pool, fr_free_list *free_lists, unsigned class,
                                void *item)
{
    fr_free_list *free_list = &free_lists[class];
    if (free_list->count == FR_COUNT(free_list->at))
        fr_pool_spill(pool, free_list, class);
    free_list->at[free_list->count++] = item;
}

#endif

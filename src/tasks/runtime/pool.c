#include "tasks/runtime/pool.h"

#include <string.h>

enum { SLAB_BYTES = 1 << 16 };

void *fr_alloc_lines(size_t size)
{
    void *memory;
    if (posix_memalign(&memory, FR_LINE, size ? size : 1) != 0)
        fr_out_of_memory();
    return memory;
}

void fr_pool_refill(fr_task_pool *pool, fr_free_list *free_list, unsigned class)
{
    fr_take_lock(&pool->lock);
    if (!pool->spare[class].count) {
        size_t size = class < FR_FINE_CLASSES
                          ? ((size_t) class + 1) * FR_LINE
                          : (size_t)2 * FR_FINE_CLASSES * FR_LINE << (class - FR_FINE_CLASSES),
               count = size < SLAB_BYTES ? SLAB_BYTES / size : 1;
        char *slab = fr_alloc_lines(count * size);
        FR_PUSH(pool->slabs, slab);
        while (count--)
            FR_PUSH(pool->spare[class], slab + count * size);
    }
    free_list->count = (uint32_t)fr_min((int64_t)pool->spare[class].count, FR_POOL_BATCH);
    pool->spare[class].count -= free_list->count;
    memcpy(free_list->at, pool->spare[class].at + pool->spare[class].count,
           free_list->count * sizeof(void *));
    fr_unlock(&pool->lock);
}

void fr_pool_spill(fr_task_pool *pool, fr_free_list *free_list, unsigned class)
{
    fr_take_lock(&pool->lock);
    while (free_list->count > FR_POOL_BATCH)
        FR_PUSH(pool->spare[class], free_list->at[--free_list->count]);
    fr_unlock(&pool->lock);
}

void fr_pool_clear(fr_task_pool *pool)
{
    for (size_t i = 0; i < pool->slabs.count; i++)
        free(pool->slabs.at[i]);
    free(pool->slabs.at);
    for (size_t class = 0; class < FR_POOL_CLASSES; class ++)
        free(pool->spare[class].at);
}

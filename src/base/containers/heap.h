/* A binary heap in an array that the caller owns and counts. Its first item precedes all others.
 * The functions are inlined, so that the compiler can inline the order too. */
#ifndef FR_BASE_CONTAINERS_HEAP_H
#define FR_BASE_CONTAINERS_HEAP_H

#include <string.h>

#include "base/common.h"

#define FR_HEAP_INLINE static inline __attribute__((always_inline))

typedef struct {
    void *items;
    size_t item_bytes;
    bool (*precedes)(const void *a, const void *b, const void *context);
    const void *context;
    /* If it is not NULL, it is told each item's new position. */
    void (*moved)(const void *item, size_t at, const void *context);
} fr_heap;

FR_HEAP_INLINE void *fr_heap_at(fr_heap heap, size_t at)
{
    return (char *)heap.items + at * heap.item_bytes;
}

FR_HEAP_INLINE void fr_heap_store(fr_heap heap, size_t at, const void *item)
{
    memmove(fr_heap_at(heap, at), item, heap.item_bytes);
    if (heap.moved)
        heap.moved(item, at, heap.context);
}

/* Stores the item at position `at` or above, and returns where. To add one, give the position after
 * the last. The item must lie outside the heap. */
FR_HEAP_INLINE size_t fr_heap_rise(fr_heap heap, size_t at, const void *item)
{
    for (; at && heap.precedes(item, fr_heap_at(heap, (at - 1) / 2), heap.context);
         at = (at - 1) / 2)
        fr_heap_store(heap, at, fr_heap_at(heap, (at - 1) / 2));
    fr_heap_store(heap, at, item);
    return at;
}

/* Stores the item at position `at` or below, among `count` items. It must lie outside these. */
FR_HEAP_INLINE void fr_heap_sink(fr_heap heap, size_t count, size_t at, const void *item)
{
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count &&
                 heap.precedes(fr_heap_at(heap, child + 1), fr_heap_at(heap, child), heap.context);
        if (!heap.precedes(fr_heap_at(heap, child), item, heap.context))
            break;
        fr_heap_store(heap, at, fr_heap_at(heap, child));
    }
    fr_heap_store(heap, at, item);
}

/* Removes the first item, after which `remaining` are left. */
FR_HEAP_INLINE void fr_heap_remove_first(fr_heap heap, size_t remaining)
{
    fr_heap_sink(heap, remaining, 0, fr_heap_at(heap, remaining));
}

#endif

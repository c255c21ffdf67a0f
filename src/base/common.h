/* Small helpers that every layer may use. Needs no library, so the recorder includes it too. */
#ifndef FR_BASE_COMMON_H
#define FR_BASE_COMMON_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define FR_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define FR_PRINTF(text, first) __attribute__((format(printf, text, first)))

/* The absent 32-bit index. */
#define FR_NONE UINT32_MAX

#define FR_US INT64_C(1000)
#define FR_MS INT64_C(1000000)
#define FR_SECOND INT64_C(1000000000)

static inline int64_t fr_min(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t fr_max(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static inline int64_t fr_clamp(int64_t value, int64_t low, int64_t high)
{
    return fr_max(low, fr_min(value, high));
}

/* Starts to load what a walk along an array will need a little later. Any address is safe. */
static inline void fr_fetch_ahead(const void *item)
{
    __builtin_prefetch((const void *)((uintptr_t)item + 256));
}

/* A binary search: the first `i` from `first` up to `end` for which the condition holds, or `end`.
 * The condition must hold for all later ones too. */
#define FR_FIRST_WHERE(i, first, end, ...) \
    __extension__({ \
        size_t low_ = (first), high_ = (end); \
        while (low_ < high_) { \
            size_t i = low_ + (high_ - low_) / 2; \
            if (__VA_ARGS__) \
                high_ = i; \
            else \
                low_ = i + 1; \
        } \
        low_; \
    })

/* -1, 0 or 1, for qsort. */
#define FR_ORDER(a, b) (((a) > (b)) - ((a) < (b)))

/* Defines a function for qsort that orders structs by their fields, the first one first:
 *
 *     FR_ORDERING(by_time, row, FR_DOWN(ns), FR_UP(name)) */
#define FR_UP(field) FR_ORDER(x->field, y->field)
#define FR_DOWN(field) FR_ORDER(y->field, x->field)
#define FR_ORDERING(name, type, ...) \
    static int name(const void *a, const void *b) \
    { \
        const type *x = a, *y = b; \
        const int orders[] = {__VA_ARGS__}; \
        size_t i = 0; \
        while (!orders[i] && i + 1 < FR_COUNT(orders)) \
            i++; \
        return orders[i]; \
    }

#endif

/* The clocks that recorder and collector share. Needs no library. */
#ifndef FR_BASE_SYSTEM_CLOCK_H
#define FR_BASE_SYSTEM_CLOCK_H

#include <time.h>

#include "base/common.h"

static inline int64_t fr_clock_ns(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return now.tv_sec * FR_SECOND + now.tv_nsec;
}

/* The time base of a host's events. NTP does not steer it, so it is linear in the cycle counter. */
static inline int64_t fr_now_ns(void)
{
    return fr_clock_ns(CLOCK_MONOTONIC_RAW);
}

/* The cheapest time stamp: the cycle counter if `use_counter`, else nanoseconds. */
static inline int64_t fr_ticks(bool use_counter)
{
#ifdef __x86_64__
    if (use_counter)
        return (int64_t)__builtin_ia32_rdtsc();
#endif
    (void)use_counter;
    return fr_now_ns();
}

#endif

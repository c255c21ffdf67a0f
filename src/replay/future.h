/* Times that are not known yet, and the simulated threads that wait for them. */
#ifndef FR_REPLAY_FUTURE_H
#define FR_REPLAY_FUTURE_H

#include <string.h>

#include "base/memory.h"

/* A time, if it is not negative. Until the time is known, a future holds the complement of a number
 * of its owner's choice, up to 2^62. Threads that wait are chained in front of that. */
typedef int64_t fr_future;
enum { FR_UNKNOWN = ~0 };

typedef struct {
    fr_future *chain; /* for each thread: who else waits for the same */
    fr_ids runnable;
} fr_waiters;

static inline fr_future *fr_futures_new(size_t count)
{
    return memset(FR_NEW(fr_future, count), 0xff, count * sizeof(fr_future));
}

static inline fr_future fr_waiter_link(uint32_t thread)
{
    return INT64_MIN + thread;
}

static inline bool fr_has_waiter(fr_future future)
{
    return future <= fr_waiter_link(UINT32_MAX);
}

/* The number that was left in a future that is still unknown. */
static inline int64_t fr_future_note(const fr_waiters *waiters, fr_future future)
{
    while (fr_has_waiter(future))
        future = waiters->chain[(uint32_t)future];
    return ~future;
}

static inline void fr_resolve(fr_waiters *waiters, fr_future *future, int64_t ns)
{
    for (fr_future link = *future; fr_has_waiter(link); link = waiters->chain[(uint32_t)link])
        FR_PUSH(waiters->runnable, (uint32_t)link);
    *future = ns;
}

static inline void fr_wait(fr_waiters *waiters, fr_future *future, uint32_t thread)
{
    waiters->chain[thread] = *future;
    *future = fr_waiter_link(thread);
}

/* Makes a waiting thread runnable, although its future stays unknown. */
static inline void fr_stop_waiting(fr_waiters *waiters, fr_future *future, uint32_t thread)
{
    while (*future != fr_waiter_link(thread))
        future = &waiters->chain[(uint32_t)*future];
    *future = waiters->chain[thread];
    FR_PUSH(waiters->runnable, thread);
}

#endif

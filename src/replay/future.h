/* Times that are not known yet, and the simulated threads that wait for them. */
#ifndef FR_REPLAY_FUTURE_H
#define FR_REPLAY_FUTURE_H

#include <string.h>

#include "base/memory.h"

/* A time, if it is not negative. Otherwise FR_UNKNOWN, or the head of a chain of waiters. */
typedef int64_t fr_future;
enum { FR_UNKNOWN = -1 };

typedef struct {
    fr_future *chain; /* for each thread: who else waits for the same */
    fr_ids runnable;
} fr_waiters;

static inline fr_future *fr_futures_new(size_t count)
{
    return memset(FR_NEW(fr_future, count), 0xff, count * sizeof(fr_future));
}

static inline void fr_resolve(fr_waiters *waiters, fr_future *future, int64_t ns)
{
    for (fr_future link = *future; link < FR_UNKNOWN; link = waiters->chain[-2 - link])
        FR_PUSH(waiters->runnable, (uint32_t)(-2 - link));
    *future = ns;
}

static inline void fr_wait(fr_waiters *waiters, fr_future *future, uint32_t thread)
{
    waiters->chain[thread] = *future;
    *future = -2 - (int64_t)thread;
}

/* Makes a waiting thread runnable, although its future stays unknown. */
static inline void fr_stop_waiting(fr_waiters *waiters, fr_future *future, uint32_t thread)
{
    while (*future != -2 - (int64_t)thread)
        future = &waiters->chain[-2 - *future];
    *future = waiters->chain[thread];
    FR_PUSH(waiters->runnable, thread);
}

#endif

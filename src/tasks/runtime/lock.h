/* A spin lock that gives up its core when it has waited a while. All zeros is unlocked. */
#ifndef FR_TASKS_RUNTIME_LOCK_H
#define FR_TASKS_RUNTIME_LOCK_H

#include <sched.h>
#include <stdatomic.h>

#include "base/common.h"

typedef _Atomic bool fr_lock;

#define FR_PEEK(variable) atomic_load_explicit(&(variable), memory_order_relaxed)
#define FR_POKE(variable, value) atomic_store_explicit(&(variable), value, memory_order_relaxed)
#define FR_ACQUIRE(variable) atomic_load_explicit(&(variable), memory_order_acquire)
#define FR_RELEASE(variable, value) atomic_store_explicit(&(variable), value, memory_order_release)
/* For a counter that one thread writes. */
#define FR_BUMP(variable) FR_RELEASE(variable, FR_PEEK(variable) + 1)

enum { FR_SPINS = 64 };

/* One turn of a waiting loop. `turns` starts at 0. */
static inline void fr_relax(unsigned *turns)
{
    if (*turns >= FR_SPINS) {
        sched_yield();
        return;
    }
    ++*turns;
#ifdef __x86_64__
    __builtin_ia32_pause();
#endif
}

static inline bool fr_try_lock(fr_lock *lock)
{
    return !FR_PEEK(*lock) && !atomic_exchange_explicit(lock, true, memory_order_acquire);
}

static inline void fr_take_lock(fr_lock *lock)
{
    for (unsigned turns = 0; atomic_exchange_explicit(lock, true, memory_order_acquire);)
        while (FR_PEEK(*lock))
            fr_relax(&turns);
}

static inline void fr_unlock(fr_lock *lock)
{
    FR_RELEASE(*lock, false);
}

#endif

/* POSIX and C11 threads, and semaphores. A lock is tried first, and only a wait for it is recorded.
 */
#include <errno.h>
#include <pthread.h>
#include <threads.h>

#include "record/preload/modules.h"
#include "record/preload/process.h"
#include "record/preload/threads/sync.h"

enum { FIRST_CALLEE = 1 << 26, LAUNCHES = 1 << 12, MUTEX_IS_ROBUST = 16 };

/* X(name, handler, the function that it tries first) */
#define POSIX_FUNCTIONS(X) \
    X(pthread_create, create, NULL) \
    X(pthread_join, join, NULL) \
    X(pthread_barrier_wait, meet, NULL) \
    X(pthread_mutex_lock, lock_mutex, pthread_mutex_trylock) \
    X(pthread_rwlock_rdlock, lock, pthread_rwlock_tryrdlock) \
    X(pthread_rwlock_wrlock, lock, pthread_rwlock_trywrlock) \
    X(pthread_spin_lock, lock, pthread_spin_trylock) \
    X(pthread_mutex_unlock, unlock, NULL) \
    X(pthread_rwlock_unlock, unlock, NULL) \
    X(pthread_spin_unlock, unlock, NULL) \
    X(pthread_cond_wait, wait_for_condition, NULL) \
    X(pthread_cond_timedwait, wait_for_condition, NULL) \
    X(pthread_cond_clockwait, wait_for_condition, NULL) \
    X(pthread_cond_signal, wake, NULL) \
    X(pthread_cond_broadcast, wake, NULL) \
    X(sem_wait, wait_for_condition, NULL) \
    X(sem_post, wake, NULL) \
    X(sem_timedwait, wait_for_condition, NULL) \
    X(sem_clockwait, wait_for_condition, NULL) \
    X(pthread_mutex_timedlock, lock_mutex, pthread_mutex_trylock) \
    X(pthread_mutex_clocklock, lock_mutex, pthread_mutex_trylock) \
    X(pthread_rwlock_timedrdlock, lock, pthread_rwlock_tryrdlock) \
    X(pthread_rwlock_clockrdlock, lock, pthread_rwlock_tryrdlock) \
    X(pthread_rwlock_timedwrlock, lock, pthread_rwlock_trywrlock) \
    X(pthread_rwlock_clockwrlock, lock, pthread_rwlock_trywrlock)

/* Portable libraries bring their own, with other types and results. */
#define C11_FUNCTIONS(X) \
    X(thrd_create, create, NULL) \
    X(thrd_join, join, NULL) \
    X(mtx_lock, lock_c11, mtx_trylock) \
    X(mtx_timedlock, lock_c11, mtx_trylock) \
    X(mtx_unlock, unlock, NULL) \
    X(cnd_wait, wait_for_condition, NULL) \
    X(cnd_timedwait, wait_for_condition, NULL) \
    X(cnd_signal, wake, NULL) \
    X(cnd_broadcast, wake, NULL)

typedef int function(fr_word, fr_word, fr_word, fr_word);

typedef struct {
    fr_entry *entry;
    fr_code *try;
} row;

#define DECLARE(name, ...) extern fr_entry fr_entry_##name;
POSIX_FUNCTIONS(DECLARE)
C11_FUNCTIONS(DECLARE)
#define NUMBER(name, ...) ROW_##name,
enum { POSIX_FUNCTIONS(NUMBER) C11_FUNCTIONS(NUMBER) ROWS };
#define ROW(name, handler, try) {&fr_entry_##name, (fr_code *)(try)},
static const row rows[ROWS] = {POSIX_FUNCTIONS(ROW) C11_FUNCTIONS(ROW)};

typedef struct {
    const row *row;
    fr_word arguments[4];
    uintptr_t caller, anchor;
} sync_call;

static inline int forward(const sync_call *call)
{
    return ((function *)atomic_load_explicit(&call->row->entry->real, memory_order_relaxed))(
        call->arguments[0], call->arguments[1], call->arguments[2], call->arguments[3]);
}

/* The thread, with the call begun; or NULL if the call is not the program's. */
static fr_thread *begin(const sync_call *call, fr_thread *thread, fr_class class)
{
    if (!thread || thread->runtime.state.open || fr_call_is_nested(thread, call->anchor) ||
        fr_is_runtime_code(call->caller))
        return NULL;
    fr_call_open(
        thread,
        (fr_callee){call->row->entry->name, FIRST_CALLEE + (uint32_t)(call->row - rows), class},
        call->caller, call->anchor);
    fr_call_begin(thread);
    return thread;
}

/* Runs a call that has been begun, if it has. An await counts only if the call succeeds. */
static int record(const sync_call *call, fr_thread *thread, fr_op_kind kind, fr_sync what,
                  uint64_t key)
{
    int result = forward(call);
    if (!thread || thread != fr_self)
        return result;
    fr_call_end(thread);
    if (result == 0 || kind != FR_OP_AWAIT)
        fr_sync_put(thread, kind, what, key, 0);
    fr_call_close(thread);
    return result;
}

/* What a new thread is to do. Taken from a table, since free() would give the thread an arena. */
typedef struct {
    _Atomic bool taken;
    enum {
        RECORDED,
        FOREIGN,
        OPENMP
    } kind; /* an OpenMP thread is recorded from its first region */
    size_t stack_bytes;
    void *(*start)(void *);
    void *argument;
} launch;

static launch *claim_launch(void)
{
    static launch launches[LAUNCHES];
    static _Atomic uint32_t next;
    for (int attempt = 0; attempt < LAUNCHES; attempt++) {
        launch *entry = &launches[next++ % LAUNCHES];
        if (!atomic_exchange(&entry->taken, true))
            return entry;
    }
    return NULL;
}

static void *start_thread(void *argument)
{
    launch *entry = argument;
    void *(*start)(void *) = entry->start, *start_argument = entry->argument;
    fr_thread_note_stack(entry->stack_bytes);
    if (entry->kind == FOREIGN)
        fr_thread_set_foreign();
    fr_thread *thread = entry->kind == RECORDED ? fr_thread_attach_quietly() : NULL;
    if (thread) {
        thread->runtime.start = (uintptr_t)start + 1;
        fr_runtime_mark(thread, FR_THREAD_START, thread->runtime.start,
                        fr_sync_slot(FR_OP_AWAIT, FR_SYNC_THREAD, (uintptr_t)entry, 0));
    }
    entry->taken = false;
    return start(start_argument);
}

static size_t stack_bytes_of(const pthread_attr_t *given)
{
    pthread_attr_t usual;
    size_t bytes = 0;
    if (given || pthread_attr_init(&usual) == 0)
        pthread_attr_getstacksize(given ? given : &usual, &bytes);
    return bytes;
}

static int create(sync_call *call)
{
    fr_library_kind kind = fr_code_kind(call->caller);
    fr_thread *self = fr_is_runtime_kind(kind) ? fr_self : fr_sync_thread();
    launch *entry = self ? claim_launch() : NULL;
    if (!entry)
        return forward(call);
    bool is_openmp = kind == FR_LIBRARY_OPENMP || self->runtime.state.open,
         is_c11 = call->row == &rows[ROW_thrd_create];
    fr_thread *thread = begin(call, self, FR_CLASS_THREAD);
    bool is_callback = !thread && !is_openmp && fr_call_is_nested(self, call->anchor) &&
                       fr_call_is_from_program(self, "pthread_create", call->caller, call->anchor);
    entry->kind = is_openmp ? OPENMP : thread || is_callback ? RECORDED : FOREIGN;
    entry->stack_bytes = stack_bytes_of(is_c11 ? NULL : (const pthread_attr_t *)call->arguments[1]);
    fr_word *start = &call->arguments[is_c11 ? 1 : 2];
    entry->start = (void *(*)(void *))start[0];
    entry->argument = (void *)start[1];
    start[0] = (fr_word)start_thread;
    start[1] = (fr_word)entry;
    int result = record(call, thread, FR_OP_SIGNAL, FR_SYNC_THREAD, (uintptr_t)entry);
    if (result != 0)
        entry->taken = false;
    fr_timer_reclaim();
    return result;
}

static int join(sync_call *call)
{
    return record(call, begin(call, fr_self, FR_CLASS_THREAD), FR_OP_AWAIT, FR_SYNC_EXIT,
                  call->arguments[0]);
}

static int meet(sync_call *call)
{
    return record(call, begin(call, fr_self, FR_CLASS_TEAM), FR_OP_GATHER, FR_SYNC_THREAD,
                  call->arguments[0]);
}

/* Whoever could end the wait learns from the hint that this is worth a record. */
static int record_wait(sync_call *call, fr_class class, fr_sync what)
{
    fr_thread *thread = begin(call, fr_self, class);
    fr_lock_hint *hint = fr_hint_for(call->arguments[0]);
    if (thread)
        hint->waiters++;
    int result = record(call, thread, FR_OP_AWAIT, what, call->arguments[0]);
    if (thread)
        hint->waiters--;
    return result;
}

static inline int record_release(sync_call *call, fr_class class, fr_sync what)
{
    if (!atomic_load_explicit(&fr_hint_for(call->arguments[0])->waiters, memory_order_relaxed))
        return forward(call);
    return record(call, begin(call, fr_self, class), FR_OP_SIGNAL, what, call->arguments[0]);
}

static inline int try_first(sync_call *call, int busy)
{
    /* MPI locks on every call. To a sanitizer, a try means something else than a lock does. */
    if (!fr_self || fr_call_is_nested(fr_self, call->anchor) || !call->row->entry->is_libc)
        return forward(call);
    int result = ((function *)call->row->try)(call->arguments[0], 0, 0, 0);
    return result == busy ? record_wait(call, FR_CLASS_LOCK, FR_SYNC_LOCK) : result;
}

static inline int lock(sync_call *call)
{
    return try_first(call, EBUSY);
}

static inline int lock_c11(sync_call *call)
{
    return try_first(call, thrd_busy);
}

/* A robust mutex is only looked at: glibc leaves it locked if a try finds it unrecoverable. So is
 * one that a sanitizer watches. */
static inline int lock_mutex(sync_call *call)
{
    const volatile pthread_mutex_t *mutex = (pthread_mutex_t *)call->arguments[0];
    return call->row->entry->is_libc && !(mutex->__data.__kind & MUTEX_IS_ROBUST) ? lock(call)
           : mutex->__data.__lock ? record_wait(call, FR_CLASS_LOCK, FR_SYNC_LOCK)
                                  : forward(call);
}

static inline int unlock(sync_call *call)
{
    return record_release(call, FR_CLASS_LOCK, FR_SYNC_LOCK);
}

static int wait_for_condition(sync_call *call)
{
    return record_wait(call, FR_CLASS_THREAD, FR_SYNC_CONDITION);
}

static int wake(sync_call *call)
{
    return record_release(call, FR_CLASS_THREAD, FR_SYNC_CONDITION);
}

#define WRAPPER(name, handler, is_c11) \
    static int wrap_##name(fr_word a, fr_word b, fr_word c, fr_word d) \
    { \
        fr_process_check_fork(); \
        return handler(&(sync_call){&rows[ROW_##name], \
                                    {a, b, c, d}, \
                                    (uintptr_t)__builtin_return_address(0), \
                                    (uintptr_t)__builtin_dwarf_cfa()}); \
    } \
    FR_WRAP(name, wrap_##name, .only_libc = (is_c11))
#define POSIX_WRAPPER(name, handler, try) WRAPPER(name, handler, false)
#define C11_WRAPPER(name, handler, try) WRAPPER(name, handler, true)
POSIX_FUNCTIONS(POSIX_WRAPPER)
C11_FUNCTIONS(C11_WRAPPER)

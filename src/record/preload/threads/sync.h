/* Records what threads and devices wait for, as signals and awaits that the analysis pairs up.
 *
 * An OpenMP runtime calls the program's code as much as the other way round. So a recorded call is
 * here any stretch that a thread spends in the runtime, from fr_runtime_enter to fr_runtime_leave.
 */
#ifndef FR_RECORD_PRELOAD_THREADS_SYNC_H
#define FR_RECORD_PRELOAD_THREADS_SYNC_H
#include "record/preload/call.h"

static inline fr_slot fr_sync_slot(fr_op_kind kind, fr_sync what, uint64_t key, uint64_t extra)
{
    return (fr_slot){.type = FR_SLOT_SYNC,
                     .detail = (uint8_t)what,
                     .id = kind,
                     .op = {.scope = key, .bytes = extra}};
}

/* For a call that is recorded with call.h, between its end and its close. */
static inline void fr_sync_put(fr_thread *thread, fr_op_kind kind, fr_sync what, uint64_t key,
                               uint64_t extra)
{
    *fr_ring_slot(thread) = fr_sync_slot(kind, what, key, extra);
}

typedef enum {
    FR_OMP_PARALLEL,
    FR_OMP_PARALLEL_END,
    FR_OMP_BARRIER,
    FR_OMP_TASK,
    FR_OMP_TASKWAIT,
    FR_OMP_TASKGROUP,
    FR_OMP_CRITICAL,
    FR_OMP_ATOMIC,
    FR_OMP_ORDERED,
    FR_OMP_LOCK,
    FR_OMP_RELEASE,
    FR_THREAD_START,
    FR_THREAD_EXIT,
    FR_CONSTRUCTS
} fr_construct;

/* The calling thread, attached now if its process is to be recorded; or NULL. */
fr_thread *fr_sync_thread(void);

/* `address` is like a return address: it follows the code that the site is put down to. */
void fr_runtime_enter(fr_thread *thread, fr_construct construct, uintptr_t address);

/* Adds an operation to the open stretch. */
static inline void fr_runtime_note(fr_thread *thread, fr_op_kind kind, fr_sync what, uint64_t key,
                                   uint64_t extra)
{
    if (thread->runtime.op_count < FR_COUNT(thread->runtime.ops))
        thread->runtime.ops[thread->runtime.op_count++] = fr_sync_slot(kind, what, key, extra);
}

/* Does nothing if no stretch is open. */
void fr_runtime_leave(fr_thread *thread);
/* The same, for a barrier that is over. */
void fr_runtime_pass(fr_thread *thread);
/* A stretch of no length with one operation. One that was open goes on afterwards. */
void fr_runtime_mark(fr_thread *thread, fr_construct construct, uintptr_t address,
                     fr_slot operation);

/* A team is known by a number that no other has at the same time. */
void fr_team_fork(fr_thread *thread, uint64_t team, uintptr_t address);
/* Before a thread's part of a region. */
void fr_team_begin(fr_thread *thread, uint64_t team, uintptr_t address);

uint64_t fr_task_new(fr_thread *thread);
/* These surround a task's code; the first returns what the second needs. */
fr_runtime_state fr_task_begin(fr_thread *thread, uint64_t task, uintptr_t address);
void fr_end_task(fr_thread *thread, const fr_runtime_state *before, bool done);

/* Locks are recorded only while they are contended, which a table of hints tells. */
typedef struct {
    _Alignas(64) _Atomic uint32_t waiters;
    _Atomic bool held, wanted;
} fr_lock_hint;

enum { FR_LOCK_HINTS = 1 << 10 };
extern fr_lock_hint fr_lock_hints[FR_LOCK_HINTS];

static inline fr_lock_hint *fr_hint_for(uint64_t lock)
{
    return &fr_lock_hints[lock * UINT64_C(0x9e3779b97f4a7c15) >> 54];
}

/* For the locks of an OpenMP runtime. Unless it `will_block`, the wait may never end. */
void fr_lock_wanted(fr_thread *thread, fr_construct construct, uint64_t lock, uintptr_t address,
                    bool will_block);
void fr_lock_taken(fr_thread *thread, fr_construct construct, uint64_t lock, uintptr_t address);
void fr_lock_released(fr_thread *thread, uint64_t lock, uintptr_t address);

#endif

#include "record/preload/threads/sync.h"

#include "record/preload/process.h"

enum { FIRST_CALLEE = 1 << 25, TASK_BITS = 40, SLOW_LOCK_US = 2 };

static const struct {
    const char *name;
    fr_class class;
} constructs[FR_CONSTRUCTS] = {
    {"omp parallel", FR_CLASS_TEAM},  {"omp end parallel", FR_CLASS_TEAM},
    {"omp barrier", FR_CLASS_TEAM},   {"omp task", FR_CLASS_TASK},
    {"omp taskwait", FR_CLASS_TASK},  {"omp end taskgroup", FR_CLASS_TASK},
    {"omp critical", FR_CLASS_LOCK},  {"omp atomic", FR_CLASS_LOCK},
    {"omp ordered", FR_CLASS_LOCK},   {"omp_set_lock", FR_CLASS_LOCK},
    {"omp release", FR_CLASS_LOCK},   {"thread start", FR_CLASS_THREAD},
    {"thread exit", FR_CLASS_THREAD},
};

fr_lock_hint fr_lock_hints[FR_LOCK_HINTS];

fr_thread *fr_sync_thread(void)
{
    return fr_self ? fr_self : fr_process_wants_files(false) ? fr_thread_attach_quietly() : NULL;
}

static inline bool is_barrier(fr_construct construct)
{
    return construct == FR_OMP_PARALLEL_END || construct == FR_OMP_BARRIER;
}

void fr_runtime_enter(fr_thread *thread, fr_construct construct, uintptr_t address)
{
    fr_runtime_leave(thread);
    fr_polls_close(thread);
    if (__builtin_expect(thread->dropping, 0))
        fr_ring_recover(thread);
    fr_ring_call *call = &thread->ring->call;
    const fr_callee callee = {constructs[construct].name, FIRST_CALLEE + construct,
                              constructs[construct].class};
    call->site = thread->runtime.site = fr_sites_find(thread, callee, address | !address, 0);
    call->awaits = is_barrier(construct) ? FR_AWAITS_TEAM : FR_AWAITS_UNKNOWN;
    call->scope = thread->runtime.state.team;
    fr_call_begin(thread);
    thread->runtime.begin = thread->begin;
    thread->runtime.state.open = true;
    thread->runtime.state.construct = (uint8_t)construct;
    thread->runtime.state.address = address;
}

static inline void finish(fr_thread *thread)
{
    for (uint32_t i = 0; i < thread->runtime.op_count; i++)
        *fr_ring_slot(thread) = thread->runtime.ops[i];
    thread->runtime.op_count = 0;
    thread->runtime.state.open = false;
    thread->site = thread->runtime.site;
    thread->begin = thread->runtime.begin;
    fr_call_close(thread);
}

void fr_runtime_leave(fr_thread *thread)
{
    if (!thread->runtime.state.open)
        return;
    fr_call_end(thread);
    finish(thread);
}

static inline void note_barrier(fr_thread *thread)
{
    if (thread->runtime.state.open && is_barrier(thread->runtime.state.construct))
        fr_runtime_note(thread, FR_OP_GATHER, FR_SYNC_TEAM, thread->runtime.state.team, 0);
}

void fr_runtime_pass(fr_thread *thread)
{
    note_barrier(thread);
    fr_runtime_leave(thread);
}

void fr_runtime_mark(fr_thread *thread, fr_construct construct, uintptr_t address,
                     fr_slot operation)
{
    fr_runtime_state before = thread->runtime.state;
    fr_runtime_enter(thread, construct, address);
    thread->runtime.ops[thread->runtime.op_count++] = operation;
    thread->end = thread->begin;
    finish(thread);
    if (before.open)
        fr_runtime_enter(thread, before.construct, before.address);
}

void fr_team_fork(fr_thread *thread, uint64_t team, uintptr_t address)
{
    fr_runtime_enter(thread, FR_OMP_PARALLEL, address);
    fr_runtime_note(thread, FR_OP_SIGNAL, FR_SYNC_TEAM, team, 0);
}

void fr_team_begin(fr_thread *thread, uint64_t team, uintptr_t address)
{
    bool forked = thread->runtime.state.open && thread->runtime.state.construct == FR_OMP_PARALLEL;
    note_barrier(thread);
    thread->runtime.state.team = team;
    if (!thread->runtime.state.open)
        fr_runtime_enter(thread, FR_OMP_PARALLEL, address);
    if (!forked)
        fr_runtime_note(thread, FR_OP_AWAIT, FR_SYNC_TEAM, team, 0);
    thread->runtime.state.task = fr_task_new(thread);
    fr_runtime_leave(thread);
}

uint64_t fr_task_new(fr_thread *thread)
{
    static _Atomic uint64_t threads;
    if (!thread->runtime.last_task)
        thread->runtime.last_task = ++threads << TASK_BITS;
    return ++thread->runtime.last_task;
}

fr_runtime_state fr_task_begin(fr_thread *thread, uint64_t task, uintptr_t address)
{
    fr_runtime_state before = thread->runtime.state;
    if (!before.open)
        fr_runtime_enter(thread, FR_OMP_TASK, address);
    fr_runtime_note(thread, FR_OP_AWAIT, FR_SYNC_TASK, task, 0);
    fr_runtime_leave(thread);
    thread->runtime.state.task = task;
    before.address = before.open ? before.address : address;
    return before;
}

void fr_end_task(fr_thread *thread, const fr_runtime_state *before, bool done)
{
    uint64_t task = thread->runtime.state.task;
    fr_runtime_enter(thread, before->open ? before->construct : FR_OMP_TASK, before->address);
    if (done)
        fr_runtime_note(thread, FR_OP_SIGNAL, FR_SYNC_TASK_DONE, task, 0);
    thread->runtime.state.task = before->task;
    if (!before->open)
        fr_runtime_leave(thread);
}

void fr_lock_wanted(fr_thread *thread, fr_construct construct, uint64_t lock, uintptr_t address,
                    bool will_block)
{
    fr_lock_hint *hint = fr_hint_for(lock);
    bool held = atomic_load_explicit(&hint->held, memory_order_relaxed);
    if (held)
        atomic_store_explicit(&hint->wanted, true, memory_order_relaxed);
    thread->runtime.lock_contended = held;
    if (held && will_block)
        fr_runtime_enter(thread, construct, address);
    else
        thread->runtime.lock_begin = fr_ticks(thread->uses_counter);
}

void fr_lock_taken(fr_thread *thread, fr_construct construct, uint64_t lock, uintptr_t address)
{
    fr_lock_hint *hint = fr_hint_for(lock);
    atomic_store_explicit(&hint->held, true, memory_order_relaxed);
    if (!thread->runtime.state.open) {
        if (!thread->runtime.lock_contended &&
            fr_ticks(thread->uses_counter) - thread->runtime.lock_begin <
                SLOW_LOCK_US * thread->ticks_per_us)
            return;
        /* Any off-CPU interval that is due to be noticed fell into the wait. */
        int64_t due = thread->checked.due;
        thread->checked.due = INT64_MAX;
        fr_runtime_enter(thread, construct, address);
        thread->checked.due = due;
        thread->runtime.begin = thread->runtime.lock_begin;
    }
    /* Others may still wait. */
    atomic_store_explicit(&hint->wanted, true, memory_order_relaxed);
    fr_runtime_note(thread, FR_OP_AWAIT, FR_SYNC_LOCK, lock, 0);
    fr_runtime_leave(thread);
}

void fr_lock_released(fr_thread *thread, uint64_t lock, uintptr_t address)
{
    fr_lock_hint *hint = fr_hint_for(lock);
    atomic_store_explicit(&hint->held, false, memory_order_relaxed);
    if (!atomic_load_explicit(&hint->wanted, memory_order_relaxed))
        return;
    atomic_store_explicit(&hint->wanted, false, memory_order_relaxed);
    fr_runtime_mark(thread, FR_OMP_RELEASE, address,
                    fr_sync_slot(FR_OP_SIGNAL, FR_SYNC_LOCK, lock, 0));
}

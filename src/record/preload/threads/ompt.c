/* OpenMP through its tool interface, as LLVM's and Intel's runtimes have it. */
#include <stdlib.h>

#include <dlfcn.h>

#include "record/preload/connection.h"
#include "record/preload/loader/dynamic.h"
#include "record/preload/threads/ompt_abi.h"
#include "record/preload/threads/sync.h"

static fr_thread *team_member(void)
{
    return fr_self && fr_self->runtime.state.team ? fr_self : NULL;
}

/* NULL past the depth that is followed. */
static fr_runtime_frame *push(fr_thread *thread)
{
    return thread->runtime.depth++ < FR_RUNTIME_FRAMES ? &thread->frames[thread->runtime.depth - 1]
                                                       : NULL;
}

static fr_runtime_frame *top(fr_thread *thread)
{
    return thread->runtime.depth && thread->runtime.depth <= FR_RUNTIME_FRAMES
               ? &thread->frames[thread->runtime.depth - 1]
               : NULL;
}

/* A team is known by its first thread's frame, from which the others read the region's address. */
static void on_parallel_begin(const uint64_t *task, const void *frame, uint64_t *parallel,
                              unsigned wanted, int flags, uintptr_t address)
{
    (void)task, (void)frame, (void)flags;
    fr_thread *thread = wanted > 1 ? fr_sync_thread() : fr_self;
    fr_runtime_frame *own = thread ? push(thread) : NULL;
    *parallel = own && wanted > 1 && !thread->anchor ? (uintptr_t)own : 0;
    if (!own)
        return;
    own->before = thread->runtime.state;
    own->resumes = NULL;
    if (own->address != address)
        own->address = address;
    thread->runtime.state.team = 0;
    if (*parallel)
        fr_team_fork(thread, *parallel, address);
}

static void on_parallel_end(const uint64_t *parallel, const uint64_t *task, int flags,
                            uintptr_t address)
{
    (void)parallel, (void)task, (void)flags, (void)address;
    fr_thread *thread = fr_self;
    if (!thread || !thread->runtime.depth)
        return;
    const fr_runtime_frame *own = top(thread);
    fr_runtime_pass(thread);
    thread->runtime.depth--;
    if (own) {
        thread->runtime.state.team = own->before.team;
        thread->runtime.state.task = own->before.task;
    }
}

static void on_implicit_task(int end, const uint64_t *parallel, uint64_t *task, unsigned size,
                             unsigned index, int flags)
{
    (void)size, (void)index;
    fr_thread *thread =
        end == FR_OMPT_SCOPE_BEGIN && flags & FR_OMPT_TASK_IMPLICIT && parallel && *parallel
            ? fr_sync_thread()
            : NULL;
    if (!thread)
        return;
    *task = 0;
    fr_team_begin(thread, *parallel, ((const fr_runtime_frame *)*parallel)->address);
}

/* The barrier at a region's end has no address of its own, and at its end no region. A worker
 * stays in it until it has work again. */
static void on_wait(int kind, int end, const uint64_t *parallel, const uint64_t *task,
                    uintptr_t address)
{
    (void)task;
    fr_thread *thread = team_member();
    if (!thread || kind == FR_OMPT_SYNC_REDUCTION)
        return;
    bool for_tasks = kind == FR_OMPT_SYNC_TASKWAIT || kind == FR_OMPT_SYNC_TASKGROUP;
    if (end == FR_OMPT_SCOPE_BEGIN) {
        uintptr_t region = ((const fr_runtime_frame *)thread->runtime.state.team)->address;
        fr_construct construct =
            for_tasks ? (kind == FR_OMPT_SYNC_TASKWAIT ? FR_OMP_TASKWAIT : FR_OMP_TASKGROUP)
            : kind == FR_OMPT_SYNC_END_OF_REGION || !address || address == region
                ? FR_OMP_PARALLEL_END
                : FR_OMP_BARRIER;
        fr_runtime_enter(thread, construct, address ? address : region);
    } else if (parallel && thread->runtime.state.open && kind != FR_OMPT_SYNC_END_OF_REGION) {
        if (for_tasks)
            fr_runtime_note(thread, FR_OP_AWAIT,
                            kind == FR_OMPT_SYNC_TASKWAIT ? FR_SYNC_CHILDREN : FR_SYNC_ANY_TASK,
                            thread->runtime.state.task, 0);
        fr_runtime_pass(thread);
    }
}

static void on_task_create(const uint64_t *parent, const void *frame, uint64_t *task, int flags,
                           int has_dependences, uintptr_t address)
{
    (void)parent, (void)frame, (void)has_dependences;
    fr_thread *thread = flags & FR_OMPT_TASK_EXPLICIT ? team_member() : NULL;
    *task = thread ? fr_task_new(thread) : 0;
    if (!thread)
        return;
    thread->runtime.task_address = address;
    fr_runtime_mark(thread, FR_OMP_TASK, address,
                    fr_sync_slot(FR_OP_SIGNAL, FR_SYNC_TASK, *task, thread->runtime.state.task));
}

static void on_dependences(const uint64_t *task, const fr_ompt_dependence *list, int count)
{
    fr_thread *thread = *task ? team_member() : NULL;
    for (int i = 0; thread && i < count; i++)
        fr_runtime_mark(
            thread, FR_OMP_TASK, thread->runtime.task_address,
            fr_sync_slot(FR_OP_SIGNAL,
                         list[i].type == FR_OMPT_DEPENDS_IN ? FR_SYNC_READS : FR_SYNC_WRITES,
                         list[i].variable, *task));
}

/* Tasks nest on a thread: one that ends or is suspended returns to the one that it interrupted. */
static void on_task_schedule(const uint64_t *prior, int status, const uint64_t *next)
{
    fr_thread *thread = team_member();
    if (!thread || !prior || !next)
        return;
    bool goes_on = status == FR_OMPT_TASK_SWITCH || status == FR_OMPT_TASK_YIELD;
    fr_runtime_frame *frame = top(thread);
    if (frame ? frame->resumes == next : thread->runtime.depth && !goes_on) {
        thread->runtime.depth--;
        if (frame)
            fr_end_task(thread, &frame->before, !goes_on);
    } else if (goes_on && (frame = push(thread))) {
        frame->resumes = prior;
        frame->before = fr_task_begin(thread, *next, thread->runtime.task_address);
    }
}

static fr_construct construct_of(int kind)
{
    return kind == FR_OMPT_MUTEX_CRITICAL  ? FR_OMP_CRITICAL
           : kind == FR_OMPT_MUTEX_ATOMIC  ? FR_OMP_ATOMIC
           : kind == FR_OMPT_MUTEX_ORDERED ? FR_OMP_ORDERED
                                           : FR_OMP_LOCK;
}

static fr_thread *lock_user(void)
{
    return fr_self && !fr_self->anchor &&
                   (!fr_self->runtime.state.open ||
                    fr_self->runtime.state.construct >= FR_OMP_CRITICAL)
               ? fr_self
               : NULL;
}

/* A test of a lock looks like a wait for it that never ends. */
static void on_mutex_acquire(int kind, unsigned hint, unsigned implementation, uint64_t lock,
                             uintptr_t address)
{
    (void)hint, (void)implementation;
    if (lock_user())
        fr_lock_wanted(fr_self, construct_of(kind), lock, address,
                       construct_of(kind) != FR_OMP_LOCK);
}

static void on_mutex_acquired(int kind, uint64_t lock, uintptr_t address)
{
    if (lock_user())
        fr_lock_taken(fr_self, construct_of(kind), lock, fr_self->runtime.lock_address = address);
}

/* LLVM gives an address to the first thread alone. */
static void on_mutex_released(int kind, uint64_t lock, uintptr_t address)
{
    (void)kind;
    if (lock_user())
        fr_lock_released(fr_self, lock, address ? address : fr_self->runtime.lock_address);
}

/* NOLINTNEXTLINE(readability-non-const-parameter) */
static int initialize(fr_ompt_lookup *lookup, int initial_device, uint64_t *tool_data)
{
    (void)initial_device, (void)tool_data;
    static const struct {
        int event;
        fr_ompt_function *callback;
    } callbacks[] = {
#define ON(event, function) {FR_OMPT_##event, (fr_ompt_function *)(function)}
        ON(PARALLEL_BEGIN, on_parallel_begin), ON(PARALLEL_END, on_parallel_end),
        ON(IMPLICIT_TASK, on_implicit_task),   ON(SYNC_REGION_WAIT, on_wait),
        ON(TASK_CREATE, on_task_create),       ON(DEPENDENCES, on_dependences),
        ON(TASK_SCHEDULE, on_task_schedule),   ON(MUTEX_ACQUIRE, on_mutex_acquire),
        ON(MUTEX_ACQUIRED, on_mutex_acquired), ON(MUTEX_RELEASED, on_mutex_released),
    };
    int (*set)(int, fr_ompt_function *) =
        (int (*)(int, fr_ompt_function *))lookup("ompt_set_callback");
    for (size_t i = 0; set && i < FR_COUNT(callbacks); i++)
        set(callbacks[i].event, callbacks[i].callback);
    return set != NULL;
}

/* NOLINTNEXTLINE(readability-non-const-parameter) */
static void finalize(uint64_t *tool_data)
{
    (void)tool_data;
}

FR_EXPORT fr_ompt_tool *ompt_start_tool(unsigned version, const char *runtime);

/* A runtime serves one tool, and the user's own comes first. */
fr_ompt_tool *ompt_start_tool(unsigned version, const char *runtime)
{
    static fr_ompt_tool tool = {initialize, finalize, 0};
    fr_ompt_tool *(*next)(unsigned, const char *);
    *(void **)&next = fr_dlsym(RTLD_NEXT, "ompt_start_tool");
    dlerror();
    fr_ompt_tool *other = next ? next(version, runtime) : NULL;
    const char *listed = getenv("OMP_TOOL_LIBRARIES");
    if (!other && !(listed && *listed) && !fr_define_after(NULL, "__tsan_init").address)
        return &tool;
    fr_report_gap(FR_GAP_OPENMP_TOOL, NULL);
    return other;
}

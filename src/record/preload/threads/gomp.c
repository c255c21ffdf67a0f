/* The wrappers. Regions and tasks are started through functions of ours, which record their ends.
 */
#include "record/preload/threads/gomp.h"

#include <alloca.h>
#include <math.h>
#include <string.h>

enum { TASK_HAS_DEPENDENCIES = 8, TASK_HAS_GRAINSIZE = 1 << 9, TASK_IS_DETACHED = 1 << 13 };
enum { DEPENDS_IN = 1, LEADING_WORDS = 3, MOST_STACK_BYTES = 1 << 16 };

typedef struct {
    const fr_gomp *runtime;
    size_t function;
    fr_construct construct;
    uintptr_t caller;
    fr_word arguments[11];
} gomp_call;

typedef void body_function(void *data);

static inline fr_word forward(const gomp_call *call)
{
    const fr_word *a = call->arguments;
    return call->runtime->functions[call->function](a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7],
                                                    a[8], a[9], a[10]);
}

/* The thread, if it is in a team that is being recorded. */
static inline fr_thread *team_member(void)
{
    return fr_self && fr_self->runtime.state.team ? fr_self : NULL;
}

static void run_region(void *argument)
{
    const fr_region *region = argument;
    const fr_gomp *outer = fr_gomp_current;
    uintptr_t address = region->address;
    fr_gomp_current = region->runtime;
    fr_thread *thread = !region->is_recorded ? NULL : fr_self ? fr_self : fr_sync_thread();
    if (thread)
        fr_team_begin(thread, (uintptr_t)region, address);
    ((body_function *)(address - 1))(region->data);
    if (thread && thread == fr_self)
        fr_runtime_enter(thread, FR_OMP_PARALLEL_END, address);
    fr_gomp_current = outer;
}

static inline fr_word parallel(gomp_call *call)
{
    const fr_word *arguments = call->arguments;
    unsigned wanted = (unsigned)arguments[2];
    bool is_alone = wanted == 1 || (!wanted && call->runtime->max_threads() == 1);
    fr_thread *thread = is_alone ? fr_self : fr_sync_thread();
    /* A runtime with task reductions reads their list from the first word of the data. */
    fr_region own = {call->function == FR_GOMP_parallel_reductions ? *(const fr_word *)arguments[1]
                                                                   : 0,
                     arguments[0] + 1, (void *)arguments[1], call->runtime,
                     thread && !is_alone && !thread->anchor},
              *region = &own;
    fr_runtime_state before = thread ? thread->runtime.state : (fr_runtime_state){0};
    /* Workers read this. While it stays the same from region to region, it stays in their caches.
     */
    if (own.is_recorded && !before.team && !thread->runtime.depth) {
        region = &thread->runtime.region;
        if (region->first != own.first || region->address != own.address ||
            region->data != own.data || region->runtime != own.runtime)
            *region = own;
    }
    gomp_call wrapped = *call;
    wrapped.arguments[0] = (fr_word)run_region;
    wrapped.arguments[1] = (fr_word)region;
    if (!thread)
        return forward(&wrapped);
    thread->runtime.state.team = 0;
    thread->runtime.depth++;
    if (own.is_recorded)
        fr_team_fork(thread, (uintptr_t)region, own.address);
    fr_word result = forward(&wrapped);
    if (thread != fr_self)
        return result;
    fr_runtime_pass(thread);
    thread->runtime.depth--;
    thread->runtime.state.team = before.team;
    thread->runtime.state.task = before.task;
    return result;
}

static inline fr_word wait(gomp_call *call)
{
    fr_thread *thread = team_member();
    if (!thread)
        return forward(call);
    fr_runtime_enter(thread, call->construct, call->caller);
    fr_word result = forward(call);
    if (call->construct != FR_OMP_BARRIER)
        fr_runtime_note(thread, FR_OP_AWAIT,
                        call->construct == FR_OMP_TASKWAIT ? FR_SYNC_CHILDREN : FR_SYNC_ANY_TASK,
                        thread->runtime.state.task, 0);
    /* The thread that is to run the single construct comes straight back. */
    if (call->function == FR_GOMP_single_copy_start && !result)
        fr_runtime_leave(thread);
    fr_runtime_pass(thread);
    return result;
}

/* Goes before a task's own data. */
typedef struct {
    fr_word leading[LEADING_WORDS]; /* where a task loop finds its bounds and reductions */
    body_function *body;
    void (*copy)(void *to, void *from);
    void *data; /* to copy from */
    const fr_gomp *runtime;
    size_t size, offset;
    uint64_t task;
    bool is_loop;
} task_header;

static void copy_task(void *to, void *from)
{
    const task_header *header = from;
    memcpy(to, header, sizeof *header);
    header->copy((char *)to + header->offset, header->data);
}

static void run_task(void *argument)
{
    const task_header *header = argument;
    const fr_gomp *outer = fr_gomp_current;
    char *data = (char *)argument + header->offset;
    if (header->is_loop)
        memcpy(data, header->leading, 2 * sizeof(fr_word));
    fr_gomp_current = header->runtime;
    fr_thread *thread = team_member();
    fr_runtime_state before = thread
                                  ? fr_task_begin(thread, header->task, (uintptr_t)header->body + 1)
                                  : (fr_runtime_state){0};
    header->body(data);
    if (thread && thread == fr_self)
        fr_end_task(thread, &before, true);
    fr_gomp_current = outer;
}

/* The list is a count, that of the written ones, and the addresses; or since OpenMP 5, a zero, the
 * count, those of the written, exclusive and read ones, the addresses, and dependency objects. */
static void put_dependencies(fr_thread *thread, const fr_word *list, uint64_t task,
                             uintptr_t address)
{
    bool is_old = list[0];
    size_t count = list[!is_old], written = is_old ? list[1] : list[2] + list[3],
           plain = is_old ? count : written + list[4];
    for (size_t i = 0; i < count; i++) {
        fr_word entry = list[(is_old ? 2 : 5) + i];
        bool writes = i < plain ? i < written : ((const fr_word *)entry)[1] != DEPENDS_IN;
        fr_runtime_mark(thread, FR_OMP_TASK, address,
                        fr_sync_slot(FR_OP_SIGNAL, writes ? FR_SYNC_WRITES : FR_SYNC_READS,
                                     i < plain ? entry : *(const fr_word *)entry, task));
    }
}

/* What recording would add to the stack. The runtime may keep all tasks of a loop there, if they
 * have a copier. */
static double added_stack_bytes(const fr_word *arguments, bool is_loop, size_t header_bytes)
{
    if (!arguments[2])
        return (double)(header_bytes + arguments[3]);
    double tasks = is_loop ? (double)arguments[6] : 1;
    if (is_loop && arguments[5] & TASK_HAS_GRAINSIZE)
        tasks = fabs((double)(int64_t)(arguments[9] - arguments[8]) /
                     (double)(int64_t)arguments[10] / tasks);
    return tasks * (double)header_bytes;
}

/* The arguments begin with the body, its data, their copier, size and alignment. */
static inline fr_word task(gomp_call *call)
{
    fr_word *arguments = call->arguments;
    fr_thread *thread = team_member();
    bool is_loop = call->function != FR_GOMP_task;
    unsigned flags = (unsigned)arguments[is_loop ? 5 : 6];
    size_t alignment = (size_t)fr_max((int64_t)arguments[4], _Alignof(task_header)),
           offset = (sizeof(task_header) + alignment - 1) & -alignment;
    if (!thread || (!is_loop && flags & TASK_IS_DETACHED) ||
        added_stack_bytes(arguments, is_loop, offset) > MOST_STACK_BYTES)
        return forward(call);
    task_header header = {{0},
                          (body_function *)arguments[0],
                          (void (*)(void *, void *))arguments[2],
                          (void *)arguments[1],
                          call->runtime,
                          arguments[3],
                          offset,
                          fr_task_new(thread),
                          is_loop};
    if (is_loop)
        memcpy(header.leading, header.data,
               (size_t)fr_min((int64_t)header.size, sizeof header.leading));
    uintptr_t address = arguments[0] + 1;
    fr_slot created =
        fr_sync_slot(FR_OP_SIGNAL, FR_SYNC_TASK, header.task, thread->runtime.state.task);
    bool depends = !is_loop && flags & TASK_HAS_DEPENDENCIES;
    if (depends) {
        fr_runtime_mark(thread, FR_OMP_TASK, address, created);
        put_dependencies(thread, (const fr_word *)arguments[7], header.task, address);
    }
    fr_runtime_enter(thread, FR_OMP_TASK, address);
    if (!depends)
        thread->runtime.ops[thread->runtime.op_count++] = created;
    /* A task with a copier is treated differently: it is not discarded by a cancellation. */
    char *whole = (char *)&header;
    if (!header.copy) {
        whole = alloca(offset + header.size + alignment);
        whole += -(uintptr_t)whole & (alignment - 1);
        memcpy(whole, &header, sizeof header);
        if (header.size)
            memcpy(whole + offset, header.data, header.size);
    }
    memcpy(arguments,
           (fr_word[]){(fr_word)run_task, (fr_word)whole, header.copy ? (fr_word)copy_task : 0,
                       offset + header.size, alignment},
           5 * sizeof(fr_word));
    fr_word result = forward(call);
    if (is_loop)
        fr_runtime_note(thread, FR_OP_AWAIT, FR_SYNC_ANY_TASK, 0, 0);
    fr_runtime_leave(thread);
    return result;
}

static inline uint64_t lock_of(const gomp_call *call, const fr_thread *thread)
{
    bool is_named = call->construct == FR_OMP_LOCK ||
                    call->function == FR_GOMP_critical_name_start ||
                    call->function == FR_GOMP_critical_name_end;
    return is_named                            ? call->arguments[0]
           : call->construct == FR_OMP_ORDERED ? thread->runtime.state.team
                                               : call->construct;
}

/* The thread, unless the runtime or MPI is the caller. */
static inline fr_thread *lock_user(void)
{
    return fr_self && !fr_self->runtime.state.open && !fr_self->anchor ? fr_self : NULL;
}

static inline fr_word acquire(gomp_call *call)
{
    fr_thread *thread = lock_user();
    if (!thread)
        return forward(call);
    fr_lock_wanted(thread, call->construct, lock_of(call, thread), call->caller, true);
    fr_word result = forward(call);
    fr_lock_taken(thread, call->construct, lock_of(call, thread), call->caller);
    return result;
}

static inline fr_word release(gomp_call *call)
{
    fr_thread *thread = lock_user();
    if (thread)
        fr_lock_released(thread, lock_of(call, thread), call->caller);
    return forward(call);
}

/* Another runtime is reached by a jump, so that it sees the program as its caller. */
#define WRAPPER(name, handler, what) \
    static __attribute__((noinline, flatten)) \
    fr_word record_##name(const fr_gomp *runtime, uintptr_t caller, const fr_word *arguments) \
    { \
        gomp_call call = {runtime, FR_##name, FR_OMP_##what, caller, {0}}; \
        memcpy(call.arguments, arguments, sizeof call.arguments); \
        return handler(&call); \
    } \
    FR_EXPORT fr_word wrap_##name(FR_GOMP_PARAMETERS) __asm__(#name); \
    fr_word wrap_##name(FR_GOMP_PARAMETERS) \
    { \
        uintptr_t caller = (uintptr_t)__builtin_return_address(0); \
        const fr_gomp *runtime = fr_gomp_linked                     ? fr_gomp_linked \
                                 : FR_OMP_##what == FR_OMP_PARALLEL ? find_for_region(a) \
                                                                    : fr_gomp_find(caller); \
        if (!runtime->functions[FR_##name]) \
            return fr_gomp_stray(FR_##name, caller)(a, b, c, d, e, f, g, h, i, j, k); \
        if (!runtime->is_gnu) \
            return runtime->functions[FR_##name](a, b, c, d, e, f, g, h, i, j, k); \
        return record_##name(runtime, caller, (fr_word[]){a, b, c, d, e, f, g, h, i, j, k}); \
    }

/* A region may call a library that has a runtime of its own. */
static const fr_gomp *find_for_region(uintptr_t body)
{
    const fr_gomp *outer = fr_gomp_current;
    fr_gomp_current = NULL;
    const fr_gomp *runtime = fr_gomp_find(body);
    fr_gomp_current = outer;
    return runtime;
}

FR_GOMP_FUNCTIONS(WRAPPER)

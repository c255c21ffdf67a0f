/* Teams, locks, tasks and the lives of threads, as signals and awaits. */
#include "trace/read/otf2/archive.h"

static OTF2_CallbackCode add_sync(fr_otf2_thread *thread, fr_op op, const char *name,
                                  fr_class class)
{
    if (!thread->is_device && !thread->mpi_depth)
        fr_otf2_add_op(thread, op, name, class);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_fork(FR_OTF2_EVENT, UNUSED OTF2_Paradigm model, UNUSED uint32_t threads)
{
    fr_otf2_thread *thread = fr_otf2_at(data, time);
    thread->fork_ns = thread->now_ns;
    return OTF2_CALLBACK_SUCCESS;
}

/* The key of what releases the idle workers when the program ends. */
#define NO_MORE_TEAMS UINT64_MAX

static bool is_in_lifetime(const fr_otf2_thread *thread)
{
    return thread->visits.count && thread->visits.at->region->is_lifetime;
}

/* EZTrace has no barrier at a team's end, so the threads meet in the wait that follows it. */
static void add_wait(fr_otf2_thread *thread, const char *name, const fr_op *next)
{
    fr_op ops[2];
    uint32_t count = 0;
    if (thread->has_left_team)
        ops[count++] = fr_otf2_sync(FR_OP_GATHER, FR_SYNC_TEAM, thread->last_team);
    if (next)
        ops[count++] = *next;
    thread->has_left_team = false;
    fr_otf2_add_call_with(thread, name, FR_CLASS_TEAM, 0, ops, count);
}

static OTF2_CallbackCode on_team_join(FR_OTF2_EVENT, UNUSED OTF2_Paradigm model)
{
    fr_otf2_thread *thread = fr_otf2_at(data, time);
    if (thread->has_left_team && fr_otf2_open_class(thread) == FR_NO_CALL)
        add_wait(thread, "(join)", NULL);
    thread->has_left_team = false;
    return OTF2_CALLBACK_SUCCESS;
}

void fr_otf2_end_lifetime(fr_otf2_thread *thread)
{
    fr_op op = fr_otf2_sync(thread->has_left_team ? FR_OP_AWAIT : FR_OP_SIGNAL, FR_SYNC_TEAM,
                            NO_MORE_TEAMS);
    if (thread->has_left_team)
        add_wait(thread, "(idle thread)", &op);
    else if (thread->has_led_team)
        add_sync(thread, op, "(join)", FR_CLASS_TEAM);
}

/* Between two teams a worker is idle, in no region but that of its lifetime. Through OMPT, EZTrace
 * writes no fork, and an unnamed team for the thread that leads it. */
static OTF2_CallbackCode on_team_begin(FR_OTF2_EVENT, OTF2_CommRef team)
{
    fr_otf2_thread *thread = fr_otf2_at(data, time);
    if (!thread->fork_ns && team == OTF2_UNDEFINED_COMM && is_in_lifetime(thread))
        thread->fork_ns = thread->now_ns;
    thread->has_led_team |= thread->fork_ns != 0;
    fr_op op = fr_otf2_sync(thread->fork_ns ? FR_OP_SIGNAL : FR_OP_AWAIT, FR_SYNC_TEAM, team);
    if (fr_otf2_open_class(thread) != FR_NO_CALL)
        add_sync(thread, op, "", FR_CLASS_TEAM);
    else if (!thread->fork_ns && thread->visits.count == 1 && is_in_lifetime(thread))
        add_wait(thread, "(idle thread)", &op);
    else if (!thread->is_device)
        fr_otf2_add_call(thread, thread->fork_ns ? "(fork)" : "(idle thread)", FR_CLASS_TEAM,
                         thread->fork_ns        ? thread->fork_ns
                         : thread->visits.count ? thread->now_ns
                                                : 0,
                         &op);
    thread->fork_ns = 0;
    thread->task = fr_hash_pair(team, thread->id);
    FR_PUSH(thread->teams, team);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_team_end(FR_OTF2_EVENT, OTF2_CommRef team)
{
    fr_otf2_thread *thread = fr_otf2_at(data, time);
    thread->has_left_team = is_in_lifetime(thread) && team != OTF2_UNDEFINED_COMM;
    thread->last_team = team;
    thread->teams.count -= thread->teams.count > 0;
    return OTF2_CALLBACK_SUCCESS;
}

#define LOCK OTF2_Paradigm model, uint32_t lock, UNUSED uint32_t order

static OTF2_CallbackCode on_acquire(FR_OTF2_EVENT, LOCK)
{
    return add_sync(fr_otf2_at(data, time),
                    fr_otf2_sync(FR_OP_AWAIT, FR_SYNC_LOCK, (uint64_t)model << 32 | lock), "(lock)",
                    FR_CLASS_LOCK);
}

static OTF2_CallbackCode on_release(FR_OTF2_EVENT, LOCK)
{
    return add_sync(fr_otf2_at(data, time),
                    fr_otf2_sync(FR_OP_SIGNAL, FR_SYNC_LOCK, (uint64_t)model << 32 | lock),
                    "(unlock)", FR_CLASS_LOCK);
}

#define TASK OTF2_CommRef team, uint32_t creator, uint32_t generation

static uint64_t task_of(TASK)
{
    return fr_hash_pair((uint64_t)team << 32 | creator, generation);
}

static OTF2_CallbackCode on_task_create(FR_OTF2_EVENT, TASK)
{
    fr_otf2_thread *thread = fr_otf2_at(data, time);
    fr_op op = fr_otf2_sync(FR_OP_SIGNAL, FR_SYNC_TASK, task_of(team, creator, generation));
    op.bytes = thread->task;
    return add_sync(thread, op, "(task)", FR_CLASS_TASK);
}

/* Generation 0 is a thread's own part of its region. Any other task starts at its first switch. */
static OTF2_CallbackCode on_task_switch(FR_OTF2_EVENT, TASK)
{
    fr_otf2_thread *thread = fr_otf2_at(data, time);
    thread->task = generation ? task_of(team, creator, generation) : fr_hash_pair(team, thread->id);
    if (!generation || fr_map_set(&thread->process->tasks, thread->task, 1))
        return OTF2_CALLBACK_SUCCESS;
    return add_sync(thread, fr_otf2_sync(FR_OP_AWAIT, FR_SYNC_TASK, thread->task), "(task)",
                    FR_CLASS_TASK);
}

static OTF2_CallbackCode on_task_complete(FR_OTF2_EVENT, TASK)
{
    fr_otf2_thread *thread = fr_otf2_at(data, time);
    uint64_t task = task_of(team, creator, generation);
    return fr_map_set(&thread->process->tasks, task, 0)
               ? add_sync(thread, fr_otf2_sync(FR_OP_SIGNAL, FR_SYNC_TASK_DONE, task), "(task)",
                          FR_CLASS_TASK)
               : OTF2_CALLBACK_SUCCESS;
}

#define THREAD OTF2_CommRef contingent, uint64_t sequence

static OTF2_CallbackCode add_life(fr_otf2_thread *thread, THREAD, fr_op_kind kind, fr_sync what)
{
    if (contingent == OTF2_UNDEFINED_COMM || sequence == OTF2_UNDEFINED_UINT64)
        return OTF2_CALLBACK_SUCCESS;
    return add_sync(thread, fr_otf2_sync(kind, what, fr_hash_pair(contingent, sequence)),
                    what == FR_SYNC_EXIT ? "thread exit" : "thread start", FR_CLASS_THREAD);
}

static OTF2_CallbackCode on_create(FR_OTF2_EVENT, THREAD)
{
    return add_life(fr_otf2_at(data, time), contingent, sequence, FR_OP_SIGNAL, FR_SYNC_THREAD);
}

static OTF2_CallbackCode on_begin(FR_OTF2_EVENT, THREAD)
{
    return add_life(fr_otf2_at(data, time), contingent, sequence, FR_OP_AWAIT, FR_SYNC_THREAD);
}

static OTF2_CallbackCode on_end(FR_OTF2_EVENT, THREAD)
{
    return add_life(fr_otf2_at(data, time), contingent, sequence, FR_OP_SIGNAL, FR_SYNC_EXIT);
}

static OTF2_CallbackCode on_join(FR_OTF2_EVENT, THREAD)
{
    return add_life(fr_otf2_at(data, time), contingent, sequence, FR_OP_AWAIT, FR_SYNC_EXIT);
}

void fr_otf2_follow_threads(OTF2_EvtReaderCallbacks *callbacks)
{
#define ON(record, function) \
    OTF2_EvtReaderCallbacks_SetThread##record##Callback(callbacks, function)
    ON(Fork, on_fork);
    ON(Join, on_team_join);
    ON(TeamBegin, on_team_begin);
    ON(TeamEnd, on_team_end);
    ON(AcquireLock, on_acquire);
    ON(ReleaseLock, on_release);
    ON(TaskCreate, on_task_create);
    ON(TaskSwitch, on_task_switch);
    ON(TaskComplete, on_task_complete);
    ON(Create, on_create);
    ON(Begin, on_begin);
    ON(End, on_end);
    ON(Wait, on_join);
}

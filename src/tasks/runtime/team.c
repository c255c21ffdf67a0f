/* Teams. The worker that takes a team's task calls for members, who come as they finish what they
 * are doing. One team forms at a time, so that two cannot hold each other's members. */
#include "tasks/runtime/account.h"
#include "tasks/runtime/net.h"

struct fr_worker_team {
    fr_runtime_job *job;
    int size;
    _Atomic int joined, left;
    _Alignas(FR_LINE) _Atomic uint64_t arrivals;
    _Alignas(FR_LINE) _Atomic int64_t taken[2]; /* of a loop, by the parity of its number */
};

/* Stands in `forming` while a worker signs up, so that the team cannot end under it. */
static fr_worker_team signing;

static void wait_a_little(fr_worker *worker, unsigned *turns)
{
    if (worker->runtime->net && *turns >= FR_SPINS)
        fr_net_poll(worker, 0);
    fr_relax(turns);
    fr_suffer_noise(worker, false);
}

static void take_part(fr_worker *worker, fr_worker_team *team, int member)
{
    fr_switch(worker, FR_PHASE_IDLE);
    for (unsigned turns = 0; FR_ACQUIRE(team->joined) < team->size;)
        wait_a_little(worker, &turns);
    fr_call_task(&(forerun_task){worker, team->job, team, member, .id = team->job->id});
    team->left++;
}

bool fr_team_join(fr_worker *worker)
{
    _Atomic(fr_worker_team *) *forming = &worker->runtime->forming;
    fr_worker_team *team = FR_PEEK(*forming);
    if (!team || team == &signing || !atomic_compare_exchange_strong(forming, &team, &signing))
        return false;
    int member = team->joined++;
    FR_RELEASE(*forming, member + 1 < team->size ? team : NULL);
    take_part(worker, team, member);
    return true;
}

void fr_team_lead(fr_worker *worker, fr_runtime_job *job)
{
    fr_worker_team team = {.job = job, .size = job->team, .joined = 1};
    unsigned turns = 0;
    fr_switch(worker, FR_PHASE_IDLE);
    for (fr_worker_team *none = NULL;
         !atomic_compare_exchange_strong(&worker->runtime->forming, &none, &team); none = NULL)
        if (!fr_team_join(worker))
            fr_relax(&turns);
    take_part(worker, &team, 0);
    fr_switch(worker, FR_PHASE_IDLE);
    for (turns = 0; FR_ACQUIRE(team.left) < team.size;)
        wait_a_little(worker, &turns);
    fr_switch(worker, FR_PHASE_LOCAL);
}

int forerun_team_size(const forerun_task *task)
{
    return task->team ? task->team->size : 1;
}

int forerun_team_member(const forerun_task *task)
{
    return task->member;
}

static int meet(forerun_task *task, const void *code)
{
    fr_worker *worker = task->worker;
    forerun_runtime *runtime = worker->runtime;
    fr_worker_team *team = task->team;
    if (!team || fr_has_failed(runtime))
        return -fr_has_failed(runtime);
    fr_suffer_noise(worker, true);
    fr_switch(worker, FR_PHASE_IDLE);
    if (worker->is_recorded)
        fr_stretch_begin(worker, FR_STRETCH_BARRIER, code);
    uint64_t wanted = ++task->barriers * (uint64_t)team->size;
    team->arrivals++;
    for (unsigned turns = 0; !fr_has_failed(runtime); wait_a_little(worker, &turns)) {
        bool has_deserter = FR_ACQUIRE(team->left) > 0;
        if (FR_ACQUIRE(team->arrivals) >= wanted)
            break;
        if (has_deserter)
            fr_run_fail(runtime,
                        "a member of the team of %.200s has returned while another waits at a "
                        "barrier; all members must pass the same barriers and loops",
                        runtime->kinds.at[team->job->kind].name);
    }
    fr_note_add(worker, FR_NOTE_BARRIER, task->id, task->barriers);
    if (worker->is_recorded)
        fr_stretch_end(worker);
    fr_switch(worker, FR_PHASE_EXECUTION);
    return -fr_has_failed(runtime);
}

int forerun_team_barrier(forerun_task *task)
{
    return meet(task, __builtin_return_address(0));
}

int forerun_team_for(forerun_task *task, int64_t count, int64_t chunk,
                     void (*body)(void *context, int64_t begin, int64_t end), void *context)
{
    _Atomic int64_t own = 0, *taken = task->team ? &task->team->taken[task->loops++ % 2] : &own;
    chunk = fr_clamp(chunk, 1, fr_max(count, 1));
    /* The other counter is idle: a barrier lies between its last loop and its next. */
    if (task->team && !task->member)
        FR_POKE(task->team->taken[task->loops % 2], 0);
    for (int64_t begin;
         !fr_has_failed(task->worker->runtime) &&
         (begin = atomic_fetch_add_explicit(taken, chunk, memory_order_relaxed)) < count;) {
        body(context, begin, fr_min(begin + chunk, count));
        fr_suffer_noise(task->worker, true);
    }
    return meet(task, __builtin_return_address(0));
}

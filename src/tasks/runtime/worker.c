/* A worker's loop: find a task, run it, and pass its data on. */
#include <time.h>

#include "tasks/runtime/account.h"
#include "tasks/runtime/device.h"
#include "tasks/runtime/net.h"
#include "tasks/runtime/policy.h"

/* A worker that finds nothing spins, then yields, and in the end naps. */
enum { POLL_US = 10, TURNS_BEFORE_NAP = 1 << 15, DEVICE_TURNS_BEFORE_NAP = 1 << 8, NAP_NS = 30000 };

void fr_make_ready(fr_worker *worker, fr_runtime_job *job)
{
    forerun_runtime *runtime = worker->runtime;
    if (job->kind == FR_PROXY) {
        fr_net_post(runtime->net, job);
        return;
    }
    fr_task_phase before = fr_switch(worker, FR_PHASE_QUEUES);
    FR_BUMP(worker->readied);
    if (runtime->device && fr_device_place(runtime, job))
        fr_queue_push_for_device(runtime, job);
    else
        fr_queue_push(worker, job);
    fr_switch(worker, before);
}

void fr_delete_job(fr_worker *worker, fr_runtime_job *job)
{
    fr_pool_give(&worker->runtime->pool, worker->free_lists, job->class, job);
    FR_BUMP(worker->deleted);
}

void fr_call_task(forerun_task *task)
{
    fr_worker *worker = task->worker;
    const fr_kind *kind = &worker->runtime->kinds.at[task->job->kind];
    forerun_function *function = task->is_on_device ? kind->device : kind->cpu;
    if (worker->is_recorded)
        fr_record_start(task);
    fr_switch(worker, FR_PHASE_EXECUTION);
    function(task, fr_argument_of(task->job));
    if (task->is_on_device)
        fr_device_finish(worker);
    fr_suffer_noise(worker, true);
    fr_switch(worker, FR_PHASE_LOCAL);
    if (worker->is_recorded)
        fr_record_end(task, (const char *)function + 1);
}

static void execute(fr_worker *worker, fr_runtime_job *job)
{
    forerun_runtime *runtime = worker->runtime;
    for (fr_data_claim *claim = job->claims; claim < job->claims + job->claim_count; claim++) {
        if (claim->data->is_managed)
            fr_data_provide(claim);
        /* Finishing the task will write this cache line, which the datum's previous task has left
         * on another core. */
        __builtin_prefetch(claim->data, 1);
    }
    if (runtime->device && fr_stage(worker, job) != 0)
        return;
    int64_t begin = worker->since;
    bool is_on_device = fr_drives_device(worker);
    if (job->team > 1 && !is_on_device)
        fr_team_lead(worker, job);
    else
        fr_call_task(&(forerun_task){worker, job, .is_on_device = is_on_device, .id = job->id});
    worker->tallies[FR_TALLY_TASKS]++;
    if (runtime->device)
        fr_device_learn(worker, job, worker->since - begin);
}

static void run_job(fr_worker *worker, fr_runtime_job *job)
{
    forerun_runtime *runtime = worker->runtime;
    if (!fr_has_failed(runtime))
        execute(worker, job);
    for (const fr_data_claim *claim = job->claims; claim < job->claims + job->claim_count; claim++)
        if (!claim->is_remote)
            fr_claim_end(worker, claim);
    fr_switch(worker, FR_PHASE_DELETION);
    if (job->has_remote)
        fr_net_post(runtime->net, job);
    else
        fr_delete_job(worker, job);
    FR_BUMP(worker->finished);
    fr_switch(worker, FR_PHASE_QUEUES);
}

static void idle(fr_worker *worker, unsigned *turns)
{
    if (*turns >= (fr_drives_device(worker) ? DEVICE_TURNS_BEFORE_NAP : TURNS_BEFORE_NAP)) {
        nanosleep(&(struct timespec){0, NAP_NS}, NULL);
    } else {
        *turns += *turns >= FR_SPINS;
        fr_relax(turns);
    }
    fr_suffer_noise(worker, false);
}

/* Looking for work counts as idling if none is found. */
bool fr_work_once(fr_worker *worker, unsigned *idle_turns)
{
    forerun_runtime *runtime = worker->runtime;
    bool is_cpu = !fr_drives_device(worker);
    if (runtime->net &&
        (*idle_turns ? is_cpu
                     : fr_net_has_post(runtime->net) ||
                           worker->since - worker->polled > POLL_US * runtime->ticks_per_us))
        *idle_turns = fr_net_poll(worker, *idle_turns) ? *idle_turns > 0 : *idle_turns;
    if (is_cpu && FR_PEEK(runtime->forming) && fr_team_join(worker)) {
        *idle_turns = 0;
        return true;
    }
    fr_runtime_job *job = fr_queue_pop(worker);
    worker->phase = FR_PHASE_QUEUES;
    if (!job && is_cpu && runtime->policy->steal && (job = fr_queue_steal(worker))) {
        worker->phase = FR_PHASE_STEALING;
        worker->tallies[FR_TALLY_STEALS]++;
    }
    if (job) {
        *idle_turns = 0;
        run_job(worker, job);
        return true;
    }
    worker->phase = FR_PHASE_IDLE;
    idle(worker, idle_turns);
    fr_switch(worker, FR_PHASE_IDLE);
    return false;
}

void fr_runtime_work(fr_worker *worker)
{
    for (unsigned idle_turns = 0; FR_ACQUIRE(worker->runtime->is_running);)
        fr_work_once(worker, &idle_turns);
}

void *forerun_memory(const forerun_task *task, int access)
{
    if (!task->job || access < 0 || (uint32_t)access >= task->job->claim_count)
        return NULL;
    const fr_data_block *block = fr_block_of(&task->job->claims[access]);
    return task->is_on_device ? block->buffer : block->memory;
}

void *forerun_context(const forerun_task *task)
{
    return task->worker->runtime->context;
}

int forerun_worker(const forerun_task *task)
{
    return task->worker->index;
}

/* Where the program waits for tasks. Its worker runs them meanwhile, and is the one that speaks for
 * the rank in termination detection. */
#include "tasks/runtime/account.h"
#include "tasks/runtime/device.h"
#include "tasks/runtime/net.h"

/* FOR_DATA is FOR_STEP, after which the program may read and change its data. */
typedef enum { FOR_CAPACITY, FOR_STEP, FOR_DATA, FOR_END } purpose;

/* Reading the others' counters costs them a cache miss. */
enum { TURNS_BETWEEN_LOOKS = 4, TASKS_BETWEEN_LOOKS = 32 };

static uint64_t count_tasks(const forerun_runtime *runtime)
{
    uint64_t count = 0;
    for (int i = 0; i < runtime->thread_count; i++)
        count -= FR_ACQUIRE(runtime->workers[i].deleted);
    for (int i = 0; i < runtime->thread_count; i++)
        count += FR_ACQUIRE(runtime->workers[i].created);
    return count;
}

/* The counters only grow, so if the earlier sum equals the later, no task was ready or ran between.
 */
static bool is_passive(const forerun_runtime *runtime)
{
    uint64_t count = 0;
    for (int i = 0; i < runtime->thread_count; i++)
        count -= FR_ACQUIRE(runtime->workers[i].finished);
    for (int i = 0; i < runtime->thread_count; i++)
        count += FR_ACQUIRE(runtime->workers[i].readied);
    return count == 0;
}

static bool has_capacity(const forerun_runtime *runtime)
{
    return count_tasks(runtime) <= runtime->window / 2;
}

static fr_net_census take_census(const forerun_runtime *runtime, purpose why)
{
    fr_net_census census = {.tasks = count_tasks(runtime),
                            .deferred = runtime->deferred.count,
                            .throttled = why == FOR_CAPACITY,
                            .unfinished = why != FOR_END,
                            .failed = fr_has_failed(runtime)};
    for (int i = 0; i < runtime->thread_count; i++)
        census.deferred += runtime->workers[i].deferred.count;
    return census;
}

static fr_net_verdict seek_verdict(fr_worker *worker, purpose why)
{
    forerun_runtime *runtime = worker->runtime;
    fr_net *net = runtime->net;
    fr_net_verdict verdict = FR_UNDECIDED;
    if (!is_passive(runtime))
        return verdict;
    if (net)
        fr_net_lock(net);
    fr_switch(worker, FR_PHASE_TERMINATION);
    /* Only a message can rouse a passive rank, and none is handled without the lock. */
    if ((!net || (is_passive(runtime) && fr_net_is_quiet(net))) &&
        !(why == FOR_CAPACITY && (has_capacity(runtime) || fr_has_failed(runtime)))) {
        fr_net_census census = take_census(runtime, why);
        verdict = net ? fr_waves_advance(worker, &census) : fr_judge(&census);
    }
    if (net)
        fr_net_unlock(net);
    /* Polling repeatedly for an answer counts as idling. */
    worker->phase = verdict ? FR_PHASE_TERMINATION : FR_PHASE_IDLE;
    fr_switch(worker, FR_PHASE_IDLE);
    return verdict;
}

/* All ranks have come to rest, and no task can start here before the next epoch. */
static void move_on(fr_worker *worker, fr_net_verdict verdict, purpose why)
{
    forerun_runtime *runtime = worker->runtime;
    fr_buffer *lists = FR_NEW(fr_buffer, (size_t)runtime->thread_count + 1);
    if (verdict == FR_STEP_DONE && why == FOR_DATA) {
        runtime->pauses++;
        if (runtime->device)
            fr_stage_all_home(worker);
    }
    if (verdict == FR_STUCK) {
        fr_data_blame(runtime);
        if (runtime->net)
            fr_remote_blame(worker);
        runtime->has_failed = true;
    }
    runtime->window *= verdict == FR_CRAMPED ? 2 : 1;
    for (int i = 0; i <= runtime->thread_count && verdict == FR_NEXT_STEP; i++) {
        fr_buffer *list = i ? &runtime->workers[i - 1].deferred : &runtime->deferred;
        lists[i] = *list;
        *list = (fr_buffer){0};
    }
    runtime->step += verdict != FR_CRAMPED;
    if (runtime->net)
        fr_net_next_epoch(worker);
    fr_switch(worker, FR_PHASE_CREATION);
    for (int i = 0; i <= runtime->thread_count; i++) {
        fr_spawn_deferred(worker, &lists[i]);
        free(lists[i].at);
    }
    free(lists);
    fr_switch(worker, FR_PHASE_QUEUES);
}

static void wait_for(forerun_task *program, purpose why, const void *code)
{
    fr_worker *worker = program->worker;
    forerun_runtime *runtime = worker->runtime;
    fr_suffer_noise(worker, true);
    fr_switch(worker, FR_PHASE_QUEUES);
    if (worker->is_recorded)
        fr_record_end(program, code);
    for (unsigned idle_turns = 0, turn = 1; !runtime->is_over; turn++) {
        bool has_worked = fr_work_once(worker, &idle_turns);
        if (turn % (has_worked ? TASKS_BETWEEN_LOOKS : TURNS_BETWEEN_LOOKS) &&
            idle_turns < FR_SPINS)
            continue;
        if (why == FOR_CAPACITY && (has_capacity(runtime) || fr_has_failed(runtime)))
            break;
        fr_net_verdict verdict = has_worked ? FR_UNDECIDED : seek_verdict(worker, why);
        if (!verdict)
            continue;
        move_on(worker, verdict, why);
        idle_turns = 0;
        runtime->is_over = verdict == FR_ALL_DONE || verdict == FR_STUCK || verdict == FR_FAILED;
        runtime->has_failed |= verdict == FR_FAILED;
        if ((why == FOR_STEP || why == FOR_DATA) && verdict == FR_STEP_DONE)
            break;
    }
    if (why == FOR_END)
        return;
    program->id = fr_new_id(worker, 0);
    if (worker->is_recorded)
        fr_record_start(program);
    fr_switch(worker, FR_PHASE_EXECUTION);
}

void fr_throttle(forerun_task *program, const void *code)
{
    const forerun_runtime *runtime = program->worker->runtime;
    if (count_tasks(runtime) > runtime->window)
        wait_for(program, FOR_CAPACITY, code);
}

void fr_finish_program(forerun_task *program, const void *code)
{
    wait_for(program, FOR_END, code);
}

static int end_step(forerun_task *program, purpose why, const void *code)
{
    forerun_runtime *runtime = program->worker->runtime;
    if (program->job)
        return fr_run_fail(runtime, "the task %.200s waits for all tasks; only the program can",
                           runtime->kinds.at[program->job->kind].name);
    if ((why == FOR_DATA || runtime->model == FR_MODEL_BULK) && !fr_has_failed(runtime))
        wait_for(program, why, code);
    return -fr_has_failed(runtime);
}

int forerun_wait(forerun_task *program)
{
    return end_step(program, FOR_DATA, __builtin_return_address(0));
}

int forerun_step(forerun_task *program)
{
    return end_step(program, FOR_STEP, __builtin_return_address(0));
}

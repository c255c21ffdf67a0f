/* A run from its start to its end, and the threads that sleep between runs. */
#include <stdio.h>
#include <string.h>

#include "base/containers/hash.h"
#include "tasks/runtime/account.h"
#include "tasks/runtime/binding.h"
#include "tasks/runtime/device.h"
#include "tasks/runtime/net.h"
#include "tasks/runtime/world.h"

int fr_run_fail(forerun_runtime *runtime, const char *format, ...)
{
    FR_AUTO char *text = FR_FORMAT_ARGUMENTS(format);
    fr_take_lock(&runtime->failure_lock);
    if (!fr_has_failed(runtime)) {
        fr_fail(&runtime->failure, "%s", text);
        runtime->is_failure_mine = true;
        runtime->has_failed = true;
    }
    fr_unlock(&runtime->failure_lock);
    return -1;
}

void forerun_fail(forerun_task *task, const char *format, ...)
{
    FR_AUTO char *text = FR_FORMAT_ARGUMENTS(format);
    fr_run_fail(task->worker->runtime, "%s", text);
}

/* Returns false when the runtime stops. */
static bool await_run(forerun_runtime *runtime, uint64_t *seen)
{
    pthread_mutex_lock(&runtime->gate);
    while (runtime->runs == *seen && !runtime->is_closing)
        pthread_cond_wait(&runtime->opened, &runtime->gate);
    *seen = runtime->runs;
    bool goes_on = !runtime->is_closing;
    pthread_mutex_unlock(&runtime->gate);
    return goes_on;
}

static void *serve(void *argument)
{
    fr_worker *worker = argument;
    for (uint64_t seen = 0; await_run(worker->runtime, &seen);) {
        fr_account_begin_run(worker, __builtin_frame_address(0));
        fr_runtime_work(worker);
        fr_account_end_run(worker);
        worker->runtime->busy_threads--;
    }
    return NULL;
}

int fr_threads_start(forerun_runtime *runtime, fr_error *err)
{
    for (int i = 1; i < runtime->thread_count; i++) {
        int failure =
            pthread_create(&runtime->workers[i].thread, NULL, serve, &runtime->workers[i]);
        if (failure)
            return fr_fail(err, "cannot start worker %d: %s; ask for fewer workers", i,
                           strerror(failure));
        runtime->started_threads = i;
        fr_bind(&runtime->workers[i], runtime->workers[i].thread);
    }
    return 0;
}

void fr_threads_stop(forerun_runtime *runtime)
{
    pthread_mutex_lock(&runtime->gate);
    runtime->is_closing = true;
    pthread_cond_broadcast(&runtime->opened);
    pthread_mutex_unlock(&runtime->gate);
    for (int i = 1; i <= runtime->started_threads; i++)
        pthread_join(runtime->workers[i].thread, NULL);
}

/* The run's calls lie below this frame, which tells the recorder that they are the runtime's. */
static __attribute__((noinline)) void run_program(fr_worker *worker, forerun_function *function)
{
    forerun_runtime *runtime = worker->runtime;
    forerun_task program = {.worker = worker, .id = fr_new_id(worker, 0)};
    if (worker->is_recorded)
        fr_record_start(&program);
    fr_switch(worker, FR_PHASE_EXECUTION);
    function(&program, runtime->context);
    fr_finish_program(&program, (const char *)function + 1);
    if (runtime->net)
        fr_net_flush(worker);
    if (runtime->device)
        fr_stage_all_home(worker);
}

static void run(forerun_runtime *runtime, forerun_function *function)
{
    fr_worker *worker = &runtime->workers[0];
    fr_bind(worker, pthread_self());
    int64_t begin_ns = fr_now_ns();
    runtime->begin_ticks = fr_ticks(runtime->uses_counter);
    runtime->busy_threads = runtime->thread_count - 1;
    runtime->is_over = false;
    runtime->is_running = true;
    pthread_mutex_lock(&runtime->gate);
    runtime->runs++;
    pthread_cond_broadcast(&runtime->opened);
    pthread_mutex_unlock(&runtime->gate);
    fr_account_begin_run(worker, __builtin_frame_address(0));

    run_program(worker, function);

    fr_switch(worker, FR_PHASE_IDLE);
    double ns = (double)(fr_now_ns() - begin_ns);
    runtime->end_ticks = worker->since;
    runtime->ns_per_tick = ns / (double)fr_max(worker->since - runtime->begin_ticks, 1);
    runtime->wall_s += ns / 1e9;
    runtime->is_running = false;
    for (unsigned turns = 0; FR_ACQUIRE(runtime->busy_threads);)
        fr_relax(&turns);
    fr_account_end_run(worker);
    worker->frame = NULL;
    fr_data_end_run(runtime);
    fr_unbind(worker);
}

/* Returns a hash of their names. */
static double check_kinds(forerun_runtime *runtime)
{
    uint64_t hash = 0;
    FR_EACH (kind, runtime->kinds) {
        hash = fr_hash_text(hash, kind->name);
        if (!kind->cpu && !kind->device)
            fr_run_fail(runtime,
                        "the kind %.200s has no version for the CPU or for this rank's device; "
                        "define one, or set the device",
                        kind->name);
    }
    return (double)(hash >> 12);
}

/* The failure of the lowest rank that has one becomes that of all. */
static bool agree_on_failure(forerun_runtime *runtime)
{
    runtime->is_failure_mine =
        fr_world_agree(runtime->world, runtime->is_failure_mine, &runtime->failure);
    runtime->has_failed |= runtime->is_failure_mine;
    return runtime->is_failure_mine;
}

int fr_tell_caller(forerun_error *error, const char *text, bool is_usage)
{
    if (error) {
        snprintf(error->text, sizeof error->text, "%s", text);
        error->is_usage = is_usage;
    }
    return -1;
}

int forerun_run(forerun_runtime *runtime, forerun_function *program, void *context,
                forerun_error *error)
{
    if (FR_PEEK(runtime->is_running)) {
        const char *fault = "forerun_run is called during a run; spawn tasks instead";
        fr_run_fail(runtime, "%s", fault);
        return fr_tell_caller(error, fault, false);
    }
    if (!program)
        fr_run_fail(runtime, "forerun_run needs a program on each rank, if only an empty one");
    double hash = check_kinds(runtime), kinds[] = {hash, -hash, fr_has_failed(runtime)};
    /* This is also the barrier after which all data is declared. */
    forerun_reduce(runtime, kinds, FR_COUNT(kinds), FORERUN_MAX);
    if (kinds[0] != -kinds[1])
        fr_run_fail(
            runtime,
            "the ranks define different kinds of tasks; define the same on all, in the same order");
    runtime->context = context;
    if (kinds[0] == -kinds[1] && kinds[2] == 0 && program)
        run(runtime, program);
    return agree_on_failure(runtime) ? fr_tell_caller(error, runtime->failure.text, false) : 0;
}

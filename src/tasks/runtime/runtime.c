/* Starts and stops a runtime, and keeps its kinds of tasks. */
#include <string.h>

#include "tasks/runtime/account.h"
#include "tasks/runtime/binding.h"
#include "tasks/runtime/device.h"
#include "tasks/runtime/net.h"
#include "tasks/runtime/policy.h"
#include "tasks/runtime/settings.h"
#include "tasks/runtime/world.h"

enum { TASKS_PER_WORKER = 1024 };

static void configure(forerun_runtime *runtime, const fr_runtime_settings *settings)
{
    runtime->rank = runtime->world ? runtime->world->rank : 0;
    runtime->ranks = runtime->world ? runtime->world->ranks : 1;
    runtime->worker_count = settings->workers
                                ? (int)settings->workers
                                : (int)fr_min(fr_own_cpus(runtime->world), FORERUN_MAX_WORKERS);
    runtime->thread_count = runtime->worker_count + (settings->device != FR_DEVICE_NONE);
    runtime->model = (fr_runtime_model)settings->model;
    runtime->policy = fr_policy_at(settings->policy);
    runtime->transport_name = fr_transport_names[settings->transport];
    runtime->device_name = fr_device_names[settings->device];
    runtime->placement_name = fr_device_choice_names[settings->placement];
    runtime->noise = settings->noise;
    runtime->window =
        settings->window ? settings->window : (uint64_t)runtime->worker_count * TASKS_PER_WORKER;
    runtime->workers = FR_NEW_LINES(fr_worker, (size_t)runtime->thread_count);
    runtime->queues = FR_NEW_LINES(fr_queue, (size_t)runtime->thread_count);
    /* Each thread of the job has an equal range of ids. The top bit is for fr_next_ticket. */
    double most_threads = runtime->thread_count;
    forerun_reduce(runtime, &most_threads, 1, FORERUN_MAX);
    uint64_t threads = (uint64_t)most_threads,
             range = (UINT64_C(1) << 63) / threads / (uint64_t)runtime->ranks;
    for (int i = 0; i < runtime->thread_count; i++) {
        fr_worker *worker = &runtime->workers[i];
        worker->runtime = runtime;
        worker->index = i;
        worker->cpu = -1;
        worker->random = (uint64_t)runtime->rank * threads + (uint64_t)i;
        worker->last_id = worker->random * range;
    }
    if (!settings->is_unbound)
        fr_binding_choose(runtime);
    fr_account_start(runtime);
}

static int check_alike(forerun_runtime *runtime, const fr_runtime_settings *settings, fr_error *err)
{
    double both = (double)(settings->model * 8 + settings->transport), range[] = {both, -both};
    forerun_reduce(runtime, range, FR_COUNT(range), FORERUN_MAX);
    return range[0] == -range[1]
               ? 0
               : fr_fail(err, "the ranks differ in their model or transport; give all the same");
}

static int set_up(forerun_runtime *runtime, const char *const *texts, bool *is_usage, fr_error *err)
{
    fr_runtime_settings settings;
    bool has_failed = fr_settings_read(&settings, texts, err) != 0;
    if (settings.transport != FR_TRANSPORT_NONE && !(runtime->world = fr_world_open(err)))
        return -1;
    *is_usage = fr_world_agree(runtime->world, has_failed, err);
    if (*is_usage)
        return -1;
    configure(runtime, &settings);
    if (check_alike(runtime, &settings, err) != 0)
        return -1;
    has_failed = (settings.device && fr_device_open(runtime, &settings, err) != 0) ||
                 fr_threads_start(runtime, err) != 0;
    if (fr_world_agree(runtime->world, has_failed, err))
        return -1;
    bool is_hidden = fr_stretch_between_runs(runtime->workers, __builtin_frame_address(0));
    int status = fr_net_open(runtime, settings.transport == FR_TRANSPORT_UCX, err);
    if (is_hidden)
        fr_stretch_end(runtime->workers);
    return status;
}

forerun_runtime *forerun_start(const char *const *settings, forerun_error *error)
{
    forerun_runtime *runtime = FR_NEW_LINES(forerun_runtime, 1);
    fr_error err;
    bool is_usage = false;
    pthread_mutex_init(&runtime->gate, NULL);
    pthread_cond_init(&runtime->opened, NULL);
    if (set_up(runtime, settings, &is_usage, &err) == 0)
        return runtime;
    fr_tell_caller(error, err.text, is_usage);
    forerun_stop(runtime);
    return NULL;
}

void forerun_stop(forerun_runtime *runtime)
{
    if (!runtime)
        return;
    if (FR_PEEK(runtime->is_running)) {
        fr_run_fail(runtime, "forerun_stop is called during a run; end that with forerun_fail");
        return;
    }
    fr_threads_stop(runtime);
    bool is_hidden =
        runtime->net && fr_stretch_between_runs(runtime->workers, __builtin_frame_address(0));
    fr_net_close(runtime);
    if (is_hidden)
        fr_stretch_end(runtime->workers);
    fr_device_close(runtime);
    fr_data_free(runtime);
    fr_pool_clear(&runtime->pool);
    for (int i = 0; i < runtime->thread_count; i++)
        FR_FREE(runtime->workers[i].deferred.at, runtime->workers[i].notes.at,
                runtime->queues[i].at);
    FR_EACH (kind, runtime->kinds)
        FR_FREE(kind->name, kind->costs.at);
    FR_FREE(runtime->kinds.at, runtime->deferred.at, runtime->workers, runtime->queues);
    pthread_mutex_destroy(&runtime->gate);
    pthread_cond_destroy(&runtime->opened);
    fr_world_close(runtime->world);
    free(runtime);
}

int forerun_define(forerun_runtime *runtime, const char *name, forerun_function *cpu)
{
    if (FR_PEEK(runtime->is_running) || !name)
        return fr_run_fail(runtime, "a kind of task needs a name, and is defined between runs");
    FR_PUSH(runtime->kinds, (fr_kind){.name = fr_copy_text(name), .cpu = cpu});
    return (int)runtime->kinds.count - 1;
}

void forerun_define_device(forerun_runtime *runtime, int kind, const char *device,
                           forerun_function *function)
{
    if (FR_PEEK(runtime->is_running) || kind < 0 || (size_t)kind >= runtime->kinds.count ||
        !device || (strcmp(device, "opencl") != 0 && strcmp(device, "cuda") != 0))
        fr_run_fail(runtime, "forerun_define_device needs a kind from forerun_define and opencl or "
                             "cuda, between runs");
    else if (strcmp(device, runtime->device_name) == 0)
        runtime->kinds.at[kind].device = function;
}

int forerun_rank(const forerun_runtime *runtime)
{
    return runtime->rank;
}

int forerun_ranks(const forerun_runtime *runtime)
{
    return runtime->ranks;
}

int forerun_workers(const forerun_runtime *runtime)
{
    return runtime->worker_count;
}

const char *forerun_setting(const forerun_runtime *runtime, const char *name)
{
    return strcmp(name, "model") == 0       ? fr_model_names[runtime->model]
           : strcmp(name, "policy") == 0    ? runtime->policy->name
           : strcmp(name, "transport") == 0 ? runtime->transport_name
           : strcmp(name, "device") == 0    ? runtime->device_name
           : strcmp(name, "placement") == 0 ? runtime->placement_name
                                            : NULL;
}

#include "tasks/runtime/account.h"

#include <math.h>
#include <string.h>

#include "base/system/save.h"
#include "forerun/annotate.h"
#include "tasks/runtime/net.h"
#include "tasks/runtime/policy.h"

/* Long enough to give the rate of the counter to about 0.1%. */
#define CALIBRATION_NS (50 * FR_US)

static const char *const tally_names[FR_TALLY_COUNT] = {
    "tasks", "steals", "remote_steals", "messages", "bytes_sent", "device_bytes", "evictions"};

/* The kernel keeps time by the cycle counter only if that runs evenly and alike on all cores. */
static bool trusts_counter(void)
{
    char source[16];
    fr_read_head("/sys/devices/system/clocksource/clocksource0/current_clocksource", source,
                 sizeof source);
    return strcmp(source, "tsc\n") == 0;
}

void fr_account_start(forerun_runtime *runtime)
{
    runtime->uses_counter = trusts_counter();
    int64_t begin_ns = fr_now_ns(), begin = fr_ticks(runtime->uses_counter), ns;
    while ((ns = fr_now_ns() - begin_ns) < CALIBRATION_NS)
        continue;
    runtime->ticks_per_us = fr_max((fr_ticks(runtime->uses_counter) - begin) * FR_US / ns, 1);
}

void fr_account_begin_run(fr_worker *worker, const uintptr_t *frame)
{
    const forerun_runtime *runtime = worker->runtime;
    worker->phase = FR_PHASE_IDLE;
    worker->since = runtime->begin_ticks;
    worker->frame = frame;
    worker->noise_checked_ns = fr_now_ns();
    fr_noise noise = runtime->noise;
    noise.seed += runtime->runs;
    worker->noise = fr_noise_start(&noise, (uint64_t)runtime->rank, (uint64_t)worker->index,
                                   worker->noise_checked_ns);
    worker->is_recorded = forerun_hook != NULL;
    if (!worker->is_recorded)
        return;
    fr_stretch_begin(worker, FR_STRETCH_SCHEDULE, (const char *)forerun_run + 1);
    fr_note_add(worker, FR_NOTE_BEGIN_RUN, (uint64_t)worker->index, runtime->runs);
    fr_note_add(worker, FR_NOTE_POLICY, runtime->policy->order, fr_drives_device(worker));
}

void fr_account_end_run(fr_worker *worker)
{
    const forerun_runtime *runtime = worker->runtime;
    /* The worker has gone on idling between the end of the run and noticing it, and that time is
     * taken off. */
    fr_switch(worker, FR_PHASE_IDLE);
    int64_t excess = worker->since - FR_PEEK(runtime->end_ticks);
    for (fr_task_phase phase = FR_PHASE_COUNT; phase-- > 0;) {
        int64_t cut = phase == FR_PHASE_NOISE ? 0 : fr_min(excess, worker->ticks[phase]);
        double ns = (double)(worker->ticks[phase] - cut) * runtime->ns_per_tick;
        excess -= cut;
        worker->seconds[phase] += ns / 1e9;
        worker->ticks[phase] = 0;
        fr_note_add(worker, FR_NOTE_PHASE, phase, (uint64_t)ns);
    }
    fr_note_add(worker, FR_NOTE_END_RUN, runtime->runs, 0);
    if (worker->is_recorded)
        fr_stretch_end(worker);
}

void fr_noise_serve(fr_worker *worker, bool has_worked)
{
    const forerun_runtime *runtime = worker->runtime;
    int64_t now_ns = fr_now_ns(), from_ns = has_worked ? worker->noise_checked_ns : now_ns;
    worker->noise_checked_ns = now_ns;
    if (now_ns < worker->noise.begin_ns || fr_drives_device(worker))
        return;
    int64_t end_ns = fr_noise_work(&runtime->noise, &worker->noise, from_ns, now_ns - from_ns);
    fr_task_phase before = fr_switch(worker, FR_PHASE_NOISE);
    while (worker->noise_checked_ns < end_ns && FR_PEEK(runtime->is_running))
        worker->noise_checked_ns = fr_now_ns();
    fr_switch(worker, before);
}

void fr_stretch_begin(fr_worker *worker, fr_stretch_kind kind, const void *code)
{
    forerun_call_hook(FR_HOOK_ENTER_TASKS, "", &(fr_task_stretch){kind, code, worker->frame, 0, 0});
}

void fr_stretch_end(fr_worker *worker)
{
    forerun_call_hook(FR_HOOK_LEAVE_TASKS, "",
                      &(fr_task_stretch){.notes = worker->notes.at, worker->notes.count});
    worker->notes.count = 0;
}

bool fr_stretch_between_runs(fr_worker *worker, const uintptr_t *frame)
{
    worker->frame = frame;
    if (forerun_hook)
        fr_stretch_begin(worker, FR_STRETCH_SCHEDULE, __builtin_return_address(0));
    return forerun_hook != NULL;
}

static void note_accesses(fr_worker *worker, const fr_runtime_job *job)
{
    for (const fr_data_claim *claim = job->claims; claim < job->claims + job->claim_count;
         claim++) {
        const fr_copy *copy = claim->copy;
        fr_note_add(worker,
                    claim->mode & FORERUN_WRITE ? FR_NOTE_WRITE
                    : copy                      ? FR_NOTE_COPY
                                                : FR_NOTE_READ,
                    claim->data->key, copy ? copy->version : claim->data->version);
        if (copy)
            fr_note_add(worker, FR_NOTE_FETCHED, (uint64_t)claim->data->owner,
                        claim->mode & FORERUN_READ ? copy->block.size : 0);
    }
}

void fr_record_start(const forerun_task *task)
{
    fr_worker *worker = task->worker;
    const fr_runtime_job *job = task->job;
    uint64_t step = worker->runtime->step << FR_START_STEP_SHIFT;
    if (!job) {
        fr_note_add(worker, FR_NOTE_START, task->id, step | FR_START_PROGRAM);
    } else if (task->member) {
        fr_note_add(worker, FR_NOTE_JOIN, task->id, 0);
    } else {
        fr_note_add(worker, FR_NOTE_START, task->id,
                    (task->is_on_device ? FR_START_DEVICE : 0U) |
                        (job->is_movable ? FR_START_MOVABLE : 0U) | step);
        if (job->priority)
            fr_note_add(worker, FR_NOTE_PRIORITY, (uint64_t)((int64_t)job->priority - INT32_MIN),
                        0);
        note_accesses(worker, job);
    }
    fr_stretch_end(worker);
    if (job)
        forerun_begin(worker->runtime->kinds.at[job->kind].name);
}

void fr_record_end(const forerun_task *task, const void *code)
{
    if (task->job)
        forerun_end(task->worker->runtime->kinds.at[task->job->kind].name);
    fr_stretch_begin(task->worker, FR_STRETCH_SCHEDULE, code);
    fr_note_add(task->worker, FR_NOTE_END, task->id, 0);
}

const char *forerun_measure_name(int measure)
{
    if (measure >= 0 && measure < FR_PHASE_COUNT)
        return fr_phase_field((fr_task_phase)measure);
    measure -= FR_PHASE_COUNT;
    return measure == 0                               ? "wall"
           : measure > 0 && measure <= FR_TALLY_COUNT ? tally_names[measure - 1]
                                                      : NULL;
}

double forerun_measure(const forerun_runtime *runtime, int worker, const char *name)
{
    for (int i = 0; worker >= 0 && worker < runtime->thread_count && forerun_measure_name(i); i++)
        if (strcmp(forerun_measure_name(i), name) == 0)
            return i < FR_PHASE_COUNT ? runtime->workers[worker].seconds[i]
                   : i == FR_PHASE_COUNT
                       ? runtime->wall_s
                       : (double)runtime->workers[worker].tallies[i - FR_PHASE_COUNT - 1];
    return NAN;
}

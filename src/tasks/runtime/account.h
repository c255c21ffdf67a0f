/* Where a worker's time goes: its phases, the noise that it is made to suffer, and what it tells
 * the recorder. A worker is in exactly one phase from the start of a run to its end. */
#ifndef FR_TASKS_RUNTIME_ACCOUNT_H
#define FR_TASKS_RUNTIME_ACCOUNT_H

#include "base/system/clock.h"
#include "tasks/runtime/runtime.h"

/* Charges the time since the last switch, and returns the phase that it went to. */
static inline fr_task_phase fr_switch(fr_worker *worker, fr_task_phase phase)
{
    int64_t now = fr_ticks(worker->runtime->uses_counter);
    fr_task_phase before = worker->phase;
    worker->ticks[before] += now - worker->since;
    worker->since = now;
    worker->phase = phase;
    return before;
}

/* Picks the clock, and finds its rate. */
void fr_account_start(forerun_runtime *runtime);
/* `frame` is a word on the caller's stack, which stays as it is until the run ends. */
void fr_account_begin_run(fr_worker *worker, const uintptr_t *frame);
/* Needs the runtime's end_ticks and ns_per_tick. */
void fr_account_end_run(fr_worker *worker);

void fr_noise_serve(fr_worker *worker, bool has_worked);

/* Interruptions are served before the worker next does anything that others can see, which to
 * them is the same as at once. One that has come and gone while it idled costs nothing. */
static inline void fr_suffer_noise(fr_worker *worker, bool has_worked)
{
    if (worker->runtime->noise.count)
        fr_noise_serve(worker, has_worked);
}

static inline void fr_note_add(fr_worker *worker, fr_note_kind kind, uint64_t key, uint64_t extra)
{
    if (worker->is_recorded)
        FR_PUSH(worker->notes, (fr_note){kind, key, extra});
}

/* These are for a worker that is recorded. A stretch is time in the runtime. */
void fr_stretch_begin(fr_worker *worker, fr_stretch_kind kind, const void *code);
void fr_stretch_end(fr_worker *worker);
/* Keeps the caller's calls to MPI out of a recording, as those within runs are, until it ends the
 * stretch. Returns whether there is one. */
bool fr_stretch_between_runs(fr_worker *worker, const uintptr_t *frame);
/* They surround the function of a task, or a piece of the program. */
void fr_record_start(const forerun_task *task);
void fr_record_end(const forerun_task *task, const void *code);

#endif

/* Records a sweep's runs. Each takes a process, since recording changes the environment. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "cli/command.h"
#include "cli/sweep.h"
#include "findings/report.h"
#include "format/directory.h"
#include "format/record.h"
#include "launch/worker.h"

typedef struct {
    const fr_sweep *sweep;
    fr_sweep_run *run;
    int64_t begin_ns;
} attempt;

/* `record` expands %j. */
static char *partial_pattern(const char *stem)
{
    char *pattern = fr_alloc(2 * strlen(stem) + sizeof FR_PARTIAL_SUFFIX, 1), *to = pattern;
    for (; *stem; *to++ = *stem++)
        if (*stem == '%')
            *to++ = '%';
    stpcpy(to, FR_PARTIAL_SUFFIX);
    return pattern;
}

/* What `fit` would leave out is no success: a script may hide that its job has crashed. */
static bool is_whole(const char *path)
{
    fr_trace *trace = fr_load_run(path, 0, (fr_window){0});
    bool whole = trace && fr_trace_is_complete(trace);
    if (trace && !whole)
        fr_say("the run is incomplete: a process did not end well, or events were lost");
    fr_trace_free(trace);
    return whole;
}

static int record(void *context)
{
    const attempt *now = context;
    const fr_sweep_grid *grid = &now->sweep->grid;
    fr_record_request request = now->sweep->settings;
    char **command = fr_sweep_grid_command(grid, now->run->point, request.command),
         *output = partial_pattern(now->run->stem), *path;
    request.command = command;
    request.output = output;
    for (size_t axis = 0; axis < grid->axes.count; axis++)
        fr_record_put(
            &request.records, FR_RECORD_PARAMETER, FR_NOTHING,
            FR_TEXTS(grid->axes.at[axis].name, fr_sweep_grid_value(grid, now->run->point, axis)));
    int status = fr_record_job(&request, &path);
    if (status == 0 && !(path && is_whole(path)))
        status = FR_EXIT_CANNOT_RECORD;
    fr_sweep_grid_command_free(command);
    free(output);
    free(path);
    return status;
}

static void tick(void *context)
{
    const attempt *now = context;
    fr_sweep_show_progress(now->sweep, now->run, fr_now_ns() - now->begin_ns);
}

/* A run that is interrupted stays pending, even if its program makes an orderly exit. */
static int record_run(const fr_sweep *sweep, fr_sweep_run *run, fr_workers *workers, fr_error *err)
{
    int log = fr_sweep_prepare(run->stem, err);
    if (log < 0)
        return -1;
    attempt now = {sweep, run, fr_now_ns()};
    int status = fr_workers_run(workers, &(fr_assignment){record, tick, &now, log}),
        failure = errno;
    close(log);
    fr_sweep_show_progress(sweep, NULL, 0);
    if (status < 0)
        return fr_fail(err, "cannot start a process: %s; resume later", strerror(failure));
    if (fr_workers_are_stopped(workers))
        return 0;
    if ((!status || fr_sweep_has(run->stem, FR_PARTIAL_SUFFIX)) &&
        fr_sweep_settle(run->stem, status ? FR_FAILED_SUFFIX : FR_RUN_SUFFIX, err) != 0)
        return -1;
    run->state = status ? FR_SWEEP_FAILED : FR_SWEEP_RECORDED;
    run->status = status;
    run->ns = fr_now_ns() - now.begin_ns;
    if (!sweep->json)
        fr_sweep_show_run(sweep, run);
    return 0;
}

int fr_sweep_record(fr_sweep *sweep)
{
    fr_workers workers = fr_workers_begin();
    fr_error err;
    int result = 0;
    for (size_t i = 0; result == 0 && i < sweep->runs.count; i++)
        if (sweep->runs.at[i].state == FR_SWEEP_PENDING && !fr_workers_are_stopped(&workers))
            result = record_run(sweep, &sweep->runs.at[i], &workers, &err);
    fr_workers_end(&workers);
    if (result != 0)
        fr_say("%s", err.text);
    if (workers.stopped_by)
        return 128 + workers.stopped_by;
    return result || fr_sweep_count(sweep, FR_SWEEP_FAILED) ? FR_EXIT_ERROR : 0;
}

/* Records a sweep's runs. Each takes a process, since recording changes the environment. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/system/clock.h"
#include "base/system/process.h"
#include "cli/input.h"
#include "cli/sweep.h"
#include "explain/report/report.h"
#include "format/directory.h"
#include "record/launch/program.h"
#include "record/launch/worker.h"

typedef struct {
    const fr_sweep *sweep;
    fr_sweep_run *run;
    int64_t begin_ns;
    int64_t sweep_wall_ns; /* when the sweep began */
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

/* The system's programs and libraries change with its updates, which are no rebuild. */
static bool is_users(const char *path)
{
    return path && *path && !fr_name_fits(path, "/{usr/bin,usr/sbin,usr/lib*,bin,sbin,lib*}/*") &&
           fr_library_kind_of(path) != FR_LIBRARY_FORERUN;
}

static bool note_program(const attempt *now, const char *path)
{
    return is_users(path) && fr_sweep_note_program(now->sweep->folder, path, now->sweep_wall_ns);
}

/* A run knows only those libraries that it has samples of. */
static void note_with_libraries(const attempt *now, const char *program)
{
    if (!note_program(now, program))
        return;
    FR_AUTO char *lines = fr_output_of((char *[]){"ldd", "--", (char *)program, NULL}, NULL);
    char *rest = lines;
    for (char *line; (line = strsep(&rest, "\n"));) {
        char *arrow = strstr(line, " => "), *address = strstr(line, " (0x");
        if (address) {
            *address = '\0';
            note_program(now, arrow ? arrow + strlen(" => ") : line + strspn(line, "\t"));
        }
    }
}

/* Those that ran, their libraries, and the scripts that the command names. */
static void note_programs(const attempt *now, const fr_source *source, char *const *command)
{
    for (size_t i = 0; i < source->processes.count; i++)
        if (!i || source->processes.at[i].program != source->processes.at[i - 1].program)
            note_with_libraries(now, fr_name(source, source->processes.at[i].program));
    for (size_t i = 0; i < source->builds.size; i++)
        if (source->builds.entries[i].value)
            note_program(now, fr_name(source, (uint32_t)source->builds.entries[i].key));
    for (; *command; command++) {
        FR_AUTO char *path = fr_name_fits(*command, "*.{py,sh,jl,R,pl,js,jar}")
                                 ? fr_copy_text(*command)
                                 : fr_program_locate(*command, true);
        if (is_users(path))
            note_program(now, *command);
    }
}

/* What `fit` would leave out is no success: a script may hide that its job has crashed. */
static bool accept_run(const attempt *now, const char *path, char *const *command)
{
    fr_trace *trace = fr_load_run(path, (fr_selection){0});
    bool whole = trace && fr_trace_is_complete(trace);
    if (whole)
        note_programs(now, fr_trace_source(trace), command);
    else if (trace)
        fr_say("the run is incomplete: %s",
               fr_trace_source(trace)->gaps.count
                   ? fr_trace_name(trace, fr_trace_source(trace)->gaps.at[0])
                   : "a process did not end well, or events were lost");
    fr_trace_free(trace);
    return whole;
}

static int record(void *context)
{
    const attempt *now = context;
    const fr_sweep_grid *grid = &now->sweep->grid;
    fr_record_request request = now->sweep->settings;
    FR_SCOPED(fr_texts) command = fr_sweep_grid_command(grid, now->run->point, request.command);
    FR_AUTO char *output = partial_pattern(now->run->stem), *path = NULL;
    request.command = command.at;
    request.output = output;
    for (size_t axis = 0; axis < grid->axes.count; axis++)
        fr_record_add_parameter(&request, grid->axes.at[axis].name,
                                fr_sweep_grid_value(grid, now->run->point, axis));
    int status = fr_record_job(&request, &path);
    if (status == 0 && !(path && accept_run(now, path, command.at)))
        status = FR_EXIT_CANNOT_RECORD;
    return status;
}

static void tick(void *context)
{
    const attempt *now = context;
    fr_sweep_show_progress(now->sweep, now->run, fr_now_ns() - now->begin_ns);
}

/* A run that is interrupted stays pending, even if its program makes an orderly exit. */
static int record_run(const fr_sweep *sweep, fr_sweep_run *run, fr_workers *workers,
                      int64_t sweep_wall_ns, fr_error *err)
{
    int log = fr_sweep_prepare(run->stem, err);
    if (log < 0)
        return -1;
    attempt now = {sweep, run, fr_now_ns(), sweep_wall_ns};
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
    int64_t wall_ns = fr_clock_ns(CLOCK_REALTIME_COARSE);
    int result = 0;
    for (size_t i = 0; result == 0 && i < sweep->runs.count; i++)
        if (sweep->runs.at[i].state == FR_SWEEP_PENDING && !fr_workers_are_stopped(&workers))
            result = record_run(sweep, &sweep->runs.at[i], &workers, wall_ns, &err);
    fr_workers_end(&workers);
    if (result != 0)
        fr_say("%s", err.text);
    if (workers.stopped_by)
        return 128 + workers.stopped_by;
    return result || fr_sweep_count(sweep, FR_SWEEP_FAILED) ? FR_EXIT_ERROR : 0;
}

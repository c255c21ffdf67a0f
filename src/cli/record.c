#include "cli/record.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "base/system/clock.h"
#include "base/text/quantity.h"
#include "base/text/units.h"
#include "cli/command.h"
#include "format/directory.h"
#include "format/host.h"
#include "format/record.h"
#include "record/launch/accounting.h"
#include "record/launch/allocation.h"
#include "record/launch/child.h"
#include "record/launch/environment.h"
#include "record/launch/hosts.h"
#include "record/launch/naming.h"
#include "record/launch/program.h"
#include "record/launch/secrets.h"
#include "record/launch/watch.h"
#include "trace/read/run.h"

typedef struct {
    fr_record_request *request;
    char *const *program; /* the command from the program's name on */
    bool inside, speaks; /* inside a launcher, the first rank speaks for all */
    bool uses_mpi; /* the program is linked with it */
    fr_watch watch;
} recording;

int fr_refuse_program(const char *word)
{
    if (strchr(word, '/') && access(word, F_OK) == 0) {
        fr_say("cannot run %s: it is not an executable file; check its mode", word);
        return FR_EXIT_CANNOT_RUN;
    }
    if (access(word, X_OK) == 0)
        fr_say("cannot run %s: it is not on the PATH; write ./%s", word, word);
    else
        fr_say("cannot run %s: there is no such program; check its name and the PATH", word);
    return FR_EXIT_NOT_FOUND;
}

/* Returns whether there is an obstacle, after saying so. */
static bool inspect_program(recording *job)
{
    FR_AUTO char *path = fr_program_locate(job->program[0], true);
    fr_program program = path ? fr_program_inspect(path) : (fr_program){0};
    job->uses_mpi = *program.mpi_library;
    if (program.obstacle && job->speaks)
        fr_say("%s %s", path, program.obstacle);
    return program.obstacle;
}

static void describe_job(void *context, fr_bytes *records)
{
    const recording *job = context;
    FR_SCOPED(fr_texts) words = fr_words_to_store(job->request->command, job->program);
    const fr_texts *parameters = &job->request->parameters;
    for (size_t i = 0; i < parameters->count; i += 2)
        fr_words_hide_parameter(&words, parameters->at[i], parameters->at[i + 1]);
    fr_record_put(records, FR_RECORD_JOB,
                  FR_NUMBERS((uint64_t)fr_clock_ns(CLOCK_REALTIME),
                             job->request->budget_bytes ? job->request->budget_bytes
                                                        : FR_DEFAULT_BUDGET_BYTES,
                             job->speaks),
                  (const char *const *)words.at, words.count);
    for (size_t i = 0; i < parameters->count; i += 2) {
        FR_AUTO char *value = fr_value_to_store(parameters->at[i], parameters->at[i + 1]);
        fr_record_put(records, FR_RECORD_PARAMETER, FR_NOTHING, FR_TEXTS(parameters->at[i], value));
    }
    if (fr_batch_job_id())
        fr_record_put(records, FR_RECORD_BATCH_JOB, FR_NOTHING, FR_TEXTS(fr_batch_job_id()));
    if (fr_batch_job_id() && fr_allocated_cpus())
        fr_record_put(records, FR_RECORD_ALLOCATION, FR_NUMBERS(fr_allocated_cpus()), FR_NOTHING);
    for (size_t i = 0; i < job->request->noise.count; i++) {
        FR_AUTO char *note = fr_format("Noise was injected: interruptions of %s.",
                                       fr_show_noise_source(&job->request->noise.sources[i]).text);
        fr_record_put(records, FR_RECORD_NOTE, FR_NOTHING, FR_TEXTS(note));
    }
    FR_SCOPED(fr_index) hosts =
        fr_hosts_expected(job->request->command, (size_t)(job->program - job->request->command));
    for (uint32_t i = 0; i < hosts.count; i++)
        fr_record_put(records, FR_RECORD_EXPECTED_HOST, FR_NOTHING,
                      FR_TEXTS(fr_index_key(&hosts, i)));
}

/* Returns as fr_watch_begin does. */
static int start_recording(recording *job, fr_error *err)
{
    FR_AUTO char *recorder = fr_own_file(FR_RECORDER_FILE);
    if (access(recorder, R_OK) != 0 || strchr(recorder, ':')) {
        fr_fail(err,
                "cannot use the recorder %s; install Forerun again, under a path with no colon",
                recorder);
        return FR_WATCH_NO_RUN;
    }
    FR_AUTO char *name = fr_run_name(job->request->output, job->program);
    const fr_watch_request wanted = {name,
                                     job->inside ? fr_launch_key() : fr_random_key(),
                                     job->inside ? fr_launcher_rank() : -1,
                                     job->request->force,
                                     job->uses_mpi && !job->request->output,
                                     describe_job,
                                     job};
    void (*on_limit)(int) = signal(SIGXFSZ, SIG_IGN);
    int result = fr_watch_begin(&job->watch, &wanted, err);
    signal(SIGXFSZ, on_limit);
    if (result == 0 && job->speaks && strcmp(job->watch.run, name) != 0 && access(name, F_OK) == 0)
        fr_say("%s %s and is kept; recording to %s", name,
               wanted.force && fr_run_is_live(name) ? "is still being recorded" : "exists",
               job->watch.run);
    if (result != 0)
        return result;
    fr_inject_recorder(job->watch.absolute, job->watch.address, job->request->sampler);
    fr_inject_noise(&job->request->noise);
    if (!job->inside)
        fr_inject_agent();
    return 0;
}

static void check_sampler(const recording *job)
{
    if (!job->speaks || strcmp(job->request->sampler, "perf") != 0)
        return;
    int event = fr_perf_open(false);
    if (event < 0)
        fr_say("not sampled: perf events are refused here (see `forerun doctor`)");
    else
        close(event);
}

static bool summarise(const char *run)
{
    fr_error err;
    fr_source *source = fr_run_open(run, 0, false, &err);
    if (!source) {
        fr_say("%s", err.text);
        return false;
    }
    fr_run_totals totals = fr_run_measure(source);
    FR_AUTO char *path = fr_quote_path(run);
    fr_label steps = fr_show_many(source->step_count, "MPI job");
    FR_EACH (gap, source->gaps)
        fr_say("%s", fr_name(source, *gap));
    fr_say("recorded %s%s%s for %s: %s, %s in %s", source->step_count > 1 ? steps.text : "",
           source->step_count > 1 ? ", the longest with " : "",
           fr_show_many(source->rank_count, fr_member_noun(source)).text,
           fr_show_time((double)totals.length_ns).text, fr_show_many(totals.calls, "call").text,
           fr_show_bytes((double)totals.size_bytes).text, run);
    fr_say("next: forerun report %s", path);
    fr_source_free(source);
    return true;
}

static void add_to_job(const recording *job, uint32_t serial, const fr_bytes *records)
{
    void (*on_limit)(int) = signal(SIGXFSZ, SIG_IGN);
    fr_run_add_to_job(job->watch.run, job->watch.address.key, serial, records);
    signal(SIGXFSZ, on_limit);
}

/* A collector that has had no events has no file for its gaps. `lines` are cut apart. */
static void keep_gaps(const recording *job, char *lines, bool has_run)
{
    FR_AUTO fr_bytes records = {0};
    for (const char *line; (line = strsep(&lines, "\n")) && *line;) {
        fr_record_put(&records, FR_RECORD_GAP, FR_NOTHING, FR_TEXTS(line));
        if (!has_run || !job->speaks)
            fr_say("%s", line);
    }
    if (has_run && job->speaks && records.count)
        add_to_job(job, 2, &records);
}

/* Returns whether there is a run to report on. */
static bool finish_recording(recording *job, const fr_child_end *end, bool explained)
{
    const char *run = job->watch.run;
    fr_link_message answer;
    char gaps[FR_LINK_TEXT_BYTES] = "";
    fr_task_end how = end->signal   ? FR_TASK_KILLED
                      : end->status ? FR_TASK_FAILED
                                    : FR_TASK_SUCCEEDED;
    if (!fr_watch_leave(&job->watch, how, &answer, gaps)) {
        bool is_stuck = errno == ETIMEDOUT;
        if (job->speaks)
            fr_say("the collector %s, so %s may lack its end",
                   is_stuck ? "or its disk is stuck" : "was killed or ran out of memory", run);
        /* Looking at the run might hang too. */
        if (is_stuck)
            return true;
        strcpy(gaps,
               "A collector was killed or ran out of memory, so part of the job is not recorded.");
    }
    if (job->inside && !answer.status.last)
        return true;
    if (answer.status.failure)
        fr_say("could not write all of %s: %s; the job was not affected. Free some space, or "
               "choose another place with -o",
               run, strerror(answer.status.failure));
    if (answer.status.has_lost_events)
        fr_say("the collector fell behind, so some events were dropped");
    bool has_file = answer.status.has_events && !answer.status.failure,
         has_run = has_file || !fr_run_remove_if_empty(run);
    explained |= *gaps || answer.status.failure;
    if (!has_file)
        keep_gaps(job, gaps, has_run);
    if (has_run)
        return (job->inside && !answer.status.has_first_rank) || summarise(run);
    if (!explained)
        fr_say("nothing was recorded, and no run is kept: no process that can be recorded ran; "
               "`forerun doctor %s` checks the program",
               fr_program_kind_of(job->program) == FR_PROGRAM_LAUNCHER ? "PROGRAM"
                                                                       : job->program[0]);
    return false;
}

static void store_outcome(const recording *job, const fr_child_end *end, int64_t length_ns)
{
    int64_t since_s = (fr_clock_ns(CLOCK_REALTIME) - length_ns) / FR_SECOND;
    FR_AUTO fr_bytes records = {0};
    fr_record_put(&records, FR_RECORD_OUTCOME,
                  FR_NUMBERS((uint64_t)end->status, (uint64_t)length_ns,
                             fr_slurm_joules(job->inside, since_s), (uint64_t)end->signal),
                  FR_NOTHING);
    add_to_job(job, 1, &records);
}

/* Returns the command's status. Leaves job->watch.run NULL if nothing was recorded. */
static int run_command(recording *job, const char *path, bool explained)
{
    int64_t begin_ns = fr_now_ns();
    fr_child_end end =
        fr_run_child(path, job->request->command, job->inside, job->watch.link.socket);
    if (job->watch.run && job->speaks)
        store_outcome(job, &end, fr_now_ns() - begin_ns);
    if (end.failure)
        fr_say("cannot run %s: %s; check that it runs without Forerun", path,
               strerror(end.failure));
    if (job->watch.run && !finish_recording(job, &end, explained || end.failure)) {
        free(job->watch.run);
        job->watch.run = NULL;
    }
    fr_child_release_signals(&end);
    job->request->was_interrupted = end.signal == SIGINT;
    return end.status;
}

int fr_record_job(fr_record_request *request, char **run)
{
    char *const *command = request->command;
    recording job = {.request = request,
                     .program = command + fr_find_program_word(command),
                     .watch.link = FR_NO_LINK};
    job.inside = fr_is_inside_launcher() && fr_program_kind_of(command) != FR_PROGRAM_LAUNCHER;
    job.speaks = !job.inside || fr_launcher_rank() == 0;
    FR_AUTO char *path = fr_program_locate(command[0], job.inside);
    int status = path ? 0 : fr_refuse_program(command[0]);
    bool explained = path && inspect_program(&job);
    fr_error err;
    int failure = path ? start_recording(&job, &err) : 0;
    if (failure) {
        /* A job that has waited in a queue must not be lost, nor one rank of a running one. */
        bool stops = failure == FR_WATCH_NO_RUN && !fr_is_batch_job() && !job.inside;
        status = stops ? FR_EXIT_CANNOT_RECORD : 0;
        fr_say("%s%s", err.text, stops ? "" : ". The job runs unrecorded");
    }
    if (!status) {
        check_sampler(&job);
        status = run_command(&job, path, explained);
    }
    *run = job.watch.run;
    free(job.watch.absolute);
    fr_texts_free(&request->parameters);
    return status;
}

enum { OUTPUT, PARAM, BUDGET, SAMPLE, NOISE, SEED, FORCE };

static const fr_option options[] = {
    [OUTPUT] = {"output", 'o', "RUN",
                "The directory to record to; %j stands for the batch job's id. By default it is "
                "named after the program. If it exists, the next free name is taken."},
    [PARAM] = {"param", 0, "NAME=VALUE",
               "Store a parameter of the job with the run. May be repeated."},
    [BUDGET] = {"budget", 0, "SIZE",
                "The most that the run may take; 2GB by default. Past it the profile stays exact, "
                "and the trace keeps windows spread over the job."},
    [SAMPLE] = {"sample", 0, "HOW",
                "How to sample functions: auto (the default), perf, timer or off."},
    [NOISE] = {"noise", 0, "RATE:TIME",
               "Interrupt each thread at random with a signal, as `forerun predict --noise` "
               "simulates it: 200Hz:1ms. May be repeated."},
    [SEED] = {"seed", 0, "N", "Draw the noise from this seed; by default 0."},
    [FORCE] = {"force", 0, NULL,
               "Replace a run of the same name, unless it is still being recorded. Nothing else is "
               "ever replaced."},
    {0},
};

int fr_read_budget(const fr_command *command, const char *value, fr_record_request *request)
{
    double bytes;
    if (!fr_parse_bytes(value, &bytes) || bytes < 1e5)
        return fr_usage_error(
            command, "--budget needs a size of 100kB or more, such as 500MB, not `%s`", value);
    request->budget_bytes = (uint64_t)bytes;
    return 0;
}

int fr_read_sampler(const fr_command *command, const char *value, fr_record_request *request)
{
    if (!fr_name_fits(value, "auto perf timer off"))
        return fr_usage_error(command, "--sample takes auto, perf, timer or off, not `%s`", value);
    request->sampler = value;
    return 0;
}

void fr_record_add_parameter(fr_record_request *request, const char *name, const char *value)
{
    FR_PUSH(request->parameters, fr_copy_text(name));
    FR_PUSH(request->parameters, fr_copy_text(value));
}

static int read_option(const fr_command *command, const fr_given_option *given,
                       fr_record_request *request)
{
    const char *value = given->value;
    if (given->option == FORCE) {
        request->force = true;
    } else if (given->option == OUTPUT) {
        if (!*value)
            return fr_usage_error(command, "-o needs a name");
        request->output = value;
    } else if (given->option == BUDGET) {
        return fr_read_budget(command, value, request);
    } else if (given->option == SAMPLE) {
        return fr_read_sampler(command, value, request);
    } else if (given->option == NOISE) {
        fr_error err;
        if (fr_noise_parse(&request->noise, value, &err) != 0)
            return fr_usage_error(command, "--noise: %s", err.text);
    } else if (given->option == SEED) {
        char *end;
        request->noise.seed = strtoull(value, &end, 10);
        if (*end || *value < '0' || *value > '9')
            return fr_usage_error(command, "--seed needs a whole number from 0 up, not `%s`",
                                  value);
    } else {
        int length = (int)strcspn(value, "=");
        if (!length || !value[length])
            return fr_usage_error(
                command, "--param needs a name and a value, such as n=1000, not `%s`", value);
        FR_AUTO char *name = fr_format("%.*s", length, value);
        fr_record_add_parameter(request, name, value + length + 1);
    }
    return 0;
}

static int run(const fr_arguments *arguments)
{
    fr_record_request request = {.sampler = "auto", .command = arguments->operands};
    FR_EACH (given, arguments->options) {
        int status = read_option(arguments->command, given, &request);
        if (status) {
            fr_texts_free(&request.parameters);
            return status;
        }
    }
    char *path;
    int status = fr_record_job(&request, &path);
    free(path);
    /* Only if its command has died of Ctrl-C does a shell stop a loop or a script. */
    if (request.was_interrupted)
        raise(SIGINT);
    return status;
}

const fr_command fr_command_record = {
    "record",
    "-- COMMAND...",
    "Run a job, unmodified, and record it. Put this before the launcher or after it: `forerun "
    "record -- mpirun ./app`, or `mpirun forerun record -- ./app`. It exits with the program's "
    "status.",
    options,
    1,
    SIZE_MAX,
    true,
    run};

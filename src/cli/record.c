#include "cli/record.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/quantity.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/command.h"
#include "format/directory.h"
#include "format/host.h"
#include "format/record.h"
#include "launch/accounting.h"
#include "launch/child.h"
#include "launch/environment.h"
#include "launch/hosts.h"
#include "launch/naming.h"
#include "launch/program.h"
#include "sources/run.h"

typedef struct {
    const fr_record_request *request;
    char *const *program; /* the command from the program's name on */
    bool inside, speaks; /* inside a launcher, the first rank speaks for all */
    uint64_t key;
    char *run;
    int collector;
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

/* Returns whether there is one. */
static bool warn_of_obstacle(const recording *job)
{
    char *path = fr_program_locate(job->program[0], true);
    const char *obstacle = path ? fr_program_inspect(path).obstacle : NULL;
    if (obstacle && job->speaks)
        fr_say("%s %s", path, obstacle);
    free(path);
    return obstacle;
}

static int create_run(recording *job, fr_bytes *records, fr_error *err)
{
    size_t words = 0;
    while (job->program[words])
        words++;
    /* The launcher's words stay out: they may set variables that hold secrets. */
    fr_record_put(records, FR_RECORD_JOB,
                  FR_NUMBERS((uint64_t)fr_clock_ns(CLOCK_REALTIME), job->request->budget_bytes
                                                                        ? job->request->budget_bytes
                                                                        : FR_DEFAULT_BUDGET_BYTES),
                  (const char *const *)job->program, words);
    if (fr_batch_job())
        fr_record_put(records, FR_RECORD_BATCH_JOB, FR_NOTHING, FR_TEXTS(fr_batch_job()));
    for (size_t i = 0; i < job->request->noise.count; i++) {
        char *note = fr_format("Noise was injected: interruptions of %s.",
                               fr_show_noise_source(&job->request->noise.sources[i]).text);
        fr_record_put(records, FR_RECORD_NOTE, FR_NOTHING, FR_TEXTS(note));
        free(note);
    }
    fr_index hosts =
        fr_hosts_expected(job->request->command, (size_t)(job->program - job->request->command));
    for (uint32_t i = 0; i < hosts.count; i++)
        fr_record_put(records, FR_RECORD_EXPECTED_HOST, FR_NOTHING,
                      FR_TEXTS(fr_index_key(&hosts, i)));
    fr_index_free(&hosts);
    char *name = fr_run_name(job->request->output, job->program);
    void (*on_limit)(int) = signal(SIGXFSZ, SIG_IGN);
    job->run = fr_claim_free_name(name, job->key, records, job->request->force, err);
    signal(SIGXFSZ, on_limit);
    if (job->run && job->speaks && strcmp(job->run, name) != 0)
        fr_say("%s exists and is kept; recording to %s", name, job->run);
    free(name);
    return job->run ? 0 : -1;
}

static int start_recording(recording *job, fr_bytes *records, fr_error *err)
{
    char *recorder = fr_own_file(FR_RECORDER_FILE);
    int result =
        access(recorder, R_OK) == 0 && !strchr(recorder, ':')
            ? create_run(job, records, err)
            : fr_fail(
                  err,
                  "cannot use the recorder %s; install Forerun again, under a path with no colon",
                  recorder);
    free(recorder);
    if (result != 0)
        return result;
    char *absolute = realpath(job->run, NULL);
    job->collector = absolute ? fr_collector_watch(absolute, job->key) : -1;
    if (job->collector < 0) {
        result =
            fr_fail(err, "cannot start the collector: %s; see `forerun doctor`", strerror(errno));
        fr_run_remove_if_empty(job->run);
    } else {
        fr_inject_recorder(absolute, job->key, job->request->sampler);
        fr_inject_noise(&job->request->noise);
        if (!job->inside)
            fr_inject_agent();
    }
    free(absolute);
    return result;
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
    char *path = fr_quote_path(run);
    fr_label steps = fr_show_many(source->step_count, "MPI job");
    fr_say("recorded %s%s%s for %s: %s, %s in %s", source->step_count > 1 ? steps.text : "",
           source->step_count > 1 ? ", the longest with " : "",
           fr_show_many(source->rank_count, fr_member_noun(source)).text,
           fr_show_time((double)totals.length_ns).text, fr_show_many(totals.calls, "call").text,
           fr_show_bytes((double)totals.size_bytes).text, run);
    fr_say("next: forerun report %s", path);
    free(path);
    fr_source_free(source);
    return true;
}

/* Returns whether there is a run to report on. */
static bool finish_recording(const recording *job, bool explained)
{
    fr_link_message answer = {0};
    if (!fr_collector_leave(job->collector, &answer))
        fr_say("the collector was killed or does not answer, so %s may lack its end", job->run);
    if (job->inside && !answer.status.last)
        return true;
    if (answer.status.failure)
        fr_say("could not write all of %s: %s; the job was not affected. Free some space, or "
               "choose another place with -o",
               job->run, strerror(answer.status.failure));
    if (!fr_run_remove_if_empty(job->run))
        return (job->inside && !answer.status.has_first_rank) || summarise(job->run);
    if (!explained && !answer.status.failure)
        fr_say("nothing was recorded, and no run is kept: no process that can be recorded ran; "
               "`forerun "
               "doctor %s` checks the program",
               fr_is_launcher(job->program[0]) ? "PROGRAM" : job->program[0]);
    return false;
}

static void store_outcome(const recording *job, int status, int64_t length_ns)
{
    int64_t since_s = (fr_clock_ns(CLOCK_REALTIME) - length_ns) / (1000 * FR_MS);
    fr_bytes records = {0};
    fr_record_put(
        &records, FR_RECORD_OUTCOME,
        FR_NUMBERS((uint64_t)status, (uint64_t)length_ns, fr_slurm_joules(job->inside, since_s)),
        FR_NOTHING);
    void (*on_limit)(int) = signal(SIGXFSZ, SIG_IGN);
    fr_run_add_outcome(job->run, job->key, &records);
    signal(SIGXFSZ, on_limit);
    free(records.at);
}

int fr_record_job(fr_record_request *request, char **run)
{
    char *const *command = request->command;
    recording job = {
        .request = request, .program = command + fr_find_program_word(command), .collector = -1};
    job.inside = fr_is_inside_launcher() && !fr_is_launcher(command[0]);
    job.speaks = !job.inside || fr_is_first_rank();
    job.key = job.inside ? fr_launch_key() : fr_random_key();
    char *path = fr_program_locate(command[0], job.inside);
    int status = path ? 0 : fr_refuse_program(command[0]), failure = 0;
    bool explained = path && warn_of_obstacle(&job);
    fr_error err;
    if (path && start_recording(&job, &request->records, &err) != 0) {
        /* A job that has waited in a queue must not be lost, nor one rank of a running one. */
        status = fr_batch_job() || job.inside ? 0 : FR_EXIT_CANNOT_RECORD;
        fr_say("%s%s", err.text, status ? "" : ". The job runs unrecorded");
    }
    int64_t begin_ns = fr_now_ns();
    if (!status)
        status = fr_run_child(path, command, job.inside, &failure);
    if (job.collector >= 0 && job.speaks)
        store_outcome(&job, status, fr_now_ns() - begin_ns);
    if (failure)
        fr_say("cannot run %s: %s; check that it runs without Forerun", path, strerror(failure));
    if (job.collector < 0 || !finish_recording(&job, explained || failure)) {
        free(job.run);
        job.run = NULL;
    }
    *run = job.run;
    free(path);
    free(request->records.at);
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
               "simulates it: 200Hz:1ms. "
               "May be repeated."},
    [SEED] = {"seed", 0, "N", "Draw the noise from this seed; by default 0."},
    [FORCE] = {"force", 0, NULL, "Replace a run of the same name. Nothing else is ever replaced."},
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
    if (strcmp(value, "auto") != 0 && strcmp(value, "perf") != 0 && strcmp(value, "timer") != 0 &&
        strcmp(value, "off") != 0)
        return fr_usage_error(command, "--sample takes auto, perf, timer or off, not `%s`", value);
    request->sampler = value;
    return 0;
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
        char *name = fr_format("%.*s", length, value);
        fr_record_put(&request->records, FR_RECORD_PARAMETER, FR_NOTHING,
                      FR_TEXTS(name, value + length + 1));
        free(name);
    }
    return 0;
}

static int run(const fr_arguments *arguments)
{
    fr_record_request request = {.sampler = "auto", .command = arguments->operands};
    for (size_t i = 0; i < arguments->options.count; i++) {
        int status = read_option(arguments->command, &arguments->options.at[i], &request);
        if (status) {
            free(request.records.at);
            return status;
        }
    }
    char *path;
    int status = fr_record_job(&request, &path);
    free(path);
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

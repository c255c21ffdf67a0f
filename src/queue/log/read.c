#include <math.h>
#include <string.h>
#include <time.h>

#include "base/containers/hash.h"
#include "base/text/file.h"
#include "base/text/units.h"
#include "queue/log/columns.h"

enum { MOST_LOG_BYTES = 2000000000 };

/* These keep the simulation's milliseconds far from overflow. */
#define LATEST_SUBMIT_S 1e11
#define LONGEST_RUN_S 1e8

/* The first that knows the text reads it. */
static const struct {
    const char *name;
    int (*read)(fr_log_reader *in, char *text);
} formats[] = {{"swf", fr_log_read_swf}, {"sacct", fr_log_read_sacct}, {"csv", fr_log_read_csv}};

const struct fr_drop_name fr_drop_names[FR_DROP_REASONS] = {
    [FR_DROP_UNREADABLE] = {"unreadable", "unreadable"},
    [FR_DROP_REPEATED] = {"repeated", "listed twice"},
    [FR_DROP_NO_SUBMIT] = {"no_submit_time", "without a submit time"},
    [FR_DROP_NEVER_STARTED] = {"never_started", "never started"},
    [FR_DROP_NO_RUN_TIME] = {"no_run_time", "without a run time"},
    [FR_DROP_NO_SIZE] = {"no_size", "without a size"},
    [FR_DROP_TOO_LARGE] = {"too_large", "larger than the machine"},
};

void fr_log_add_unreadable(fr_log_reader *in, size_t line, const char *format, ...)
{
    if (in->log->dropped[FR_DROP_UNREADABLE]++ >= FR_MAX_NAMED_LINES)
        return;
    char *why = FR_FORMAT_ARGUMENTS(format);
    FR_PUSH(in->log->unreadable, (fr_unreadable_line){line, why});
}

static uint32_t number_of(fr_index *names, const char *name)
{
    return *name ? fr_index_add_text(names, name) : FR_NONE;
}

/* Dumps of neighbouring periods both list a job that ran across the border; the later is whole. */
static bool is_repeat(fr_log_reader *in, const char *id, const fr_batch_job *job)
{
    fr_batch_log *log = in->log;
    uint64_t key =
        fr_hash_text(fr_hash_pair((uint64_t)job->submit_s, (uint64_t)job->real_wait_s), id);
    uint32_t known = fr_map_get(&in->seen, key);
    if (!known) {
        fr_map_set(&in->seen, key, (uint32_t)log->jobs.count + 1);
        return false;
    }
    fr_batch_job *first = &log->jobs.at[known - 1];
    if (job->run_s > first->run_s) {
        first->run_s = job->run_s;
        first->request_s = job->request_s;
    }
    return true;
}

static int drop(fr_log_reader *in, fr_drop_reason reason)
{
    in->log->dropped[reason]++;
    return 0;
}

int fr_log_add(fr_log_reader *in, size_t line, const fr_log_record *record)
{
    fr_batch_log *log = in->log;
    double request = record->request >= 1 ? fmin(record->request, UINT32_MAX) : record->run,
           run = fmin(record->run, request),
           nodes = ceil(floor(record->size) / (log->counts_cores ? in->options.cores_per_node : 1));
    if (record->submit > LATEST_SUBMIT_S || run > LONGEST_RUN_S) {
        fr_log_add_unreadable(
            in, line, "its %s; give seconds, or name the unit as in --columns %s=HEADING:ms",
            run > LONGEST_RUN_S ? "run time is over three years"
                                : "submit time is after the year 5000",
            run > LONGEST_RUN_S ? "run" : "submit");
        return 0;
    }
    if (record->submit <= -1)
        return drop(in, FR_DROP_NO_SUBMIT);
    if (run < 1)
        return drop(in, record->never_started ? FR_DROP_NEVER_STARTED : FR_DROP_NO_RUN_TIME);
    if (nodes < 1 || nodes > in->options.most_nodes)
        return drop(in, nodes < 1 ? FR_DROP_NO_SIZE : FR_DROP_TOO_LARGE);
    fr_batch_job job = {
        .submit_s = (int64_t)record->submit,
        .run_s = (uint32_t)run,
        .request_s = (uint32_t)request,
        .real_wait_s = record->wait >= 0 && record->wait < INT32_MAX ? (int32_t)record->wait : -1,
        .nodes = (uint32_t)nodes,
        .id = (uint32_t)log->ids.count,
        .user = number_of(&log->users, record->user),
        .application = number_of(&log->applications, record->application),
        .is_marked = record->is_marked};
    if (in->drops_repeats && *record->id && is_repeat(in, record->id, &job))
        return drop(in, FR_DROP_REPEATED);
    if (log->jobs.count == FR_MAX_BATCH_JOBS)
        return fr_fail(in->err, "%s:%zu: there are over 20 million jobs; take a shorter period",
                       in->path, line);
    FR_PUSH_ALL(log->ids, record->id, strlen(record->id) + 1);
    log->overran += floor(record->run) > request;
    log->far_overran += record->run >= FR_FAR_OVERRUN * request;
    log->without_request += record->request < 1;
    log->unfinished += record->is_unfinished;
    FR_PUSH(log->jobs, job);
    return 0;
}

FR_ORDERING(by_submit, fr_batch_job, FR_UP(submit_s), FR_UP(id))

static int finish(fr_log_reader *in)
{
    fr_batch_log *log = in->log;
    size_t dropped = fr_batch_log_dropped(log), usual = 0;
    if (2 * log->dropped[FR_DROP_UNREADABLE] > dropped + log->jobs.count)
        return fr_fail(in->err, "%s:%zu: %s (%zu of %s are unreadable)", in->path,
                       log->unreadable.at[0].line, log->unreadable.at[0].why,
                       log->dropped[FR_DROP_UNREADABLE],
                       fr_show_many(dropped + log->jobs.count, "record").text);
    for (size_t reason = 0; reason < FR_DROP_REASONS; reason++)
        usual = log->dropped[reason] > log->dropped[usual] ? reason : usual;
    if (!log->jobs.count && !dropped && log->steps)
        return fr_fail(in->err,
                       "%s has only job steps, whose ids have a dot as in 7.0; give the jobs' own "
                       "lines, with ids such as 7",
                       in->path);
    if (!log->jobs.count && !dropped)
        return fr_fail(in->err, "%s has no jobs; check the period that it was made for", in->path);
    if (!log->jobs.count)
        return fr_fail(in->err, "%s has no job to simulate, with %zu of %zu %s; check %s", in->path,
                       log->dropped[usual], dropped, fr_drop_names[usual].words,
                       usual == FR_DROP_TOO_LARGE ? "the machine's size and --cores-per-node"
                                                  : "its columns");
    for (size_t i = 1; i < log->jobs.count; i++)
        if (log->jobs.at[i].submit_s < log->jobs.at[i - 1].submit_s) {
            FR_SORT(log->jobs, by_submit);
            break;
        }
    return 0;
}

int fr_batch_log_parse(fr_batch_log *log, char *text, const char *path, fr_log_options options,
                       fr_error *err)
{
    *log = (fr_batch_log){0};
    fr_log_reader in = {.log = log, .path = path, .options = options, .err = err};
    int status = 1;
    tzset();
    for (size_t i = 0; i < FR_COUNT(formats) && status > 0; i++) {
        log->format = formats[i].name;
        status = formats[i].read(&in, text);
    }
    if (status > 0)
        status = fr_columns_explain(&in, text);
    free(in.seen.entries);
    return status ? -1 : finish(&in);
}

int fr_batch_log_read(fr_batch_log *log, const char *path, fr_log_options options, fr_error *err)
{
    *log = (fr_batch_log){0};
    FR_AUTO char *text = fr_text_file_load(path, MOST_LOG_BYTES, err);
    return text ? fr_batch_log_parse(log, text, path, options, err) : -1;
}

size_t fr_batch_log_dropped(const fr_batch_log *log)
{
    size_t dropped = 0;
    for (size_t reason = 0; reason < FR_DROP_REASONS; reason++)
        dropped += log->dropped[reason];
    return dropped;
}

void fr_batch_log_free(fr_batch_log *log)
{
    FR_EACH (line, log->unreadable)
        free(line->why);
    FR_FREE(log->unreadable.at, log->assumptions.at, log->jobs.at, log->ids.at);
    fr_index_free(&log->users);
    fr_index_free(&log->applications);
}

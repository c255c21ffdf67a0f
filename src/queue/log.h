/* A batch system's accounting log, as the jobs that can be simulated. */
#ifndef FR_QUEUE_LOG_H
#define FR_QUEUE_LOG_H

#include "base/containers/index.h"
#include "base/sheet/numbers.h"

enum { FR_MAX_BATCH_JOBS = 20000000, FR_MAX_NAMED_LINES = 100, FR_FAR_OVERRUN = 4 };

typedef struct {
    int64_t submit_s;
    double slowdown; /* when it is relaxed, as a fraction; see slowdown.h */
    uint32_t run_s, request_s; /* 0 < run_s <= request_s */
    int32_t real_wait_s; /* -1 if the log has none */
    uint32_t nodes;
    uint32_t id; /* where its text begins in the log's `ids`; it grows along the file */
    uint32_t user, application; /* numbers in the log's indexes, or FR_NONE */
    bool is_marked; /* said to lose nothing by relaxing */
    bool is_insensitive; /* marked, or it loses little */
} fr_batch_job;

typedef enum {
    FR_DROP_UNREADABLE,
    FR_DROP_REPEATED,
    FR_DROP_NO_SUBMIT,
    FR_DROP_NEVER_STARTED,
    FR_DROP_NO_RUN_TIME,
    FR_DROP_NO_SIZE,
    FR_DROP_TOO_LARGE,
    FR_DROP_REASONS
} fr_drop_reason;

typedef struct {
    size_t line;
    char *why;
} fr_unreadable_line;

typedef struct {
    const char *format; /* "swf", "sacct" or "csv" */
    FR_VEC(fr_batch_job) jobs; /* by submit time, and then as in the file */
    FR_VEC(char) ids;
    fr_index users, applications;
    size_t dropped[FR_DROP_REASONS];
    FR_VEC(fr_unreadable_line) unreadable; /* the first FR_MAX_NAMED_LINES */
    fr_assumptions assumptions;
    size_t steps; /* which are parts of jobs, and so not dropped ones */
    size_t name_lines; /* lines taken for the rest of a name in the last column */
    size_t overran, without_request, unfinished; /* among those kept */
    size_t far_overran; /* ran FR_FAR_OVERRUN times their request, or longer */
    bool counts_cores; /* its sizes are processors, which were divided into nodes */
    uint64_t stated_cores; /* MaxProcs of an SWF header, or 0 */
} fr_batch_log;

typedef struct {
    const char *columns; /* the text of --columns, or NULL */
    uint32_t cores_per_node; /* 1 or more */
    uint32_t most_nodes; /* larger jobs are dropped */
} fr_log_options;

/* Reads a plain or gzipped file, or standard input for "-". Fails if no job is left, or if most
 * records are unreadable. Free the log either way. */
int fr_batch_log_read(fr_batch_log *log, const char *path, fr_log_options options, fr_error *err);
/* The same from a text, which it changes. `path` is for messages. */
int fr_batch_log_parse(fr_batch_log *log, char *text, const char *path, fr_log_options options,
                       fr_error *err);
size_t fr_batch_log_dropped(const fr_batch_log *log);
void fr_batch_log_free(fr_batch_log *log);

/* From the first submission to the last. */
static inline int64_t fr_batch_log_span_s(const fr_batch_log *log)
{
    return FR_LAST(log->jobs).submit_s - log->jobs.at->submit_s;
}

/* Each reason as a JSON key, and in words that follow a number. */
extern const struct fr_drop_name {
    const char *key, *words;
} fr_drop_names[FR_DROP_REASONS];

#endif

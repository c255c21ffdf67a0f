/* Storms of calls that move no data. Fix: a thread asks about each path once, does not search for
 * what is not there, and keeps what it had in very many small files in one. */
#include <errno.h>
#include <math.h>

#include "explain/findings/files/search.h"

/* Any program makes some dozens of calls to a few dozen files as it starts, and may try a path a
 * few times without waiting for it. */
enum { LEAST_CALLS = 64, MANY_FILES = 64, LEAST_POLLS = 8 };
enum { REPEATED, MISSING, SCATTERED, CAUSES };

typedef struct {
    uint32_t opens, misses;
    bool seen, known;
} file_state;

static const fr_fault repeated = {.symptom =
                                      "{count} metadata calls go to {files}, the dearest from "
                                      "{call}; most ask again what they have asked before.",
                                  .remedies = {{FR_CHANGE_CODE, "Ask once, and keep the answer."}}};
static const fr_fault missing = {
    .symptom = "{count} metadata calls go to {files}, the dearest from {call}; most look for files "
               "that do not exist.",
    .remedies = {{FR_CHANGE_CODE, "Shorten the search path, or list each directory once."}}};
static const fr_fault scattered = {
    .symptom = "{count} metadata calls go to {files}, the dearest from {call}; they come from "
               "using very many small files.",
    .remedies = {{FR_CHANGE_CODE, "Keep their contents in one file, such as an archive or HDF5."}}};

static void conclude(fr_finding *candidate, const fr_file_case *found)
{
    size_t main = 0;
    for (size_t i = 1; i < CAUSES; i++)
        main = found->sums[i] > found->sums[main] ? i : main;
    candidate->fault = main == REPEATED ? &repeated : main == MISSING ? &missing : &scattered;
    candidate->evidence.count = (double)found->marks.count;
}

/* In a thinned run, a file of a large pattern stands for those that were used unseen. */
static double files_like(const fr_trace *trace, const fr_file_access *access)
{
    const fr_file_pattern *pattern =
        fr_file_pattern_at(trace, fr_pattern_of_file(trace, access->op.file));
    return fmin(fr_access_weight(trace, access),
                ceil((double)pattern->file_count / (double)fr_process_count(trace)));
}

/* By process: under FR_NONE, how many files it uses; under a file, that it waited for it to appear.
 * Such polling would take as long if it were free. */
static fr_tally survey_processes(const fr_trace *trace)
{
    fr_tally found = {0};
    FR_SCOPED(fr_file_states) states = {.size = sizeof(file_state)};
    for (const fr_file_access *access = NULL; (access = fr_next_access(trace, access));) {
        const fr_file_op *op = &access->op;
        file_state *state = fr_file_state(&states, trace, access, op->file);
        bool asks =
            op->action == FR_FILE_LOOKUP ||
            (op->action == FR_FILE_OPEN && !(op->flags & (FR_FILE_TRUNCATE | FR_FILE_APPEND)));
        if (!op->error && (!state->seen || !fr_is_one_file(trace, access)))
            fr_tally_add(&found, access->process, FR_NONE, files_like(trace, access));
        if (asks && !op->error && state->misses >= LEAST_POLLS && fr_is_one_file(trace, access))
            fr_tally_add(&found, access->process, op->file, 1);
        state->seen = op->error ? state->seen : op->action != FR_FILE_REMOVE;
        state->misses = asks && op->error == ENOENT ? state->misses + 1 : 0;
    }
    return found;
}

/* CAUSES if the call is needed. */
static size_t find_cause(const fr_search *search, const fr_tally *processes, file_state *state,
                         const fr_file_access *access)
{
    const fr_file_op *op = &access->op;
    const fr_file_facts *file = &search->files->files[op->file];
    bool single = fr_is_one_file(search->trace, access), known = state->known && single;
    bool asks = op->action == FR_FILE_LOOKUP || op->error;
    state->known = asks || (known && op->action != FR_FILE_REMOVE);
    uint32_t opens = state->opens + (op->action == FR_FILE_OPEN);
    /* The next file of this name is another one. */
    state->opens = op->action == FR_FILE_REMOVE && !op->error ? 0 : opens;
    if (asks ? known : file->is_directory && single && opens > 1)
        return REPEATED;
    if (op->error == ENOENT)
        return MISSING;
    bool small = file->bytes[0] + file->bytes[1] <=
                 FR_BUFFER_BYTES * (uint64_t)fr_max((int64_t)file->opens, 1);
    /* Further opens of one file are a fault of their own. */
    return small && (opens <= 2 || !single) &&
                   fr_tally_get(processes, access->process, FR_NONE) >= MANY_FILES
               ? SCATTERED
               : CAUSES;
}

void fr_find_metadata_storms(fr_search *search)
{
    const fr_trace *trace = search->trace;
    fr_file_search in = {.search = search, .least_marks = LEAST_CALLS};
    FR_SCOPED(fr_file_states) states = {.size = sizeof(file_state)};
    FR_SCOPED(fr_tally) processes = survey_processes(trace);
    for (const fr_file_access *access = NULL; (access = fr_next_access(trace, access));) {
        const fr_file_op *op = &access->op;
        bool is_metadata = op->action <= FR_FILE_CLOSE ||
                           (op->action >= FR_FILE_LOOKUP && op->action <= FR_FILE_REMOVE);
        if (!access->is_call || !is_metadata ||
            fr_tally_get(&processes, access->process, op->file) > 0)
            continue;
        size_t cause =
            find_cause(search, &processes, fr_file_state(&states, trace, access, op->file), access);
        if (cause != CAUSES)
            fr_file_mark_access(&in, 0, access, fr_streaming_ns(search, access, op->moved))
                ->sums[cause] += (double)access->ns;
    }
    fr_file_search_finish(&in, conclude);
}

/* A file that is closed and opened again and again. Fix: it stays open. */
#include "explain/findings/files/search.h"

/* Libraries open a file a few times to learn its format, and look it up a few times before each. */
enum { LEAST_REOPENINGS = 8, MOST_LOOKUPS = 8 };
enum { OPENS, TRUNCATIONS };

typedef struct {
    const fr_file_access *closed; /* NULL if the file is open, or has been replaced */
    const fr_file_access *lookups[MOST_LOOKUPS]; /* since then */
    size_t lookup_count;
    bool settling; /* it has been opened again, and not yet used */
} file_state;

static const fr_fault reopening = {
    .symptom = "{files} {one_file?is|are} closed and opened again {count} times, most of that time "
               "in {call}.",
    .remedies = {{FR_CHANGE_CODE, "Keep {one_file?it|them} open{special? and overwrite in place, "
                                  "or rewrite less often|}."}}};

static void conclude(fr_finding *candidate, const fr_file_case *found)
{
    candidate->fault = &reopening;
    candidate->evidence.is_special = found->sums[TRUNCATIONS] > found->sums[OPENS] / 2;
    candidate->evidence.count = found->sums[OPENS];
}

static void follow(fr_file_search *in, file_state *state, const fr_file_access *access)
{
    const fr_file_op *op = &access->op;
    if (op->action == FR_FILE_OPEN && state->closed) {
        fr_file_mark_access(in, 0, state->closed,
                            fr_streaming_ns(in->search, state->closed, state->closed->op.moved));
        for (size_t i = 0; i < state->lookup_count; i++)
            fr_file_mark_access(in, 0, state->lookups[i], 0);
        fr_file_case *found = fr_file_mark_access(in, 0, access, 0);
        found->sums[OPENS]++;
        found->sums[TRUNCATIONS] += !!(op->flags & FR_FILE_TRUNCATE);
        *state = (file_state){.settling = true};
    } else if (op->action == FR_FILE_LOOKUP || op->action == FR_FILE_SEEK ||
               op->action == FR_FILE_LOCK) {
        if (state->settling)
            fr_file_mark_access(in, 0, access, 0);
        else if (state->closed && op->action == FR_FILE_LOOKUP &&
                 state->lookup_count < MOST_LOOKUPS)
            state->lookups[state->lookup_count++] = access;
    } else {
        *state = (file_state){.closed = op->action == FR_FILE_CLOSE ? access : NULL};
    }
}

void fr_find_reopens(fr_search *search)
{
    const fr_trace *trace = search->trace;
    fr_file_search in = {.search = search};
    FR_SCOPED(fr_file_states) states = {.size = sizeof(file_state)};
    FR_SCOPED(fr_tally) opens = {0};
    for (const fr_file_access *access = NULL; (access = fr_next_access(trace, access));)
        if (access->is_call && access->op.action == FR_FILE_OPEN && !access->op.error)
            fr_tally_add(&opens, access->process, access->op.file, fr_access_weight(trace, access));
    for (const fr_file_access *access = NULL; (access = fr_next_access(trace, access));) {
        const fr_file_op *op = &access->op;
        if (op->error || op->flags & FR_FILE_INNER || !fr_is_one_file(trace, access) ||
            search->files->files[op->file].is_directory ||
            fr_tally_get(&opens, access->process, op->file) <= LEAST_REOPENINGS)
            continue;
        follow(&in, fr_file_state(&states, trace, access, op->file), access);
    }
    fr_file_search_finish(&in, conclude);
}

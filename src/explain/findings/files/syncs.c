/* Syncs and flushes with little to write. Fixes: a thread syncs its files of one pattern once a
 * second, and flushes a stream when its buffer is full. */
#include "explain/findings/files/search.h"

enum { LEAST_CALLS = 8, STREAM_BUFFER_BYTES = 4096 };
/* What the data of a sync that goes adds to the one that stays: that of a disk with 200 MB/s. */
enum { DEVICE_NS_PER_BYTE = 5 };
enum { BY_CALL, BY_MODE };

typedef struct {
    const fr_file_access *last;
    uint64_t last_bytes, bytes; /* written before that one, and since */
    int64_t kept_ns; /* when the latest that stays was made */
} file_state;

static char *advise_syncs(const fr_search *search, const fr_finding *candidate,
                          const fr_file_case *found)
{
    (void)search;
    (void)candidate;
    return fr_format(
        "%s %s forced to the device %s times, after %s on average, by %s%s. Unless each piece must "
        "survive a crash of the host, %ssync once a second, or at checkpoints.",
        found->files, found->is, fr_show_count((uint64_t)found->sums[0]).text,
        fr_show_bytes(found->sums[1] / found->sums[0]).text, found->site,
        found->variant == BY_MODE ? ", as it was opened with O_SYNC or O_DSYNC" : "",
        found->variant == BY_MODE ? "drop that flag and " : "");
}

void fr_find_syncs(fr_search *search)
{
    const fr_trace *trace = search->trace;
    fr_file_search in = {.search = search, .least_marks = LEAST_CALLS};
    fr_file_states states = {.size = sizeof(file_state)};
    for (const fr_file_access *access = NULL; (access = fr_next_access(trace, access));) {
        const fr_file_op *op = &access->op;
        file_state *state =
            fr_file_state(&states, trace, access, fr_pattern_of_file(trace, op->file));
        state->bytes += op->action == FR_FILE_WRITE && !(op->flags & FR_FILE_MPI) ? op->bytes : 0;
        if (!access->is_call || op->error || op->flags & FR_FILE_ASYNC ||
            (op->action != FR_FILE_SYNC &&
             !(op->action == FR_FILE_WRITE && op->flags & FR_FILE_SYNCHRONOUS)))
            continue;
        int64_t now_ns = fr_enter_ns(trace, access->event);
        unsigned variant = op->action == FR_FILE_SYNC ? BY_CALL : BY_MODE;
        if (state->last && now_ns - state->kept_ns < FR_SECOND &&
            state->last_bytes < FR_BUFFER_BYTES)
            fr_file_mark_access(&in, variant, state->last,
                                (double)(state->last_bytes * DEVICE_NS_PER_BYTE));
        else
            state->kept_ns = now_ns;
        fr_file_case *found = fr_file_case_for(&in, variant, access);
        found->sums[0]++;
        found->sums[1] += (double)state->bytes;
        *state = (file_state){access, state->bytes, 0, state->kept_ns};
    }
    fr_file_search_finish(&in, advise_syncs);
    fr_file_states_free(&states);
}

static char *advise_flushes(const fr_search *search, const fr_finding *candidate,
                            const fr_file_case *found)
{
    (void)search;
    (void)candidate;
    return fr_format("%s %s flushed %s times, with %s on average, by %s. Flush only where someone "
                     "must see the output at once, such as at the end of a step.",
                     found->files, found->is, fr_show_count((uint64_t)found->sums[0]).text,
                     fr_show_bytes(found->sums[1] / found->sums[0]).text, found->site);
}

void fr_find_flushes(fr_search *search)
{
    const fr_trace *trace = search->trace;
    fr_file_search in = {.search = search, .least_marks = LEAST_CALLS, .keeps_stalls = true};
    fr_file_states states = {.size = sizeof(file_state)};
    for (const fr_file_access *access = NULL; (access = fr_next_access(trace, access));) {
        const fr_file_op *op = &access->op;
        file_state *state = fr_file_state(&states, trace, access, op->file);
        if (op->action == FR_FILE_SYNC || op->action == FR_FILE_CLOSE)
            *state = (file_state){0};
        if (op->action != FR_FILE_FLUSH || !access->is_call || !op->moved)
            continue;
        if (state->last && state->bytes < STREAM_BUFFER_BYTES)
            fr_file_mark_access(&in, 0, state->last,
                                fr_streaming_ns(search, access, state->last->op.moved));
        else
            state->bytes = 0;
        fr_file_case *found = fr_file_case_for(&in, 0, access);
        found->sums[0]++;
        found->sums[1] += (double)op->moved;
        state->last = access;
        state->bytes += op->moved;
    }
    fr_file_search_finish(&in, advise_flushes);
    fr_file_states_free(&states);
}

/* Syncs and flushes with little to write. Fixes: a thread syncs its files of one pattern once a
 * second, and flushes a stream when its buffer is full. */
#include "explain/findings/files/search.h"

/* Fewer calls are those of checkpoints. The size is that of glibc's buffer. */
enum { LEAST_CALLS = 8, STREAM_BUFFER_BYTES = 4096 };
/* When syncs are merged, the remaining one must also write the others' data, at this rate: 200
 * MB/s. */
enum { DEVICE_NS_PER_BYTE = 5 };
enum { BY_CALL, BY_MODE };

typedef struct {
    const fr_file_access *last;
    uint64_t last_bytes, bytes; /* written before that one, and since */
    int64_t kept_ns; /* when the latest that stays was made */
} file_state;

static const fr_fault syncs = {
    .symptom = "{files} {one_file?is|are} forced to the device {count} times, after {mean_bytes} "
               "on average, by {call}{special?, as it was opened with O_SYNC or O_DSYNC|}.",
    .remedies = {{FR_CHANGE_CODE,
                  "Unless each piece must survive a crash of the host, {special?drop that "
                  "flag and |}sync once a second, or at checkpoints."}}};

static void conclude_syncs(fr_finding *candidate, const fr_file_case *found)
{
    candidate->fault = &syncs;
    candidate->evidence.count = found->sums[0];
    candidate->evidence.bytes = found->sums[1];
    candidate->evidence.is_special = found->variant == BY_MODE;
}

void fr_find_syncs(fr_search *search)
{
    const fr_trace *trace = search->trace;
    fr_file_search in = {.search = search, .least_marks = LEAST_CALLS};
    FR_SCOPED(fr_file_states) states = {.size = sizeof(file_state)};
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
    fr_file_search_finish(&in, conclude_syncs);
}

static const fr_fault flushes = {
    .symptom =
        "{files} {one_file?is|are} flushed {count} times, with {mean_bytes} on average, by {call}.",
    .remedies = {
        {FR_CHANGE_CODE,
         "Flush only where someone must see the output at once, such as at the end of a step."}}};

static void conclude_flushes(fr_finding *candidate, const fr_file_case *found)
{
    candidate->fault = &flushes;
    candidate->evidence.count = found->sums[0];
    candidate->evidence.bytes = found->sums[1];
}

void fr_find_flushes(fr_search *search)
{
    const fr_trace *trace = search->trace;
    fr_file_search in = {.search = search, .least_marks = LEAST_CALLS, .keeps_stalls = true};
    FR_SCOPED(fr_file_states) states = {.size = sizeof(file_state)};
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
    fr_file_search_finish(&in, conclude_flushes);
}

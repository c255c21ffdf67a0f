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
    int64_t since_kept_ns; /* from the latest sync that stays to `last` */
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

static uint64_t written_bytes(const fr_file_op *op)
{
    return op->action == FR_FILE_WRITE && !(op->flags & FR_FILE_MPI) ? op->bytes : 0;
}

static bool is_sync(const fr_file_op *op)
{
    return !op->error && !(op->flags & FR_FILE_ASYNC) &&
           (op->action == FR_FILE_SYNC ||
            (op->action == FR_FILE_WRITE && op->flags & FR_FILE_SYNCHRONOUS));
}

/* Of a thinned run after its head, by process and pattern. These are exact. */
typedef struct {
    fr_tally syncs, bytes;
} sync_totals;

static sync_totals sum_totals(const fr_trace *trace)
{
    sync_totals totals = {0};
    FR_EACH (access, fr_file_accesses(trace)) {
        if (access->coverage != FR_TOTAL)
            continue;
        uint32_t pattern = fr_pattern_of_file(trace, access->op.file);
        fr_tally_add(&totals.syncs, access->process, pattern,
                     is_sync(&access->op) ? (double)access->count : 0);
        fr_tally_add(&totals.bytes, access->process, pattern, (double)written_bytes(&access->op));
    }
    return totals;
}

void fr_find_syncs(fr_search *search)
{
    const fr_trace *trace = search->trace;
    fr_file_search in = {.search = search, .least_marks = LEAST_CALLS};
    FR_SCOPED(fr_file_states) states = {.size = sizeof(file_state)};
    sync_totals totals = sum_totals(trace);
    uint32_t passed = 0, window = 0; /* the latest event, and the first after a dropped stretch */
    for (const fr_file_access *access = NULL; (access = fr_next_access(trace, access));) {
        const fr_file_op *op = &access->op;
        uint32_t pattern = fr_pattern_of_file(trace, op->file);
        file_state *state = fr_file_state(&states, trace, access, pattern);
        state->bytes += written_bytes(op);
        if (!access->is_call || !is_sync(op))
            continue;
        for (; fr_is_thinned(trace) && passed <= access->event; passed++)
            window = fr_is_dropped(trace, passed) ? passed : window;
        int64_t since_last_ns =
            state->last ? fr_enter_ns(trace, access->event) - fr_enter_ns(trace, state->last->event)
                        : FR_SECOND;
        /* The sync before this one may have been dropped, so the means stand in for it. */
        double total = fr_tally_get(&totals.syncs, access->process, pattern);
        if (total > 0 && window > (state->last ? state->last->event : 0)) {
            since_last_ns = (int64_t)((double)fr_runtime_ns(trace) / total);
            state->bytes =
                (uint64_t)(fr_tally_get(&totals.bytes, access->process, pattern) / total);
        }
        unsigned variant = op->action == FR_FILE_SYNC ? BY_CALL : BY_MODE;
        bool last_goes = state->last && state->since_kept_ns + since_last_ns < FR_SECOND &&
                         state->last_bytes < FR_BUFFER_BYTES;
        if (last_goes)
            fr_file_mark_access(&in, variant, state->last,
                                (double)(state->last_bytes * DEVICE_NS_PER_BYTE));
        fr_file_case *found = fr_file_case_for(&in, variant, access);
        found->sums[0]++;
        found->sums[1] += (double)state->bytes;
        *state = (file_state){access, state->bytes, 0,
                              last_goes ? state->since_kept_ns + since_last_ns : 0};
    }
    fr_tally_free(&totals.syncs);
    fr_tally_free(&totals.bytes);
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

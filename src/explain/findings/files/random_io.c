/* Small requests that jump about in a file. Fix: the thread streams the stretch that they span,
 * once, and does the jumping in memory. */

#include "explain/findings/files/search.h"

enum {
    LEAST_JUMPS = 32, /* fewer are those to a file's header and index */
    LARGEST_REQUEST_BYTES = 1 << 18, /* a larger one runs at full bandwidth wherever it lies */
    LEAST_PLACES = 8, /* going over fewer, or reading all more often, is reading again */
    MOST_PASSES = 4
};
enum { JUMPS, STRIDES, BYTES };

typedef struct {
    uint64_t begin, end;
    uint8_t action; /* of most of the jumps */
    double ns, bytes, requests, jumps; /* also for the stretches that thinning has dropped */
} file_state;

static const fr_fault jumps = {
    .symptom = "{files} {one_file?is|are} {writes?written|read} {special?with gaps|at random "
               "places}, in {count} requests of {mean_bytes} on average, by {call}.",
    .remedies = {{FR_CHANGE_CODE,
                  "{writes?Put the pieces together in memory, and write them in order|Read "
                  "in order and in large pieces, and pick from memory}."}}};

static void conclude(fr_finding *candidate, const fr_file_case *found)
{
    candidate->fault = &jumps;
    candidate->evidence.is_special = found->sums[STRIDES] > found->sums[JUMPS] / 2;
    candidate->evidence.writes = found->variant == FR_FILE_WRITE;
    candidate->evidence.count = found->sums[JUMPS];
    candidate->evidence.bytes = found->sums[BYTES];
}

static bool takes_part(const fr_file_access *access)
{
    const fr_file_op *op = &access->op;
    return !op->error &&
           !(op->flags & (FR_FILE_INNER | FR_FILE_MPI | FR_FILE_ASYNC | FR_FILE_SYNCHRONOUS)) &&
           (op->action == FR_FILE_SEEK ||
            (fr_is_transfer(op) && op->bytes && op->offset != FR_OFFSET_UNKNOWN));
}

static void measure(const fr_search *search, file_state *state, const fr_file_access *access)
{
    const fr_file_op *op = &access->op;
    double weight = fr_access_weight(search->trace, access);
    state->ns += weight * (double)fr_access_ns(search, access);
    if (op->action == FR_FILE_SEEK)
        return;
    state->begin = !state->end || op->offset < state->begin ? op->offset : state->begin;
    state->end = op->offset + op->bytes > state->end ? op->offset + op->bytes : state->end;
    state->bytes += weight * (double)op->bytes;
    state->requests += access->is_call || op->flags & FR_FILE_JUMP ? weight : 0;
    state->jumps += op->flags & FR_FILE_JUMP ? weight : 0;
    state->action = state->action == FR_FILE_WRITE ? FR_FILE_WRITE : op->action;
}

/* Going over the same few places is a fault of another kind. */
static bool jumps_about(const file_state *state)
{
    double span = (double)(state->end - state->begin);
    return state->jumps >= LEAST_JUMPS && 2 * state->jumps >= state->requests &&
           state->bytes / state->jumps < LARGEST_REQUEST_BYTES &&
           span / LEAST_PLACES >= state->bytes / state->jumps &&
           (state->action == FR_FILE_WRITE || state->bytes / MOST_PASSES <= span);
}

static void mark(fr_file_search *in, file_state *state, const fr_file_access *access)
{
    fr_file_access typical = *access;
    typical.op.action = state->action;
    double kept = fr_streaming_ns(in->search, &typical, state->end - state->begin) / state->ns;
    if (!jumps_about(state) || !(kept < 1))
        return;
    fr_file_case *found = access->is_call
                              ? fr_file_mark_access(in, state->action, access,
                                                    kept * (double)fr_access_ns(in->search, access))
                              : fr_file_case_for(in, state->action, access);
    found->sums[JUMPS] += !!(access->op.flags & FR_FILE_JUMP);
    found->sums[STRIDES] += !!(access->op.flags & FR_FILE_STRIDE);
    found->sums[BYTES] += (double)access->op.bytes;
}

void fr_find_random_io(fr_search *search)
{
    const fr_trace *trace = search->trace;
    fr_file_search in = {.search = search, .assumes_streaming = true};
    FR_SCOPED(fr_file_states) states = {.size = sizeof(file_state)};
    for (const fr_file_access *first = fr_next_access(trace, NULL), *end; first; first = end) {
        const fr_location *thread = fr_location_of(trace, first->event);
        for (end = first; end && end->event < thread->end_event; end = fr_next_access(trace, end))
            if (takes_part(end) && fr_is_one_file(trace, end))
                measure(search, fr_file_state(&states, trace, end, end->op.file), end);
        for (const fr_file_access *access = first; access != end;
             access = fr_next_access(trace, access))
            if (takes_part(access) && fr_is_one_file(trace, access))
                mark(&in, fr_file_state(&states, trace, access, access->op.file), access);
    }
    fr_file_search_finish(&in, conclude);
}

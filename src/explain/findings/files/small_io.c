/* Small reads or writes, each of which goes on where the last one ended. Fix: they pass through a
 * large buffer, which a sync or a transfer in the other direction empties. */
#include <string.h>

#include "explain/findings/files/search.h"

/* Fewer are headers and the like. */
enum { LEAST_REQUESTS = 16 };

typedef struct {
    const fr_file_access *last,
        *seek; /* the latest request that reached the kernel; a seek since */
    uint64_t begin, end, gathered;
    uint8_t action;
} file_state;

static const char pieces[] = "{files} {one_file?is|are} {writes?written|read} in {count} small "
                             "pieces, of {mean_bytes} on average, by {call}.";
static const fr_fault in_stdio = {
    .symptom = pieces,
    .remedies = {{FR_CHANGE_CODE, "Give the stream a buffer of 1 MB with setvbuf."}}};
static const fr_fault in_iostream = {
    .symptom = pieces,
    .remedies = {{FR_CHANGE_CODE, "{writes?Write '\\n' in the place of std::endl, and give|Give} "
                                  "the stream a buffer of 1 MB with pubsetbuf."}}};
static const fr_fault in_fortran = {
    .symptom = pieces,
    .remedies = {{FR_CHANGE_JOB_SCRIPT,
                  "Set GFORTRAN_FORMATTED_BUFFER_SIZE or its UNFORMATTED twin to 1048576."},
                 {FR_CHANGE_CODE, "Leave out any FLUSH, and transfer whole arrays."}}};
static const fr_fault unbuffered = {
    .symptom = pieces,
    .remedies = {{FR_CHANGE_CODE,
                  "{writes?Gather them in a buffer of about 1 MB|Read about 1 MB at a time}."}}};

static void conclude(fr_finding *candidate, const fr_file_case *found)
{
    candidate->fault = found->example->op.flags & FR_FILE_STDIO     ? &in_stdio
                       : strcmp(found->library, "libstdc++") == 0   ? &in_iostream
                       : strcmp(found->library, "libgfortran") == 0 ? &in_fortran
                                                                    : &unbuffered;
    candidate->evidence.writes = found->variant == FR_FILE_WRITE;
    candidate->evidence.count = found->sums[0];
    candidate->evidence.bytes = found->sums[0] * (double)found->bytes / (double)found->count;
}

static void follow(fr_file_search *in, file_state *state, const fr_file_access *access)
{
    const fr_file_op *op = &access->op;
    bool rewrites = op->action == FR_FILE_WRITE && op->offset == state->begin;
    if (op->action != state->action ||
        (op->offset != FR_OFFSET_UNKNOWN && op->offset != state->end && !rewrites) ||
        state->gathered >= FR_BUFFER_BYTES)
        *state = (file_state){.action = op->action};
    state->begin = op->offset;
    state->end = op->offset + op->bytes;
    if (!op->moved || !access->is_call)
        return;
    bool small =
        op->moved < FR_SMALL_REQUEST_BYTES && !(op->flags & (FR_FILE_ASYNC | FR_FILE_SYNCHRONOUS));
    if (small && state->last) {
        /* The last of a row stays, and is counted with its first. */
        fr_file_mark_access(in, op->action, state->last,
                            fr_streaming_ns(in->search, access, state->last->op.moved))
            ->sums[0] += 1 + (state->gathered == state->last->op.moved);
        if (state->seek)
            fr_file_mark_access(in, op->action, state->seek, 0);
    }
    state->last = small ? access : NULL;
    state->gathered = small ? state->gathered + op->moved : 0;
    state->seek = NULL;
}

void fr_find_small_io(fr_search *search)
{
    const fr_trace *trace = search->trace;
    fr_file_search in = {.search = search,
                         .least_marks = LEAST_REQUESTS,
                         .keeps_stalls = true,
                         .assumes_streaming = true};
    FR_SCOPED(fr_file_states) states = {.size = sizeof(file_state)};
    for (const fr_file_access *access = NULL; (access = fr_next_access(trace, access));) {
        const fr_file_op *op = &access->op;
        if (op->error || op->flags & (FR_FILE_INNER | FR_FILE_MPI))
            continue;
        file_state *state = fr_file_state(&states, trace, access, op->file);
        if (fr_is_transfer(op))
            follow(&in, state, access);
        else if (op->action == FR_FILE_SEEK)
            state->seek = access;
        else if (op->action == FR_FILE_SYNC || op->action == FR_FILE_REMOVE ||
                 (op->action == FR_FILE_OPEN &&
                  (op->flags & FR_FILE_TRUNCATE || !fr_is_one_file(trace, access))))
            *state = (file_state){0};
    }
    fr_file_search_finish(&in, conclude);
}

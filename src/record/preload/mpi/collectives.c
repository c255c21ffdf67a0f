/* Collectives: blocking, non-blocking, persistent, and between neighbours. */
#include "record/preload/mpi/wrapper.h"

typedef struct {
    char count, counts, type, types;
} side;

/* Only arguments that are significant on this rank are read: the others may be garbage. */
static uint64_t bytes_for(const fr_mpi_call *call, side letters, int first, int end)
{
    if (fr_has(call, letters.count))
        return fr_bytes_of(fr_count_argument(call, letters.count) * (end - first),
                           fr_handle_of(call, letters.type));
    if (!fr_has(call, letters.counts))
        return 0;
    const void *counts = fr_pointer(call, letters.counts);
    uint64_t bytes = 0;
    int64_t total = 0;
    for (int i = first; i < end; i++) {
        int64_t count = call->row->options & FR_MPI_LARGE ? ((const int64_t *)counts)[i]
                                                          : ((const int *)counts)[i];
        if (fr_has(call, letters.types))
            bytes += fr_bytes_of(count, fr_handle_in(fr_pointer(call, letters.types), (size_t)i));
        else
            total += count;
    }
    return total ? fr_bytes_of(total, fr_handle_of(call, letters.type)) : bytes;
}

static const side own_side = {'c', 'v', 't', 'w'}, other_side = {'C', 'V', 'T', 'W'};

/* What this rank contributes, or in a broadcast or scatter, gets. */
static uint64_t own_bytes(const fr_mpi_call *call, fr_handle comm, bool inter)
{
    bool each = call->row->options & FR_MPI_EACH;
    if (inter && (each || (fr_has(call, 'r') && fr_int(call, 'r') < 0)))
        return 0;
    bool in_place = fr_has(call, 'b') && *fr_argument(call, 'b') == (fr_word)fr_mpi.abi.in_place;
    int first = 0, end = 1;
    if (each) {
        fr_mpi.Comm_size(comm, &end);
    } else if (in_place) {
        fr_mpi.Comm_rank(comm, &first);
        end = first + 1;
    }
    return bytes_for(call, in_place ? other_side : own_side, first, end);
}

bool fr_mpi_run_collective(fr_mpi_call *call, fr_handle scope, fr_pattern pattern)
{
    fr_mpi_awaits(call, FR_AWAITS_COLLECTIVE, scope);
    if (!fr_mpi_run(call))
        return false;
    fr_mpi_started(call, FR_RING_COLLECTIVE, scope)->id = pattern;
    return true;
}

static void record_collective(fr_mpi_call *call)
{
    fr_handle comm = fr_handle_of(call, 'm');
    fr_mpi_awaits(call, FR_AWAITS_COLLECTIVE, comm);
    if (fr_mpi_run(call)) {
        int inter = 0;
        bool rooted = fr_has(call, 'r');
        if (rooted || call->row->options & FR_MPI_EACH)
            fr_mpi.Comm_test_inter(comm, &inter);
        uint64_t bytes = own_bytes(call, comm, inter);
        fr_slot *slot = fr_mpi_started(call, FR_RING_COLLECTIVE, comm);
        slot->id = inter && rooted ? FR_PATTERN_LOOSE : fr_detail(call);
        slot->op.peer = rooted && !inter ? fr_int(call, 'r') : FR_PEER_NONE;
        slot->op.bytes = bytes;
    }
    fr_call_close(call->thread);
}

static void record_neighbours(fr_mpi_call *call)
{
    fr_handle comm = fr_handle_of(call, 'm');
    fr_mpi_awaits(call, FR_AWAITS_NEIGHBOURS, comm);
    if (fr_mpi_run(call)) {
        uint64_t bytes = bytes_for(call, own_side, 0, fr_mpi_out_degree(comm));
        fr_mpi_started(call, FR_RING_NEIGHBOURS, comm)->op.bytes = bytes;
    }
    fr_call_close(call->thread);
}

/* A collective with no data of its own, on a window. */
static void record_synchronisation(fr_mpi_call *call)
{
    fr_mpi_run_collective(call, fr_scope_of(call), (fr_pattern)fr_detail(call));
    fr_call_close(call->thread);
}

const fr_mpi_handler fr_mpi_collective = {FR_CLASS_COLLECTIVE, record_collective};
const fr_mpi_handler fr_mpi_neighbours = {FR_CLASS_COLLECTIVE, record_neighbours};
const fr_mpi_handler fr_mpi_fence = {FR_CLASS_ONE_SIDED, record_synchronisation};

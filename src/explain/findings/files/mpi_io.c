/* Small or scattered requests through MPI-IO. Fix: they are gathered into large ones, which on a
 * shared file takes a collective call and an exchange between the ranks. */

#include "explain/findings/files/search.h"

/* Fewer are headers and the like. */
enum { LEAST_PIECES = 16 };
/* What a collective call spends on putting one piece in its place depends on the library and the
 * datatype, and lies between these. */
enum { SLOW_SORTING_NS = 500, FAST_SORTING_NS = 100 };
enum { PIECES };
enum { PRIVATE, SHARED, COLLECTIVE };

static const fr_fault small_requests = {
    .symptom = "{files} {one_file?is|are} given {count} small {special?collective |}requests, of "
               "{mean_bytes} on average, by {call}.",
    .remedies = {{FR_CHANGE_CODE, "Gather them into calls of about 1 MB{special? a rank, with a "
                                  "file view if they lie apart|}."}}};
static const fr_fault independent_requests = {
    .symptom = "{ranks} {writes?write|read}{one_rank?s|} the shared file {files} independently, in "
               "{count} pieces of {mean_bytes} on average, by {call}.",
    .remedies = {
        {FR_CHANGE_CODE,
         "Describe each rank's pieces with a file view, and {writes?write|read} them in few "
         "collective calls (MPI_File_{writes?write|read}_all; in HDF5, H5FD_MPIO_COLLECTIVE)."}}};

static void conclude(fr_finding *candidate, const fr_file_case *found)
{
    candidate->fault = found->variant == SHARED ? &independent_requests : &small_requests;
    candidate->evidence.is_special = found->variant == COLLECTIVE;
    candidate->evidence.writes = found->example->op.action != FR_FILE_READ;
    candidate->evidence.count = found->sums[PIECES];
    candidate->evidence.bytes = (double)found->bytes;
}

/* Takes the independent calls on shared files, or else all the others. */
static void search_calls(fr_search *search, bool independent)
{
    const fr_trace *trace = search->trace;
    fr_file_search in = {.search = search, .keeps_stalls = true, .assumes_streaming = true};
    uint64_t pieces = 0, moved = 0;
    for (const fr_file_access *access = NULL; (access = fr_next_access(trace, access));) {
        const fr_file_op *op = &access->op;
        if (op->flags & FR_FILE_INNER) {
            pieces += fr_is_transfer(op);
            moved += op->moved;
            continue;
        }
        bool collective = op->flags & FR_FILE_COLLECTIVE,
             shared = search->files->files[op->file].mpi_processes > 1;
        unsigned variant = collective ? COLLECTIVE : shared ? SHARED : PRIVATE;
        /* What a rank does during a collective call is done for all. */
        pieces = collective || !pieces ? 1 : pieces;
        /* Data sieving makes few large requests, and moves much that nobody asked for. */
        bool scattered =
            op->bytes / pieces < FR_SMALL_REQUEST_BYTES || (!collective && moved / 2 > op->bytes);
        if (op->flags & FR_FILE_MPI && fr_is_transfer(op) && op->bytes && scattered &&
            independent == (variant == SHARED)) {
            double exchange_ns = shared ? (double)op->bytes / FR_EXCHANGE_BYTES_PER_NS +
                                              (double)pieces * SLOW_SORTING_NS
                                        : 0;
            fr_file_case *found = fr_file_mark_access(
                &in, variant, access, fr_streaming_ns(search, access, op->bytes) + exchange_ns);
            found->sums[PIECES] += (double)pieces;
            FR_LAST(found->marks).unsure_ns =
                shared ? (int64_t)pieces * (SLOW_SORTING_NS - FAST_SORTING_NS) : 0;
        }
        pieces = moved = 0;
    }
    FR_EACH (found, in.cases)
        found->marks.count = found->sums[PIECES] < LEAST_PIECES ? 0 : found->marks.count;
    fr_file_search_finish(&in, conclude);
}

void fr_find_independent_io(fr_search *search)
{
    search_calls(search, true);
}

void fr_find_small_mpi_io(fr_search *search)
{
    search_calls(search, false);
}

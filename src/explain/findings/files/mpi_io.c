/* Small or scattered requests through MPI-IO. Fix: they are gathered into large ones, which on a
 * shared file takes a collective call and an exchange between the ranks. */
#include <math.h>

#include "explain/findings/files/search.h"

enum { LEAST_PIECES = 16 };
/* What a collective call spends on putting one piece in its place. */
enum { SORTING_NS = 1000 };
enum { PIECES };
enum { PRIVATE, SHARED, COLLECTIVE };

static char *advise(const fr_search *search, const fr_finding *candidate, const fr_file_case *found)
{
    (void)search;
    const char *verb = found->example->op.action == FR_FILE_READ ? "read" : "write";
    fr_label size = fr_show_bytes((double)found->bytes / found->sums[PIECES]),
             pieces = fr_show_count((uint64_t)found->sums[PIECES]);
    if (found->variant != SHARED)
        return fr_format(
            "%s %s given %s small %srequests, of %s on average, by %s. Gather them into "
            "calls of about 1 MB%s.",
            found->files, found->is, pieces.text, found->variant == COLLECTIVE ? "collective " : "",
            size.text, found->site,
            found->variant == COLLECTIVE ? " a rank, with a file view if they lie apart" : "");
    return fr_format("%s %s%s the shared file %s independently, in %s pieces of %s on average, by "
                     "%s. Describe each rank's pieces with a file view, and %s them in few "
                     "collective calls (MPI_File_%s_all; in HDF5, H5FD_MPIO_COLLECTIVE).",
                     fr_subject(candidate).text, verb, fr_verb_ending(candidate), found->files,
                     pieces.text, size.text, found->site, verb, verb);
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
            double exchange_ns =
                shared ? (double)op->bytes / FR_EXCHANGE_BYTES_PER_NS + (double)pieces * SORTING_NS
                       : 0;
            fr_file_case *found = fr_file_mark_access(
                &in, variant, access, fr_streaming_ns(search, access, op->bytes) + exchange_ns);
            found->sums[PIECES] += (double)pieces;
        }
        pieces = moved = 0;
    }
    for (fr_file_case *found = in.cases.at; found < in.cases.at + in.cases.count; found++)
        found->marks.count = found->sums[PIECES] < LEAST_PIECES ? 0 : found->marks.count;
    fr_file_search_finish(&in, advise);
}

void fr_find_independent_io(fr_search *search)
{
    search_calls(search, true);
}

void fr_find_small_mpi_io(fr_search *search)
{
    search_calls(search, false);
}

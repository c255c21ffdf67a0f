/* The same bytes, read again while the file has not changed. Fixes: a process keeps them in memory;
 * ranks that all need them read a share each, and exchange them. */

#include <math.h>

#include "explain/findings/files/search.h"

/* Reading ahead and reading a header twice stay below this factor. */
#define REDUNDANT 1.5
enum { ALL_BYTES, DISTINCT_BYTES };

typedef struct {
    const fr_file_access *access;
    int64_t ns;
} timed_access;
typedef FR_VEC(timed_access) timed_accesses;

FR_ORDERING(by_file_and_time, timed_access, FR_UP(access->op.file), FR_UP(ns), FR_UP(access))

FR_ORDERING(by_offset, timed_access, FR_UP(access->op.offset))

static int by_process_and_offset(const void *a, const void *b)
{
    int order = FR_ORDER(((const timed_access *)a)->access->process,
                         ((const timed_access *)b)->access->process);
    return order ? order : by_offset(a, b);
}

/* Of reads in order of their offsets. */
static double distinct_bytes(const timed_access *reads, size_t count)
{
    uint64_t end = 0;
    double bytes = 0;
    for (const timed_access *read = reads; read < reads + count; read++) {
        const fr_file_op *op = &read->access->op;
        if (op->offset + op->bytes <= end)
            continue;
        bytes += (double)(op->offset + op->bytes - (op->offset > end ? op->offset : end));
        end = op->offset + op->bytes;
    }
    return bytes;
}

/* The windows of a thinned run show only some of the passes over a file. So the reads that they
 * stand for are compared with the whole stretch that they span. The reads are in order of offsets.
 */
static double needed_share(const fr_trace *trace, const timed_access *reads, size_t count)
{
    double all = 0, end = 0;
    for (const timed_access *read = reads; read < reads + count; read++) {
        const fr_file_op *op = &read->access->op;
        all += fr_access_weight(trace, read->access) * (double)op->bytes;
        end = fmax(end, (double)(op->offset + op->bytes));
    }
    return (end - (double)reads->access->op.offset) / all;
}

static void mark_reads(fr_file_search *in, const timed_access *reads, size_t count, double all,
                       double distinct, bool exchanged)
{
    if (all < REDUNDANT * distinct || all <= 0)
        return;
    if (!exchanged && fr_is_thinned(in->search->trace))
        distinct = fmin(distinct, all * needed_share(in->search->trace, reads, count));
    fr_file_case *found = NULL;
    for (const timed_access *read = reads; read < reads + count; read++) {
        double exchange_ns = exchanged ? (double)read->access->op.moved / FR_EXCHANGE_BYTES_PER_NS *
                                             (1 - distinct / all)
                                       : 0;
        if (read->access->ns)
            found = fr_file_mark_access(
                in, 0, read->access,
                (double)fr_access_ns(in->search, read->access) * distinct / all + exchange_ns);
    }
    if (found) {
        found->sums[ALL_BYTES] += all;
        found->sums[DISTINCT_BYTES] += distinct;
    }
}

/* The reads of one file between two changes to it. */
static void judge(fr_file_search *in, timed_access *reads, size_t count, bool across_ranks)
{
    if (count < 2)
        return;
    qsort(reads, count, sizeof *reads, by_process_and_offset);
    double each_once = 0;
    for (size_t first = 0, end; first < count; first = end) {
        double all = 0;
        for (end = first; end < count && reads[end].access->process == reads[first].access->process;
             end++)
            all += (double)reads[end].access->op.bytes;
        double distinct = distinct_bytes(reads + first, end - first);
        each_once += distinct;
        if (!across_ranks)
            mark_reads(in, reads + first, end - first, all, distinct, false);
    }
    if (!across_ranks)
        return;
    qsort(reads, count, sizeof *reads, by_offset);
    double distinct = distinct_bytes(reads, count);
    qsort(reads, count, sizeof *reads, by_process_and_offset);
    mark_reads(in, reads, count, each_once, distinct, true);
}

/* Appending leaves the old bytes as they are. */
static bool changes_file(const fr_file_op *op)
{
    return (op->action == FR_FILE_WRITE && !(op->flags & FR_FILE_APPEND)) ||
           op->action == FR_FILE_CHANGE || op->action == FR_FILE_REMOVE ||
           op->flags & FR_FILE_TRUNCATE;
}

static void search_reads(fr_search *search, bool across_ranks, fr_file_concluder *conclude)
{
    const fr_trace *trace = search->trace;
    fr_file_search in = {.search = search};
    FR_AUTO timed_accesses all = {0};
    for (const fr_file_access *access = NULL; (access = fr_next_access(trace, access));) {
        const fr_file_op *op = &access->op;
        const fr_file_facts *file = &search->files->files[op->file];
        /* A write may hide where the trace has a hole. */
        if (file->read_ns <= 0 || op->error || op->flags & FR_FILE_MPI ||
            !fr_is_one_file(trace, access) || (fr_has_holes(trace) && file->bytes[1]))
            continue;
        if (changes_file(op) ||
            (op->action == FR_FILE_READ && op->bytes && op->offset != FR_OFFSET_UNKNOWN))
            FR_PUSH(all, (timed_access){access, fr_enter_ns(trace, access->event)});
    }
    FR_SORT(all, by_file_and_time);
    for (size_t first = 0, end; first < all.count; first = end + (end == first)) {
        for (end = first; end < all.count && all.at[end].access->op.action == FR_FILE_READ &&
                          all.at[end].access->op.file == all.at[first].access->op.file;)
            end++;
        judge(&in, all.at + first, end - first, across_ranks);
    }
    fr_file_search_finish(&in, conclude);
}

static const fr_fault rereads = {
    .symptom = "{files} {one_file?is|are} read {times_over} times over without having changed, "
               "{bytes} in all, by {call}.",
    .remedies = {
        {FR_CHANGE_CODE, "Read {one_file?it|them} once, and keep {one_file?it|them} in memory."}}};

static void conclude_rereads(fr_finding *candidate, const fr_file_case *found)
{
    candidate->fault = &rereads;
    candidate->evidence.bytes = found->sums[ALL_BYTES];
    candidate->evidence.base = found->sums[DISTINCT_BYTES];
}

void fr_find_rereads(fr_search *search)
{
    search_reads(search, false, conclude_rereads);
}

static const fr_fault shared_reads = {
    .symptom = "{ranks} read the same {distinct_bytes} of {files}, each for itself, by {call}.",
    .remedies = {{FR_CHANGE_CODE,
                  "Let each read a share and gather them with MPI_Allgather, or let one "
                  "read it for MPI_Bcast, which spares the file system but saves less."}}};

static void conclude_shared_reads(fr_finding *candidate, const fr_file_case *found)
{
    candidate->fault = &shared_reads;
    candidate->evidence.bytes = found->sums[ALL_BYTES];
    candidate->evidence.base = found->sums[DISTINCT_BYTES];
}

void fr_find_shared_reads(fr_search *search)
{
    search_reads(search, true, conclude_shared_reads);
}

/* Keeps one host's part of a run within its share of the budget.
 *
 * The head of a job goes whole into the events file. After it, time is divided into periods that
 * all hosts agree on, and each period into slices: slice 0 is its second half, slice 1 the quarter
 * before that, and so on. Each slice has a file, so halving the trace is deleting one. At level L,
 * the first 1/2^L of each period is left, and the rest passes through two short-lived tail files.
 */
#ifndef FR_RECORD_COLLECTOR_BUDGET_H
#define FR_RECORD_COLLECTOR_BUDGET_H

#include "format/chunk.h"

enum { FR_SLICES = 40, FR_TAIL = FR_SLICES };

typedef struct {
    fr_chunk_writer *writer; /* NULL if the file does not exist */
    char *path;
} fr_part_file;

typedef struct {
    const char *run;
    char *stem; /* the events file's path without its suffix */
    uint64_t key;
    int64_t origin_ns; /* the job's start, by the wall clock */
    double run_bytes, host_fraction;
    uint64_t earlier_bytes; /* from this host's earlier collectors */
    int failure;

    bool sliced; /* the head is over */
    uint32_t level;
    fr_part_file slices[FR_SLICES], tails[2];
    uint32_t tail_count;
    int64_t tail_begin_ns, peers_due_ns;
    uint64_t totals_bytes;
} fr_budget;

/* Reads the budget from the run's job file. Takes over `stem`. */
void fr_budget_start(fr_budget *budget, const char *run, uint64_t key, char *stem);

/* The slice that a moment of the wall clock lies in, and how long it still lasts. */
uint32_t fr_budget_slice_at(const fr_budget *budget, int64_t wall_ns, int64_t *left_ns);
/* Where a chunk of that slice, or of FR_TAIL, goes now. */
fr_chunk_writer *fr_budget_writer(fr_budget *budget, uint32_t slice);

/* Whether the events file has taken so much that it should get nothing that can be spared. */
bool fr_budget_is_tight(const fr_budget *budget, uint64_t events_bytes);
/* How much the names of files may take before compression. */
size_t fr_budget_name_bytes(const fr_budget *budget);
/* The budget sees only finished chunks, so a small one needs small chunks. It also needs the rings
 * drained often, or the tail would hold one process's last events and none of the others'. */
size_t fr_budget_chunk_bytes(const fr_budget *budget, uint32_t local_ranks);
bool fr_budget_is_small(const fr_budget *budget);
/* Ends the head or raises the level, if the bytes so far call for it or another host has done so.
 * Returns whether the level has changed. */
bool fr_budget_enforce(fr_budget *budget, uint64_t events_bytes, int64_t now_ns);
void fr_budget_flush(fr_budget *budget, int64_t now_ns);

/* The totals file is replaced as a whole. */
fr_chunk_writer *fr_budget_begin_totals(fr_budget *budget);
void fr_budget_end_totals(fr_budget *budget, fr_chunk_writer *writer);

/* Returns how many part files there are. */
uint32_t fr_budget_close(fr_budget *budget);

#endif

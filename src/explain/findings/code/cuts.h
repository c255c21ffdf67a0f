/* What the finders of slow code share. Their fixes cannot be replayed exactly, so each says which
 * sampled time is affected, and by which factors at least and at most that would speed up. */
#ifndef FR_EXPLAIN_FINDINGS_CODE_CUTS_H
#define FR_EXPLAIN_FINDINGS_CODE_CUTS_H

#include "explain/findings/search.h"
#include "trace/cells.h"

/* docs/computing.md says how each finder's factors were measured. */
typedef struct {
    double low, high;
} fr_factors;

/* Start from zeros and the cells. */
typedef struct {
    const fr_cells *cells;
    struct fr_removed {
        double low, high;
    } * parts; /* of each cell's time */
    fr_tally blamed; /* the time of each place and function that is at fault */
    double ns; /* that is affected */
} fr_cut;

/* `fraction` of the cell's time would speed up, and the code at `blamed` is at fault. That may be
 * FR_NONE if other time has some. */
void fr_cut_add(fr_cut *cut, const fr_cell *cell, double fraction, fr_factors speedup,
                uint32_t blamed);
/* Makes a candidate, unless no thread would save `least` of the runtime even at the high factors.
 * Its place is the one with the most blame, and its evidence has the time and its share of the
 * computing. The pointer holds until the next candidate is added. */
fr_finding *fr_cut_propose(fr_search *search, const fr_cut *cut, const char *kind,
                           const fr_fault *fault, double least);
void fr_cut_free(fr_cut *cut);

/* The place itself, or if that lies in a library, the program's innermost caller in the chain. */
uint32_t fr_own_place(const fr_source *source, uint32_t place, uint32_t frame);
/* Whether the function at the place, or one of the library's that have led to it, has such a name.
 */
bool fr_is_within(const fr_source *source, uint32_t place, uint32_t frame, const char *names);

typedef void fr_code_finder(fr_search *search, const fr_cells *cells);
fr_code_finder fr_find_slow_builds, fr_find_slow_blas, fr_find_scalar_loops, fr_find_page_faults,
    fr_find_allocations, fr_find_memory_copies, fr_find_interpreted_loops, fr_find_imports;

#endif

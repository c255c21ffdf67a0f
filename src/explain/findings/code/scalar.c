/* Hot loops of scalar arithmetic that a compiler could turn into vector code. Fix: it does. */
#include "explain/findings/code/cuts.h"
#include "explain/profile/code.h"

#define SCALAR \
    "{share} of the computing is scalar arithmetic in simple loops, on a processor with vectors " \
    "of " \
    "{count} bits. Most of it is in {list}."
#define HINT \
    "Where the compiler still reports a loop as missed (-fopt-info-vec-missed, " \
    "-Rpass-missed=loop-vectorize), "

static const fr_fault plain_loops = {
    SCALAR,
    {{FR_CHANGE_BUILD, "Build it on a compute node with -O3 -march=native."},
     {FR_CHANGE_CODE, HINT "mark its pointers restrict, or the loop with `omp simd`."}},
    NULL};
static const fr_fault loops_with_sums = {
    SCALAR,
    {{FR_CHANGE_BUILD, "Build it on a compute node with -O3 -march=native -ffast-math, which lets "
                       "sums be reordered and so changes their rounding."},
     {FR_CHANGE_CODE, "Instead of -ffast-math, mark those loops with `omp simd reduction`."}},
    NULL};

static const fr_factors in_double = {1.9, 7}, in_single = {3, 16};
/* Optimised code is left alone unless much is to be had. */
#define LEAST_SAVING 0.2
/* A loop that goes through more than a core's part of the caches waits for memory in any case. */
enum { CACHE_KB = 16000 };

/* A distribution's programs are not the user's to build. */
void fr_find_scalar_loops(fr_search *search, const fr_cells *cells)
{
    enum {
        LEAST_BITS = 256,
        SLOW_ANYWAY = FR_CODE_UNOPTIMISED | FR_CODE_CHECKS_BOUNDS | FR_CODE_ADDRESS_SANITIZER |
                      FR_CODE_THREAD_SANITIZER | FR_CODE_UNDEFINED_SANITIZER
    };
    const fr_source *source = fr_trace_source(search->trace);
    uint32_t bits = fr_common_vector_bits(source);
    FR_SCOPED(fr_cut) cut = {.cells = cells};
    double sums_ns = 0;
    FR_EACH (cell, cells->list) {
        const fr_place *at = fr_place_at(source, cell->place);
        if (bits < LEAST_BITS || !(at->traits & FR_CODE_SCALAR_LOOP) || at->traits & SLOW_ANYWAY ||
            fr_map_get(&source->swept_kb, at->function) > CACHE_KB || at->mode ||
            fr_is_library_code(source, cell->place) ||
            fr_name_fits(fr_name(source, at->module), "/{usr/,}{bin,lib}*"))
            continue;
        fr_cut_add(&cut, cell, 1, at->traits & FR_CODE_SINGLE ? in_single : in_double, cell->place);
        sums_ns += at->traits & FR_CODE_SUMS ? cell->ns : 0;
    }
    fr_finding *candidate =
        fr_cut_propose(search, &cut, "scalar",
                       4 * sums_ns > cut.ns ? &loops_with_sums : &plain_loops, LEAST_SAVING);
    if (candidate)
        candidate->evidence.count = bits;
}

/* Hot code that was compiled without optimisation, or with checks. Fix: it is built for speed. */
#include "explain/findings/code/cuts.h"

#define BUILT "{share} of the computing is in code that "
#define MOST_IN " Most of it is in {list}, in {module}."
#define FOR_TESTS " for production runs, and keep this build for tests."

static const fr_fault unoptimised = {
    BUILT "{special?was|looks} compiled without optimisation (-O0)." MOST_IN,
    {{FR_CHANGE_BUILD,
      "Build it with -O2 or -O3; in CMake, with CMAKE_BUILD_TYPE=Release. -g may stay."}},
    NULL};
static const fr_factors plain_optimised = {1.9, 7}, templates_optimised = {3.3, 30};

static const struct {
    uint32_t trait;
    const char *runtime; /* its library's functions */
    fr_factors speedup;
    fr_fault fault;
} checks[] = {
    {FR_CODE_CHECKS_BOUNDS,
     "",
     {1, 1.6},
     {BUILT "checks the bounds of arrays." MOST_IN,
      {{FR_CHANGE_BUILD, "Build without -fcheck=bounds, -fcheck=all or -fbounds-check" FOR_TESTS}},
      NULL}},
    {FR_CODE_ADDRESS_SANITIZER,
     "__asan* __hwasan*",
     {1.25, 2.4},
     {BUILT "was built with AddressSanitizer." MOST_IN,
      {{FR_CHANGE_BUILD, "Build without -fsanitize=address" FOR_TESTS}},
      NULL}},
    {FR_CODE_THREAD_SANITIZER,
     "__tsan* __msan*",
     {1.5, 3.6},
     {BUILT "was built with the sanitizer for threads or for uninitialised memory." MOST_IN,
      {{FR_CHANGE_BUILD, "Build without -fsanitize" FOR_TESTS}},
      NULL}},
    {FR_CODE_UNDEFINED_SANITIZER,
     "__ubsan*",
     {1.5, 3.6},
     {BUILT "was built with the sanitizer for undefined behaviour." MOST_IN,
      {{FR_CHANGE_BUILD, "Build without -fsanitize=undefined" FOR_TESTS}},
      NULL}},
    {FR_CODE_DEBUG_CONTAINERS,
     "__gnu_debug::*",
     {1.5, 3.6},
     {BUILT "uses the debug mode of the C++ library." MOST_IN,
      {{FR_CHANGE_BUILD, "Build without -D_GLIBCXX_DEBUG" FOR_TESTS}},
      NULL}},
};

/* A division takes as long in any build. */
static bool has_trait(const fr_place *at, uint32_t trait)
{
    return at->traits & trait && !at->mode && !(at->traits & FR_CODE_DIVIDES);
}

/* Without inlining, each access to a container is a call. */
static bool is_cpp_helper(const fr_source *source, uint32_t place)
{
    return fr_name_fits(fr_name(source, fr_place_at(source, place)->function), "*::* *operator*");
}

static void find_unoptimised(fr_search *search, const fr_cells *cells)
{
    const fr_source *source = fr_trace_source(search->trace);
    FR_SCOPED(fr_cut) cut = {.cells = cells};
    FR_EACH (cell, cells->list) {
        const fr_place *at = fr_place_at(source, cell->place);
        if (!has_trait(at, FR_CODE_UNOPTIMISED) || fr_is_runtime_kind(at->library))
            continue;
        fr_factors speedup =
            is_cpp_helper(source, cell->place) ? templates_optimised : plain_optimised;
        FR_EACH (chain, cell->chains)
            fr_cut_add(&cut, cell, chain->fraction, speedup,
                       fr_is_system_code(source, cell->place)
                           ? fr_own_place(source, cell->place, chain->frame)
                           : cell->place);
    }
    fr_finding *candidate =
        fr_cut_propose(search, &cut, "unoptimised", &unoptimised, FR_LEAST_USUAL_SAVING);
    if (candidate)
        candidate->evidence.is_special =
            fr_place_at(source, candidate->place)->traits & FR_CODE_HAS_FLAGS;
}

/* All the time in a sanitizer's own functions would go. */
static void find_checks(fr_search *search, const fr_cells *cells, size_t row)
{
    static const fr_factors gone = {10, 1000};
    const fr_source *source = fr_trace_source(search->trace);
    FR_SCOPED(fr_cut) cut = {.cells = cells};
    bool is_present = false;
    FR_EACH (cell, cells->list)
        is_present |= fr_place_at(source, cell->place)->traits & checks[row].trait;
    for (const fr_cell *cell = cells->list.at; is_present && cell < FR_END(cells->list); cell++) {
        const fr_place *at = fr_place_at(source, cell->place);
        bool is_checker = fr_name_fits(fr_name(source, at->function), checks[row].runtime) ||
                          (at->library == FR_LIBRARY_SANITIZER && *checks[row].runtime &&
                           checks[row].trait != FR_CODE_UNDEFINED_SANITIZER);
        if (!is_checker && !has_trait(at, checks[row].trait))
            continue;
        FR_EACH (chain, cell->chains) {
            uint32_t frame = chain->frame, blamed = cell->place;
            for (; is_checker && frame != FR_NONE &&
                   (blamed == cell->place || fr_library_of(source, blamed) == FR_LIBRARY_SANITIZER);
                 frame = fr_frame_at(source, frame)->caller)
                blamed = fr_frame_at(source, frame)->place;
            fr_cut_add(&cut, cell, chain->fraction, is_checker ? gone : checks[row].speedup,
                       fr_own_place(source, blamed, frame));
        }
    }
    fr_cut_propose(search, &cut, "run-time-checks", &checks[row].fault, FR_LEAST_USUAL_SAVING);
}

void fr_find_slow_builds(fr_search *search, const fr_cells *cells)
{
    find_unoptimised(search, cells);
    for (size_t row = 0; row < FR_COUNT(checks); row++)
        find_checks(search, cells, row);
}

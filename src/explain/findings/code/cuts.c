#include "explain/findings/code/cuts.h"

#include <math.h>

enum { PLACES, FUNCTIONS, FUNCTIONS_NAMED = 3 };
/* Less would rest on a handful of samples. */
#define LEAST_NS (80.0 * FR_MS)
/* A function with a smaller part of the affected time is not worth naming. */
#define NOTABLE_PART 0.1
/* A fix also changes the code around it, through caches, registers and inlining. */
#define SIDE_EFFECTS 0.15
#define MOST_REMOVED 0.99

void fr_cut_add(fr_cut *cut, const fr_cell *cell, double fraction, fr_factors speedup,
                uint32_t blamed)
{
    if (!cut->parts)
        cut->parts = FR_NEW(struct fr_removed, cut->cells->list.count);
    struct fr_removed *part = &cut->parts[cell - cut->cells->list.at];
    part->low += fraction * (1 - 1 / speedup.low);
    part->high += fraction * (1 - 1 / speedup.high);
    cut->ns += fraction * cell->ns;
    if (blamed == FR_NONE)
        return;
    fr_tally_add(&cut->blamed, PLACES, blamed, fraction * cell->ns);
    fr_tally_add(&cut->blamed, FUNCTIONS, fr_trace_place(cut->cells->trace, blamed)->function,
                 fraction * cell->ns);
}

/* By what part of itself each end of the range moves outwards. The affected time is known only
 * within the root of its number of samples. */
static double margin_of(const fr_cut *cut)
{
    double low_ns = 0, high_ns = 0, all_ns = cut->cells->ns;
    for (size_t i = 0; i < cut->cells->list.count; i++) {
        low_ns += cut->parts[i].low * cut->cells->list.at[i].ns;
        high_ns += cut->parts[i].high * cut->cells->list.at[i].ns;
    }
    double samples = (double)fr_trace_sums(cut->cells->trace).samples * cut->ns / all_ns;
    return fmax(fmin(SIDE_EFFECTS + 1 / sqrt(fmax(samples, 1)),
                     (FR_WIDEST_RANGE * all_ns - (high_ns - low_ns)) / (high_ns + low_ns)),
                0);
}

static struct fr_removed *parts_of_pools(const fr_cut *cut)
{
    const fr_trace *trace = cut->cells->trace;
    double margin = margin_of(cut);
    struct fr_removed *pools = FR_NEW(struct fr_removed, fr_pool_count(trace));
    for (size_t i = 0; i < fr_pool_count(trace); i++) {
        FR_EACH (share, fr_shares_of(trace, fr_pool_at(trace, i))) {
            uint32_t cell = cut->cells->of_share[share - fr_shares(trace).at];
            pools[i].low += cell == FR_NONE ? 0 : share->fraction * cut->parts[cell].low;
            pools[i].high += cell == FR_NONE ? 0 : share->fraction * cut->parts[cell].high;
        }
        pools[i].low *= 1 - margin;
        pools[i].high = fmin(pools[i].high * (1 + margin), fmax(pools[i].high, MOST_REMOVED));
    }
    return pools;
}

FR_ORDERING(by_sum, fr_tally_cell, FR_DOWN(sum), FR_UP(column))

/* The hottest place of each of the few functions with the most blame. */
static void name_places(const fr_cut *cut, fr_finding *candidate)
{
    const fr_source *source = fr_trace_source(cut->cells->trace);
    FR_AUTO FR_VEC(fr_tally_cell) cells = {0};
    FR_PUSH_ALL(cells, cut->blamed.cells.at, cut->blamed.cells.count);
    FR_SORT(cells, by_sum);
    FR_AUTO fr_ids places = {0};
    FR_EACH (function, cells) {
        if (function->row != FUNCTIONS || places.count == FUNCTIONS_NAMED ||
            (places.count && function->sum < NOTABLE_PART * cut->ns))
            continue;
        const fr_tally_cell *top = cells.at;
        while (top->row != PLACES || fr_place_at(source, top->column)->function != function->column)
            top++;
        FR_PUSH(places, top->column);
    }
    FR_EACH (each, places) {
        FR_AUTO char *place = fr_describe_place(source, *each);
        fr_append(&candidate->list, each + 1 < FR_END(places) ? ", " : " and ", "%s", place);
        candidate->place = *places.at;
    }
}

/* A thread waits less for Python's lock if the others hold it for less. */
static void add_edits(const fr_trace *trace, fr_finding *candidate, const fr_location *location,
                      const struct fr_removed *pools, struct fr_removed of_process)
{
    uint32_t lock = fr_interpreter_lock(fr_trace_source(trace));
    for (uint32_t event = location->first_event + 1; event < location->end_event; event++) {
        struct fr_removed part = pools[fr_pool_id(trace, event)];
        if (part.high > 0) {
            double ns = (double)fr_burst_ns(trace, event);
            fr_fix(candidate, FR_EDIT_BURST, event, -llround(part.low * ns));
            fr_fix_further(candidate, FR_EDIT_BURST, event, -llround((part.high - part.low) * ns));
        }
        if (lock == FR_NONE || fr_site_of(trace, event)->callee != lock)
            continue;
        double ns = (double)fr_own_ns(trace, event);
        fr_fix(candidate, FR_EDIT_OWN, event, -llround(of_process.low * ns));
        fr_fix_further(candidate, FR_EDIT_OWN, event,
                       -llround((of_process.high - of_process.low) * ns));
    }
}

typedef struct {
    struct fr_removed removed_ns;
    double ns;
} sums;

fr_finding *fr_cut_propose(fr_search *search, const fr_cut *cut, const char *kind,
                           const fr_fault *fault, double least)
{
    enum { MINOR_PART = 10 };
    const fr_trace *trace = search->trace;
    double least_ns = fmax(least * (double)fr_runtime_ns(trace), LEAST_NS), most_ns = 0;
    if (!cut->parts || cut->ns < least_ns)
        return NULL;
    FR_AUTO struct fr_removed *pools = parts_of_pools(cut);
    FR_AUTO sums *processes = FR_NEW(sums, fr_process_count(trace));
    for (size_t i = 0; i < fr_pool_count(trace); i++) {
        const fr_pool *pool = fr_pool_at(trace, i);
        sums *sum = &processes[fr_location_at(trace, pool->location)->process];
        double ns = fr_pool_has_time(pool) ? pool->burst_ns : 0;
        sum->removed_ns.low += pools[i].low * ns;
        sum->removed_ns.high += pools[i].high * ns;
        sum->ns += ns;
        most_ns = fmax(most_ns, sum->removed_ns.high);
    }
    /* Without MPI, processes may follow each other. */
    double all_ns = 0;
    for (size_t i = 0; i < fr_process_count(trace); i++)
        all_ns += processes[i].removed_ns.high;
    if ((fr_trace_source(trace)->mpi ? most_ns : all_ns) < least_ns)
        return NULL;
    FR_PUSH(search->candidates, (fr_finding){.kind = kind,
                                             .fault = fault,
                                             .evidence = {.ns = cut->ns,
                                                          .base = cut->cells->ns,
                                                          .site = FR_NONE,
                                                          .wait_site = FR_NONE},
                                             .estimate_ns = all_ns,
                                             .least_saving = least});
    fr_finding *candidate = &FR_LAST(search->candidates);
    name_places(cut, candidate);
    FR_EACH (location, fr_locations(trace)) {
        const sums *sum = &processes[location->process];
        if (sum->removed_ns.high * MINOR_PART >= most_ns)
            fr_involve(candidate, location->rank);
        if (sum->removed_ns.high > 0)
            add_edits(
                trace, candidate, location, pools,
                (struct fr_removed){sum->removed_ns.low / sum->ns, sum->removed_ns.high / sum->ns});
    }
    fr_ids_make_set(&candidate->ranks);
    return candidate;
}

void fr_cut_free(fr_cut *cut)
{
    free(cut->parts);
    fr_tally_free(&cut->blamed);
}

uint32_t fr_own_place(const fr_source *source, uint32_t place, uint32_t frame)
{
    if (!fr_is_library_code(source, place))
        return place;
    uint32_t caller = fr_own_caller(source, frame);
    caller = caller == FR_NONE && !fr_is_python(source, place) ? fr_python_caller(source, frame)
                                                               : caller;
    return caller == FR_NONE ? place : caller;
}

bool fr_is_within(const fr_source *source, uint32_t place, uint32_t frame, const char *names)
{
    while (!fr_name_fits(fr_name(source, fr_place_at(source, place)->function), names)) {
        if (frame == FR_NONE || fr_is_python(source, place) || !fr_is_library_code(source, place))
            return false;
        place = fr_frame_at(source, frame)->place;
        frame = fr_frame_at(source, frame)->caller;
    }
    return true;
}

void fr_find_slow_code(fr_search *search)
{
    static fr_code_finder *const finders[] = {
        fr_find_slow_builds, fr_find_slow_blas,     fr_find_scalar_loops,      fr_find_page_faults,
        fr_find_allocations, fr_find_memory_copies, fr_find_interpreted_loops, fr_find_imports};
    if (!fr_trace_has(search->trace).binaries)
        return;
    FR_SCOPED(fr_cells) cells = fr_cells_make(search->trace);
    for (size_t i = 0; i < FR_COUNT(finders); i++)
        finders[i](search, &cells);
}

/* A rank with too large a part of the mesh is slow in every function that works on the mesh, and
 * one with nearly all of it seems to run some of them alone. That is one fault, with one price. */
#include <math.h>

#include "explain/findings/uneven.h"
#include "trace/callers.h"

/* Work is not serial by design if its pieces are this much of all that the rank computes. */
#define NEARLY_ALL 0.8
/* Small pieces alone may be noise, so together they need this many times the least saving. */
#define SMALL_PIECES 2.5
/* A phase holds this much of the merged excess. One function with that much needs no phase. */
#define HOLDS 0.5
#define HOLDS_ALL 0.8

static bool has_ranks_of(const fr_finding *a, const fr_finding *b)
{
    return a->ranks.count == b->ranks.count &&
           memcmp(a->ranks.at, b->ranks.at, a->ranks.count * sizeof *a->ranks.at) == 0;
}

static uint32_t function_of(const fr_trace *trace, const fr_finding *candidate)
{
    return fr_trace_place(trace, candidate->evidence.work_place)->function;
}

/* The time of one rank and of all in a function, or with FR_NONE in any. */
typedef struct {
    double own_ns, all_ns;
} function_time;

static function_time time_in(const fr_trace *trace, uint32_t function, uint32_t rank)
{
    function_time time = {0};
    FR_EACH (pool, fr_pools(trace)) {
        if (pool->startup || !fr_pool_is_traced(pool))
            continue;
        FR_EACH (share, fr_shares_of(trace, pool)) {
            if (share->place == FR_PLACE_PREEMPTED ||
                (function != FR_NONE && fr_trace_place(trace, share->place)->function != function))
                continue;
            time.all_ns += pool->burst_ns * share->fraction;
            if (fr_location_at(trace, pool->location)->rank == rank)
                time.own_ns += pool->burst_ns * share->fraction;
        }
    }
    return time;
}

static bool is_uneven_too(const fr_search *search, const fr_finding *serial)
{
    const fr_trace *trace = search->trace;
    double serial_ns = 0, pieces = 0;
    FR_EACH (other, search->candidates) {
        if (!has_ranks_of(other, serial))
            continue;
        if (other->fault == &fr_steady_imbalance &&
            function_of(trace, other) == function_of(trace, serial) &&
            other->estimate_ns > serial->estimate_ns / 8)
            return true;
        pieces += other->fault == &fr_steady_imbalance || other->fault == &fr_serial_work;
        serial_ns += other->fault == &fr_serial_work ? other->estimate_ns : 0;
    }
    return pieces > 1 &&
           serial_ns > NEARLY_ALL * time_in(trace, FR_NONE, serial->ranks.at[0]).own_ns;
}

static void call_it_imbalance(const fr_trace *trace, fr_finding *serial)
{
    function_time time = time_in(trace, function_of(trace, serial), serial->ranks.at[0]);
    serial->kind = "imbalance";
    serial->fault = &fr_steady_imbalance;
    serial->evidence.ns = time.own_ns;
    serial->evidence.base = time.all_ns / (double)fr_process_count(trace);
    serial->estimate_ns *= 1 - 1 / (double)fr_process_count(trace);
}

/* By function: the excess under it, in row 0; that times its depth, in row 1. `places` has one of
 * its places. */
static void add_callers(const fr_trace *trace, const fr_finding *piece, fr_tally *excess,
                        fr_map *places)
{
    const fr_source *source = fr_trace_source(trace);
    uint32_t callers = fr_callers_of(trace, piece->evidence.work_site, piece->evidence.work_place);
    FR_EACH (chain, fr_chains_of(trace, callers)) {
        FR_AUTO fr_map seen = {0};
        double ns = piece->estimate_ns * chain->fraction, depth = 0;
        for (uint32_t at = chain->frame; at != FR_NONE; at = fr_frame_at(source, at)->caller)
            depth++;
        for (uint32_t at = chain->frame; at != FR_NONE; at = fr_frame_at(source, at)->caller) {
            uint32_t place = fr_frame_at(source, at)->place,
                     function = fr_place_at(source, place)->function;
            depth--;
            if (place < FR_FIRST_REAL_PLACE || fr_map_set(&seen, function, 1))
                continue;
            fr_map_set(places, function, place);
            fr_tally_add(excess, 0, function, ns);
            fr_tally_add(excess, 1, function, ns * depth);
        }
    }
}

/* The innermost function that holds the excess; 0 if that is only the outermost one. */
static uint32_t find_phase(const fr_tally *excess, const fr_map *places, double all_ns)
{
    uint32_t phase = 0;
    double deepest = 0;
    FR_EACH (cell, excess->cells) {
        double depth = fr_tally_get(excess, 1, cell->column) / cell->sum;
        if (!cell->row && cell->sum >= HOLDS * all_ns && depth > deepest) {
            deepest = depth;
            phase = fr_map_get(places, cell->column);
        }
    }
    return phase;
}

static void absorb(fr_finding *lead, fr_finding *piece)
{
    for (size_t i = 0; i < fr_edit_count(&piece->fix); i++)
        fr_edits_add(&lead->fix, fr_edit_at(&piece->fix, i));
    lead->estimate_ns += piece->estimate_ns;
    fr_edits_free(&piece->fix);
    piece->fault = NULL;
}

static void merge_into(fr_search *search, fr_finding *lead)
{
    const fr_trace *trace = search->trace;
    FR_SCOPED(fr_tally) excess = {0};
    FR_AUTO fr_map places = {0};
    bool stands_alone = fr_is_promising(search, lead);
    double function_ns = lead->estimate_ns;
    add_callers(trace, lead, &excess, &places);
    for (fr_finding *piece = lead + 1; piece < FR_END(search->candidates); piece++) {
        if (piece->fault != &fr_steady_imbalance || !has_ranks_of(piece, lead))
            continue;
        function_ns +=
            function_of(trace, piece) == function_of(trace, lead) ? piece->estimate_ns : 0;
        add_callers(trace, piece, &excess, &places);
        absorb(lead, piece);
    }
    if (function_ns < HOLDS_ALL * lead->estimate_ns)
        lead->evidence.phase = find_phase(&excess, &places, lead->estimate_ns);
    if (!stands_alone &&
        lead->estimate_ns < SMALL_PIECES * FR_LEAST_SAVING * (double)fr_traced_ns(trace))
        lead->fault = NULL;
}

FR_ORDERING(by_estimate, fr_finding, FR_DOWN(estimate_ns))

void fr_merge_uneven_work(fr_search *search)
{
    FR_AUTO FR_VEC(fr_finding *) uneven = {0};
    FR_EACH (each, search->candidates)
        if (each->fault == &fr_serial_work && is_uneven_too(search, each))
            FR_PUSH(uneven, each);
    FR_EACH (each, uneven)
        call_it_imbalance(search->trace, *each);
    FR_SORT(search->candidates, by_estimate);
    FR_EACH (each, search->candidates)
        if (each->fault == &fr_steady_imbalance)
            merge_into(search, each);
    size_t kept = 0;
    FR_EACH (each, search->candidates) {
        if (each->fault && fr_is_promising(search, each))
            search->candidates.at[kept++] = *each;
        else
            fr_finding_free(each);
    }
    search->candidates.count = kept;
}

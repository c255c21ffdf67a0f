/* Work outside parallel regions, while a team's other threads have nothing to do. Fix: all of them
 * share it. */
#include "explain/findings/search.h"

/* Less than this would not pay for a region. */
enum { SHORTEST_NS = 20000 };

typedef struct {
    double running; /* the part of its bursts that has code, of the part that was not preempted */
    uint32_t place;
} pool_work;

static const fr_fault idle_team = {
    .symptom = "{on_ranks}one thread spends {time_s} outside parallel regions, most of it in "
               "{work}, while {special?the other is|the others are} idle.",
    .remedies = {{FR_CHANGE_CODE, "If its data allows it, make that section parallel."}}};

static pool_work find_work(const fr_trace *trace, const fr_pool *pool)
{
    pool_work found = {0, FR_PLACE_NOT_SAMPLED};
    double top = 0, own = 0;
    for (const fr_share *share = fr_shares(trace).at + pool->first_share,
                        *end = share + pool->share_count;
         share < end && !pool->hole; share++) {
        own += share->place == FR_PLACE_PREEMPTED ? 0 : share->fraction;
        if (share->place < FR_FIRST_REAL_PLACE && share->place != FR_PLACE_NOT_SAMPLED)
            continue;
        found.running += share->fraction;
        found.place = share->fraction > top ? share->place : found.place;
        top = share->fraction > top ? share->fraction : top;
    }
    found.running = own > 0 ? found.running / own : 0;
    return found;
}

static void search_process(fr_search *search, size_t process, const pool_work *works,
                           fr_tally *pools, fr_tally *sums)
{
    const fr_trace *trace = search->trace;
    const fr_location *location = fr_main_location(trace, process);
    int64_t threads = fr_min(fr_team_size(trace, process), fr_usable_threads(trace, process));
    for (uint32_t event = location->init_event + 1;
         event <= location->finalize_event && threads > 1 && location->in_team; event++) {
        uint32_t pool = fr_pool_id(trace, event), place = works[pool].place;
        int64_t ns = (int64_t)((double)fr_work_ns(search, event) * works[pool].running);
        if (ns < SHORTEST_NS || fr_is_team_work(search, event))
            continue;
        uint32_t id = fr_candidate_for(search,
                                       place < FR_FIRST_REAL_PLACE ||
                                               fr_is_library_code(fr_trace_source(trace), place)
                                           ? FR_MAX_EVENTS + fr_pool_at(trace, pool)->site
                                           : fr_trace_place(trace, place)->function,
                                       place);
        fr_finding *candidate = &search->candidates.at[id];
        fr_fix(candidate, FR_EDIT_BURST, event, ns / threads - ns);
        fr_involve(candidate, location->rank);
        fr_tally_add(pools, id, pool, (double)ns);
        fr_tally_add(sums, id, (uint32_t)process, (double)ns);
    }
}

void fr_find_idle_teams(fr_search *search)
{
    const fr_trace *trace = search->trace;
    FR_AUTO pool_work *works = FR_NEW(pool_work, fr_pool_count(trace));
    for (size_t i = 0; i < fr_pool_count(trace); i++)
        works[i] = find_work(trace, fr_pool_at(trace, i));
    FR_SCOPED(fr_tally) pools = {0}, sums = {0};
    for (size_t process = 0; process < fr_process_count(trace); process++)
        search_process(search, process, works, &pools, &sums);
    FR_EACH (cell, sums.cells)
        if (cell->sum > search->candidates.at[cell->row].estimate_ns)
            search->candidates.at[cell->row].estimate_ns = cell->sum;
    for (uint32_t id = (uint32_t)search->first; id < search->candidates.count; id++) {
        fr_finding *candidate = &search->candidates.at[id];
        if (!fr_is_promising(search, candidate))
            continue;
        uint32_t pool = fr_tally_largest(&pools, id)->column,
                 process = fr_location_at(trace, fr_pool_at(trace, pool)->location)->process;
        candidate->fault = &idle_team;
        candidate->evidence = (fr_evidence){.ns = candidate->estimate_ns,
                                            .is_special = fr_team_size(trace, process) == 2};
        fr_blame_work(trace, candidate, works[pool].place, fr_pool_at(trace, pool)->site);
    }
}

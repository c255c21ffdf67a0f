/* Work that one rank does while the others wait. Fix: it is spread over all of them. */
#include <math.h>

#include "explain/findings/uneven.h"

/* Shorter work would cost as much to share as it takes. */
enum { SHORTEST_NS = 5000 };
/* With less time than this, a function may lack samples on other ranks by chance. */
#define ENOUGH_SAMPLES_NS (1e7)
/* A rank owns a function or a span if no other has more than this share of its time there. What the
 * others do have is left out of the price, and beyond this share it is imbalance. */
#define STRAY 0.02
/* Sampling alone puts a rank this far above the mean. */
#define ABOVE_MEAN 1.1
/* If a rank's own functions are between these shares of its own span, they alone are the fault. */
#define LEAST_OWN_PART 0.1F
#define MOST_OWN_PART 0.5F
/* Work is serial if the others wait through this many times as much of it as they do not. */
enum { MOSTLY_ALONE = 4 };

/* Time by function and by span: in the column of a process, under ALL for all, and under SECOND for
 * the process with the second most. */
enum { ALL = FR_MAX_RANKS, SECOND, FIRST };
typedef struct {
    fr_tally functions, spans;
} ownership;

typedef struct {
    float fraction; /* of the pool's work that no other rank does */
    uint32_t place;
} serial_part;

const fr_fault fr_serial_work = {
    .symptom = "{ranks} alone spends {time_s} in {work}, while the others wait in {waits_in}.",
    .remedies = {{FR_CHANGE_CODE,
                  "{special?Do it less often, let every rank do its part|Share that work "
                  "among the ranks}, or give the others work that does not need its result."}}};

static bool is_exclusive(const fr_tally *times, uint32_t row, uint32_t process)
{
    return fr_tally_get(times, row, SECOND) <= STRAY * fr_tally_get(times, row, process);
}

static void add_owned(fr_tally *times, uint32_t row, uint32_t process, double ns)
{
    fr_tally_add(times, row, process, ns);
    fr_tally_add(times, row, ALL, ns);
}

static void rank_owners(fr_tally *times)
{
    for (size_t i = 0, count = times->cells.count; i < count; i++) {
        fr_tally_cell cell = times->cells.at[i];
        double first = fr_tally_get(times, cell.row, FIRST),
               second = fr_tally_get(times, cell.row, SECOND);
        if (cell.column == ALL || cell.sum <= second)
            continue;
        fr_tally_add(times, cell.row, FIRST, fmax(cell.sum - first, 0));
        fr_tally_add(times, cell.row, SECOND, fmin(cell.sum, first) - second);
    }
}

static ownership find_owners(const fr_trace *trace)
{
    ownership owners = {0};
    FR_EACH (pool, fr_pools(trace)) {
        uint32_t process = fr_location_at(trace, pool->location)->process;
        if (!fr_pool_is_traced(pool))
            continue;
        add_owned(&owners.spans, pool->span, process, pool->burst_ns - pool->preempted_ns);
        FR_EACH (share, fr_shares_of(trace, pool))
            add_owned(&owners.functions, fr_trace_place(trace, share->place)->function, process,
                      pool->burst_ns * share->fraction);
    }
    rank_owners(&owners.functions);
    rank_owners(&owners.spans);
    return owners;
}

static serial_part find_part(const fr_trace *trace, const ownership *owners, const fr_pool *pool)
{
    uint32_t process = fr_location_at(trace, pool->location)->process;
    bool own_span = is_exclusive(&owners->spans, pool->span, process);
    serial_part own = {0}, all = {0};
    float own_top = 0, all_top = 0;
    for (uint32_t i = pool->first_share; i < pool->first_share + pool->share_count && !pool->hole;
         i++) {
        const fr_share *share = fr_share_at(trace, i);
        uint32_t function = fr_trace_place(trace, share->place)->function;
        if (share->place == FR_PLACE_PREEMPTED)
            continue;
        all = (serial_part){all.fraction + share->fraction,
                            share->fraction > all_top ? share->place : all.place};
        all_top = share->fraction > all_top ? share->fraction : all_top;
        if ((share->place < FR_FIRST_REAL_PLACE && share->place != FR_PLACE_BLOCKED) ||
            fr_tally_get(&owners->functions, function, process) < ENOUGH_SAMPLES_NS ||
            !is_exclusive(&owners->functions, function, process))
            continue;
        own = (serial_part){own.fraction + share->fraction,
                            share->fraction > own_top ? share->place : own.place};
        own_top = share->fraction > own_top ? share->fraction : own_top;
    }
    if (all.fraction <= 0)
        return all;
    /* With a call site of its own, a rank has spans of its own for quite ordinary work, so it must
     * also do more of that work than the others. */
    uint32_t top = fr_trace_place(trace, all.place)->function;
    double mean_ns = fr_tally_get(&owners->functions, top, ALL) / (double)fr_process_count(trace);
    if (own_span && fr_tally_get(&owners->functions, top, process) > ABOVE_MEAN * mean_ns &&
        (own.fraction < LEAST_OWN_PART * all.fraction ||
         own.fraction > MOST_OWN_PART * all.fraction))
        return (serial_part){1, all.place};
    return (serial_part){own.fraction / all.fraction, own.place};
}

typedef struct {
    fr_tally wait_sites, pools; /* by candidate */
    serial_part *parts; /* for each pool */
    uint32_t *works;
} evidence;

/* One piece of work runs many functions of a library, so there the call site stands for it. */
static uint32_t work_of(const fr_trace *trace, const fr_pool *pool, uint32_t place)
{
    return place < FR_FIRST_REAL_PLACE || fr_is_system_code(fr_trace_source(trace), place)
               ? FR_MAX_EVENTS + pool->site
               : fr_trace_place(trace, place)->function;
}

static void spread(fr_search *search, evidence *found, size_t process, uint32_t event,
                   int64_t part_ns)
{
    const fr_trace *trace = search->trace;
    uint32_t pool = fr_pool_id(trace, event), place = found->parts[pool].place;
    uint32_t id = fr_candidate_for(search, (uint64_t)process << 32 | found->works[pool], place);
    fr_finding *candidate = &search->candidates.at[id];
    int64_t moved_ns =
        fr_share_out(search, id, process, fr_enter_ns(trace, event) - part_ns / FR_EDGE_PART,
                     part_ns, &found->wait_sites);
    fr_fix(candidate, FR_EDIT_BURST, event, -moved_ns);
    fr_unload_team(search, candidate, event, moved_ns);
    fr_involve(candidate, fr_main_location(trace, process)->rank);
    fr_tally_add(&found->pools, id, pool, (double)part_ns);
    candidate->estimate_ns += (double)part_ns;
    fr_add_work(search, event, -part_ns);
}

/* Each function is judged as a whole, or part of one fault would come back as imbalance. */
static void search_process(fr_search *search, evidence *found, size_t process)
{
    const fr_trace *trace = search->trace;
    const fr_location *location = fr_main_location(trace, process);
    fr_tally times = {0}; /* by function, and whether the others waited */
    for (int pass = 0; pass < 1 + (times.cells.count > 0); pass++) {
        for (uint32_t event = location->init_event + 1; event <= location->finalize_event;
             event++) {
            const serial_part *part = &found->parts[fr_pool_id(trace, event)];
            int64_t part_ns = fr_min((int64_t)((double)fr_work_ns(search, event) * part->fraction),
                                     fr_work_ns(search, event));
            uint32_t function =
                part_ns < SHORTEST_NS ? FR_NONE : found->works[fr_pool_id(trace, event)];
            if (function != FR_NONE && !pass)
                fr_tally_add(&times, function,
                             fr_others_wait(trace, process, fr_enter_ns(trace, event),
                                            part_ns + fr_off_cpu_of(trace, event).preempted_ns),
                             (double)part_ns);
            else if (function != FR_NONE &&
                     fr_tally_get(&times, function, true) >
                         MOSTLY_ALONE * fr_tally_get(&times, function, false))
                spread(search, found, process, event, part_ns);
        }
    }
    fr_tally_free(&times);
}

static void conclude(fr_search *search, const evidence *found, uint32_t id)
{
    const fr_trace *trace = search->trace;
    fr_finding *candidate = &search->candidates.at[id];
    uint32_t pool = fr_tally_largest(&found->pools, id)->column, place = found->parts[pool].place;
    candidate->fault = &fr_serial_work;
    candidate->evidence = (fr_evidence){.wait_site = fr_top_site(&found->wait_sites, id),
                                        .ns = candidate->estimate_ns,
                                        .is_special = place == FR_PLACE_BLOCKED};
    fr_blame_work(trace, candidate, place, fr_pool_at(trace, pool)->site);
}

void fr_find_serial(fr_search *search)
{
    const fr_trace *trace = search->trace;
    if (fr_process_count(trace) < 2)
        return;
    ownership owners = find_owners(trace);
    evidence found = {.parts = FR_NEW(serial_part, fr_pool_count(trace)),
                      .works = FR_NEW(uint32_t, fr_pool_count(trace))};
    for (size_t i = 0; i < fr_pool_count(trace); i++) {
        found.parts[i] = find_part(trace, &owners, fr_pool_at(trace, i));
        found.works[i] = work_of(trace, fr_pool_at(trace, i), found.parts[i].place);
    }
    for (size_t process = 0; process < fr_process_count(trace); process++)
        search_process(search, &found, process);
    for (size_t id = search->first; id < search->candidates.count; id++)
        if (fr_may_add_up(search, &search->candidates.at[id]))
            conclude(search, &found, (uint32_t)id);
    fr_tally_free(&owners.functions);
    fr_tally_free(&owners.spans);
    fr_tally_free(&found.wait_sites);
    fr_tally_free(&found.pools);
    FR_FREE(found.parts, found.works);
}

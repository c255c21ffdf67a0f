/* Ranks that have a role of their own, and next to nothing to do in it. Fix: one stays in that
 * role, and the others take their share of the working ranks' work. */
#include <math.h>

#include "explain/findings/search.h"

static const fr_fault idle_role = {
    .symptom = "{ranks} have a role of their own, and work for only {busy_share} as long as the "
               "others; they wait in {waits_in}.",
    .remedies = {{FR_CHANGE_INPUT, "Give that role fewer ranks, and the rest to the main work."}},
    .assumption = "The saving assumes that the role keeps only as many as its work needs."};

/* The work of a role's ranks includes their files, since that is all that an I/O server does. */
static double *measure_roles(const fr_search *search, const uint32_t *roles, double *sizes)
{
    const fr_trace *trace = search->trace;
    double *work_ns = FR_NEW(double, fr_process_count(trace));
    FR_EACH (pool, fr_pools(trace))
        if (!pool->startup && fr_pool_is_traced(pool))
            work_ns[roles[fr_location_at(trace, pool->location)->process]] +=
                pool->burst_ns - pool->preempted_ns +
                (fr_is_file_class(pool->class) ? pool->call_ns : 0);
    for (size_t process = 0; process < fr_process_count(trace); process++)
        sizes[roles[process]]++;
    return work_ns;
}

/* This spares most jobs the search for roles. */
static bool has_idle_ranks(const fr_search *search)
{
    size_t count = fr_process_count(search->trace), idle = 0;
    FR_AUTO uint32_t *own = FR_NEW(uint32_t, count);
    for (uint32_t process = 0; process < count; process++)
        own[process] = process;
    FR_AUTO double *sizes = FR_NEW(double, count), *work_ns = measure_roles(search, own, sizes);
    double most_ns = 0;
    for (size_t process = 0; process < count; process++)
        most_ns = fmax(most_ns, work_ns[process]);
    for (size_t process = 0; process < count; process++)
        idle += work_ns[process] < FR_WORKING_ROLE * most_ns;
    return idle > 0;
}

static void scale_work(fr_search *search, fr_finding *candidate, size_t process, double factor)
{
    const fr_location *location = fr_main_location(search->trace, process);
    for (uint32_t event = location->init_event + 1; event <= location->finalize_event; event++) {
        int64_t ns = fr_pool_of(search->trace, event)->hole
                         ? 0
                         : llround((1 - factor) * (double)fr_work_ns(search, event));
        fr_fix(candidate, FR_EDIT_BURST, event, -ns);
        fr_unload_team(search, candidate, event, ns);
    }
}

static uint32_t find_wait_site(const fr_trace *trace, const uint32_t *roles, uint32_t role)
{
    FR_SCOPED(fr_tally) sites = {0};
    FR_EACH (pool, fr_pools(trace))
        if (roles[fr_location_at(trace, pool->location)->process] == role && !pool->startup)
            fr_tally_add(&sites, 0, pool->site, pool->call_ns);
    return fr_top_site(&sites, 0);
}

void fr_find_idle_roles(fr_search *search)
{
    const fr_trace *trace = search->trace;
    uint32_t count = (uint32_t)fr_process_count(trace), busiest = 0, idle = FR_NONE;
    if (count < 3 || !has_idle_ranks(search))
        return;
    FR_AUTO uint32_t *roles = fr_find_roles(trace);
    FR_AUTO double *sizes = FR_NEW(double, count), *work_ns = measure_roles(search, roles, sizes);
    for (uint32_t role = 0; role < count; role++)
        busiest = work_ns[role] > work_ns[busiest] ? role : busiest;
    double each_ns = work_ns[busiest] / fmax(sizes[busiest], 1);
    for (uint32_t role = 0; role < count; role++)
        if (sizes[role] > (idle == FR_NONE ? 1 : sizes[idle]) &&
            work_ns[role] < FR_WORKING_ROLE * each_ns * sizes[role])
            idle = role;
    /* One rank that does all the work is serial. */
    if (idle == FR_NONE || sizes[busiest] < 2)
        return;
    double spare = sizes[idle] - fmax(ceil(work_ns[idle] / each_ns), 1),
           factor = sizes[busiest] / (sizes[busiest] + spare);
    uint32_t id = fr_candidate_for(search, 0, FR_PLACE_UNKNOWN);
    fr_finding *candidate = &search->candidates.at[id];
    candidate->estimate_ns = (1 - factor) * each_ns;
    for (uint32_t process = 0; process < count; process++) {
        if (roles[process] == busiest)
            scale_work(search, candidate, process, factor);
        else if (roles[process] == idle)
            fr_involve(candidate, fr_main_location(trace, process)->rank);
    }
    uint32_t site = find_wait_site(trace, roles, idle);
    if (site == FR_NONE || !fr_is_promising(search, candidate))
        return;
    candidate->fault = &idle_role;
    candidate->evidence =
        (fr_evidence){.wait_site = site, .ns = work_ns[idle] / sizes[idle], .base = each_ns};
    fr_blame_call(trace, candidate, site);
}

#include "base/containers/tally.h"
#include "explain/findings/rounds.h"

/* Ranks have one role if they share a function with this part of their time, and with enough time
 * that samples cannot have fallen there by chance. */
#define MAJOR_FUNCTION 0.1
#define ENOUGH_SAMPLES_NS (1e7)

static uint32_t role_of(uint32_t *roles, uint32_t process)
{
    while (roles[process] != process)
        process = roles[process] = roles[roles[process]];
    return process;
}

/* `holders` has, for each trait, the last process with it + 1. */
static void share_trait(uint32_t *roles, uint32_t *holders, uint32_t trait, uint32_t process)
{
    if (holders[trait])
        roles[role_of(roles, process)] = role_of(roles, holders[trait] - 1);
    holders[trait] = process + 1;
}

static void join_by_functions(const fr_trace *trace, uint32_t *roles)
{
    FR_SCOPED(fr_tally) functions = {0};
    FR_AUTO double *totals = FR_NEW(double, fr_process_count(trace));
    FR_EACH (pool, fr_pools(trace)) {
        uint32_t process = fr_location_at(trace, pool->location)->process;
        for (uint32_t i = pool->first_share;
             i < pool->first_share + pool->share_count && !pool->startup && fr_pool_is_traced(pool);
             i++) {
            double ns = pool->burst_ns * fr_share_at(trace, i)->fraction;
            totals[process] += ns;
            if (fr_share_at(trace, i)->place >= FR_FIRST_REAL_PLACE)
                fr_tally_add(&functions, process,
                             fr_trace_place(trace, fr_share_at(trace, i)->place)->function, ns);
        }
    }
    FR_AUTO uint32_t *holders = FR_NEW(uint32_t, fr_trace_source(trace)->names.count);
    FR_EACH (cell, functions.cells) {
        if (cell->sum >= MAJOR_FUNCTION * totals[cell->row] && cell->sum >= ENOUGH_SAMPLES_NS)
            share_trait(roles, holders, cell->column, cell->row);
    }
}

/* All sites that communicate at least half as often as the rank's busiest one. */
static void join_by_sites(const fr_trace *trace, uint32_t *roles)
{
    size_t site_count = fr_trace_source(trace)->sites.count;
    FR_AUTO uint32_t *holders = FR_NEW(uint32_t, site_count),
                     *visits = FR_NEW(uint32_t, site_count);
    for (uint32_t process = 0; process < fr_process_count(trace); process++) {
        const fr_location *location = fr_main_location(trace, process);
        uint32_t most = 0;
        for (uint32_t event = location->first_event; event < location->end_event; event++) {
            const fr_pool *pool = fr_pool_of(trace, event);
            if (pool->class > FR_CLASS_INIT && fr_is_mpi_class(pool->class) &&
                ++visits[pool->site] > most)
                most = visits[pool->site];
        }
        for (uint32_t event = location->first_event; event < location->end_event; event++) {
            uint32_t site = fr_pool_of(trace, event)->site;
            if (visits[site] && 2 * (uint64_t)visits[site] >= most)
                share_trait(roles, holders, site, process);
            visits[site] = 0;
        }
    }
}

uint32_t *fr_find_roles(const fr_trace *trace)
{
    uint32_t count = (uint32_t)fr_process_count(trace), *roles = FR_NEW(uint32_t, count);
    for (uint32_t process = 0; process < count; process++)
        roles[process] = process;
    join_by_functions(trace, roles);
    join_by_sites(trace, roles);
    for (uint32_t process = 0; process < count; process++)
        roles[process] = role_of(roles, process);
    return roles;
}

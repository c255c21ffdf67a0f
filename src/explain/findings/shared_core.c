/* Ranks or threads that take a core from each other. Fix: they are not preempted while they share
 * it, or if they outnumber the CPUs, fewer threads do the same work. */
#include "explain/findings/search.h"
#include "explain/resources/locality.h"
#include "replay/changes/cores.h"

/* The most that a thread with a CPU of its own takes to go on after a wait. */
enum { WAKING_NS = 50000 };

typedef struct {
    uint64_t core; /* host and CPU */
    int64_t begin_ns, end_ns;
} stay;
typedef FR_VEC(stay) stays;

static const fr_fault threads_share = {
    .symptom = "{on_ranks}threads take turns on a core (most on CPU {cpu} of {host}, around "
               "{place}), though the host has {cpus} CPUs for {threads} threads.",
    .remedies = {{FR_CHANGE_JOB_SCRIPT, "Give each its own: {binding}."}}};
static const fr_fault ranks_share = {
    .symptom =
        "{ranks} take{one_rank?s|} turns with other ranks on a core (most on CPU {cpu} of {host}), "
        "and each is off it for {time_a_rank_s} that way, most of it around {place}.",
    .remedies = {{FR_CHANGE_JOB_SCRIPT,
                  "Start no more ranks than there are cores, and bind each to its "
                  "own: mpirun --bind-to core, or srun --cpu-bind=cores."}}};
static const fr_fault surplus_threads = {
    .symptom = "{threads} threads take turns on the {cpus} CPU{special?|s} of {host}, and keep "
               "each other waiting.",
    .remedies = {
        {FR_CHANGE_JOB_SCRIPT,
         "Start no more than there are CPUs: for OpenMP, set OMP_NUM_THREADS={cpus_a_rank}."}}};

static uint64_t core_of(const fr_trace *trace, uint32_t location, uint32_t cpu)
{
    return (uint64_t)fr_trace_process(trace, fr_location_at(trace, location)->process)->host << 32 |
           cpu;
}

FR_ORDERING(by_core_and_time, stay, FR_UP(core), FR_UP(begin_ns))

/* Fewer threads would mend it. With more ranks than CPUs, they would not. */
static bool has_too_many_threads(const fr_host_use *host)
{
    return host->cpus && host->ranks <= host->cpus && host->threads > host->cpus;
}

/* Ranks always do. Their further threads do if the host has a CPU for each, as only then can a
 * binding help. */
static bool takes_part(const fr_trace *trace, const fr_host_use *hosts, uint32_t location)
{
    const fr_location *at = fr_location_at(trace, location);
    const fr_host_use *host = &hosts[fr_trace_process(trace, at->process)->host];
    if (has_too_many_threads(host))
        return false;
    if (fr_trace_source(trace)->mpi && fr_main_location_id(trace, at->process) == location)
        return true;
    return fr_is_working_thread(at) && fr_thread_count(trace, at->process) > 1 &&
           host->threads <= host->cpus;
}

/* The stretches in which a core had two threads or more: disjoint, and sorted. */
static stays find_crowding(const fr_trace *trace, const fr_host_use *hosts)
{
    stays all = {0}, crowded = {0};
    FR_EACH (at, fr_residences(trace)) {
        if (takes_part(trace, hosts, at->location))
            FR_PUSH(all, (stay){core_of(trace, at->location, at->cpu), at->begin_ns, at->end_ns});
    }
    FR_SORT(all, by_core_and_time);
    int64_t taken_until_ns = 0;
    for (size_t i = 0; i < all.count; i++) {
        stay both = all.at[i];
        taken_until_ns = i && all.at[i - 1].core == both.core ? taken_until_ns : INT64_MIN;
        both.end_ns = fr_min(both.end_ns, taken_until_ns);
        taken_until_ns = fr_max(taken_until_ns, all.at[i].end_ns);
        if (both.end_ns <= both.begin_ns)
            continue;
        if (crowded.count && FR_LAST(crowded).core == both.core &&
            FR_LAST(crowded).end_ns >= both.begin_ns)
            FR_LAST(crowded).end_ns = fr_max(FR_LAST(crowded).end_ns, both.end_ns);
        else
            FR_PUSH(crowded, both);
    }
    free(all.at);
    return crowded;
}

static int by_overlap(const void *key, const void *item)
{
    const stay *x = key, *y = item;
    return x->core != y->core         ? FR_ORDER(x->core, y->core)
           : x->end_ns <= y->begin_ns ? -1
                                      : x->begin_ns >= y->end_ns;
}

static void conclude(const fr_search *search, fr_finding *candidate, const fr_host_use *hosts,
                     const fr_tally *cores, const fr_tally *pools)
{
    const fr_trace *trace = search->trace;
    const fr_tally_cell *worst = cores->cells.at;
    for (const fr_tally_cell *cell = worst; cell < cores->cells.at + cores->cells.count; cell++)
        worst = cell->sum > worst->sum ? cell : worst;
    const fr_pool *pool = fr_pool_at(trace, fr_tally_largest(pools, 0)->column);
    candidate->place = fr_trace_site(trace, pool->site)->frames[0];
    float most = 0;
    FR_EACH (share, fr_shares_of(trace, pool)) {
        if (share->place >= FR_FIRST_REAL_PLACE &&
            !fr_is_system_code(fr_trace_source(trace), share->place) && share->fraction > most) {
            most = share->fraction;
            candidate->place = share->place;
        }
    }
    const fr_host_use *host = &hosts[worst->row];
    candidate->fault =
        host->most_threads > 1 && host->threads <= host->cpus ? &threads_share : &ranks_share;
    candidate->evidence = (fr_evidence){
        .ns = candidate->estimate_ns, .host = worst->row, .cpu = worst->column, .host_use = *host};
}

void fr_find_shared_cores(fr_search *search)
{
    const fr_trace *trace = search->trace;
    FR_AUTO fr_host_use *hosts = fr_count_hosts(trace);
    FR_AUTO stays crowded = find_crowding(trace, hosts);
    FR_SCOPED(fr_tally) cores = {0}, pools = {0};
    fr_finding *candidate = NULL;
    for (size_t i = 0; i < fr_off_cpu_count(trace) && crowded.count; i++) {
        const fr_off_cpu *off_cpu = fr_off_cpu_at(trace, i);
        uint32_t event = off_cpu->event;
        const fr_pool *pool = fr_pool_of(trace, event);
        const fr_location *location = fr_location_at(trace, pool->location);
        stay when = {core_of(trace, pool->location, off_cpu->cpu),
                     fr_enter_ns(trace, event) - fr_burst_ns(search->trace, event),
                     fr_leave_ns(trace, event)};
        double lost_ns = (double)off_cpu->preempted_ns + (double)off_cpu->call_preempted_ns;
        if (event <= location->init_event || event > location->finalize_event || lost_ns <= 0 ||
            !takes_part(trace, hosts, pool->location) ||
            !bsearch(&when, crowded.at, crowded.count, sizeof when, by_overlap))
            continue;
        uint32_t id = fr_candidate_for(search, 0, FR_PLACE_UNKNOWN);
        candidate = &search->candidates.at[id];
        fr_fix(candidate, FR_EDIT_BURST, event, -off_cpu->preempted_ns);
        fr_restore_calls(search->trace, &candidate->fix, event,
                         event < location->finalize_event ? off_cpu->call_preempted_ns : 0);
        fr_involve(candidate, location->rank);
        candidate->estimate_ns += lost_ns;
        fr_tally_add(&cores, (uint32_t)(when.core >> 32), off_cpu->cpu, lost_ns);
        fr_tally_add(&pools, 0, fr_pool_id(trace, event), lost_ns);
    }
    if (candidate && fr_is_promising(search, candidate))
        conclude(search, candidate, hosts, &cores, &pools);
}

/* The threads that are left take on the work of the others, but for a team's serial sections. */
static double thin_out(fr_search *search, fr_finding *candidate, const fr_location *location,
                       double factor)
{
    const fr_trace *trace = search->trace;
    const fr_off_cpu *off_cpu = fr_off_cpu_from(trace, location->init_event + 1),
                     *end = FR_END(fr_off_cpus(trace));
    double lost_ns = 0;
    for (uint32_t event = location->init_event + 1; event <= location->finalize_event; event++) {
        fr_off_cpu here = off_cpu < end && off_cpu->event == event ? *off_cpu++ : (fr_off_cpu){0};
        int64_t work_ns = fr_burst_ns(search->trace, event) - here.preempted_ns - here.blocked_ns;
        bool is_shared = !location->in_team || fr_is_team_work(search, event);
        fr_fix(candidate, FR_EDIT_BURST, event,
               (is_shared ? (int64_t)((double)fr_max(work_ns, 0) * (factor - 1)) : 0) -
                   here.preempted_ns);
        if (fr_is_thread_class(fr_pool_of(trace, event)->class) && event != location->pending_event)
            fr_fix(candidate, FR_EDIT_OWN, event,
                   fr_min(WAKING_NS - fr_own_ns(search->trace, event), 0));
        else if (event < location->finalize_event)
            fr_restore_calls(search->trace, &candidate->fix, event, here.call_preempted_ns);
        lost_ns += (double)(here.preempted_ns + here.call_preempted_ns);
    }
    return lost_ns;
}

void fr_find_surplus_threads(fr_search *search)
{
    const fr_trace *trace = search->trace;
    FR_AUTO fr_host_use *hosts = fr_count_hosts(trace);
    fr_finding *candidate = NULL;
    uint32_t example = 0;
    FR_EACH (at, fr_locations(trace)) {
        uint32_t host = fr_trace_process(trace, at->process)->host;
        if (!has_too_many_threads(&hosts[host]) || !fr_is_working_thread(at))
            continue;
        uint32_t id = fr_candidate_for(search, 0, FR_PLACE_UNKNOWN);
        candidate = &search->candidates.at[id];
        candidate->estimate_ns += thin_out(search, candidate, at,
                                           (double)fr_thread_count(trace, at->process) /
                                               fr_usable_threads(trace, at->process));
        fr_involve(candidate, at->rank);
        example = host;
    }
    if (candidate && fr_is_promising(search, candidate)) {
        candidate->fault = &surplus_threads;
        candidate->evidence = (fr_evidence){
            .is_special = hosts[example].cpus == 1, .host = example, .host_use = hosts[example]};
    }
}

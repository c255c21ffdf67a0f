/* Threads that lose their cores: to each other, or to processes that are not the job's. Fix: they
 * keep them. What has neither cause, such as the collector's work, is noise. */
#include <math.h>

#include "explain/findings/files/printing.h"
#include "explain/resources/load.h"

/* A host is busy if the CPU time of strangers there is at least this part of what the job has lost.
 */
#define FOREIGN_PART 0.5
/* And this many CPUs on average. Less is the launcher, and the system's own work for the job. */
#define LEAST_FOREIGN_CPUS 0.2
/* A launcher takes less than this to start, and the kernel counts in ticks. */
#define LEAST_FOREIGN_NS (150.0 * FR_MS)

typedef enum { SHARED_CORE, BUSY_HOST, NOISE, CAUSES, LEFT_ALONE = CAUSES } cause;
typedef enum { NOBODY, STRANGERS, OTHER_STEPS } rival;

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
    .remedies = {
        {FR_CHANGE_JOB_SCRIPT,
         "Bind each to a core of its own: mpirun --bind-to core, or srun --cpu-bind=cores."}}};
static const fr_fault too_many_ranks = {
    .symptom =
        "{ranks} take turns on the {cpus} CPU{one_cpu?|s} of {host}, and each is off its core for "
        "{time_a_rank_s} that way.",
    .remedies = {{FR_CHANGE_JOB_SCRIPT,
                  "Start no more than {cpus} rank{one_cpu?|s} on a host, or ask for a "
                  "core for each."}},
    .assumption = "The range reaches from the first remedy to the second."};
static const fr_fault steps_share = {
    .symptom = "{ranks} take{one_rank?s|} turns with another program of this job on CPU {cpu} of "
               "{host}, while "
               "other CPUs are idle: each launcher binds its ranks to the first cores.",
    .remedies = {{FR_CHANGE_JOB_SCRIPT,
                  "Give each program its own: mpirun --cpu-set with a different list "
                  "for each, or mpirun --bind-to none, or srun --exact."}}};
static const fr_fault busy_host = {
    .symptom = "Processes that are not part of the job took {cpus_taken} of the {cpus} CPUs of "
               "{host}, and kept {ranks} off the core for {time_a_rank_s}{one_rank?| on average}.",
    .remedies = {{FR_CHANGE_JOB_SCRIPT,
                  "{special?Ask for hosts of your own: #SBATCH --exclusive. If you did, tell the "
                  "site what runs on that host|Run the job when the host is idle; top shows what "
                  "else runs there}."}}};

static uint64_t core_of(const fr_trace *trace, uint32_t location, uint32_t cpu)
{
    return (uint64_t)fr_trace_process(trace, fr_location_at(trace, location)->process)->host << 32 |
           cpu;
}

FR_ORDERING(by_core_and_time, stay, FR_UP(core), FR_UP(begin_ns))

/* Ranks always do. Their further threads do if the host has a CPU for each, as only then can a
 * binding help. */
static bool takes_part(const fr_trace *trace, const fr_host_use *hosts, uint32_t location)
{
    const fr_location *at = fr_location_at(trace, location);
    const fr_host_use *host = &hosts[fr_trace_process(trace, at->process)->host];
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

typedef struct {
    fr_search *search;
    fr_host_use *hosts;
    fr_host_rest *rest;
    rival *rivals; /* for each host */
    stays crowded;
    fr_tally cores[CAUSES], pools[CAUSES];
} blaming;

static uint32_t host_of(const fr_trace *trace, uint32_t event)
{
    return fr_trace_process(trace, fr_location_of(trace, event)->process)->host;
}

/* Who else has used each host enough to explain what the job lost there. */
static void find_rivals(blaming *in)
{
    const fr_trace *trace = in->search->trace;
    const fr_source *source = fr_trace_source(trace);
    double runtime_ns = (double)fr_runtime_ns(trace);
    FR_AUTO double *lost_ns = FR_NEW(double, source->hosts.count);
    FR_EACH (off_cpu, fr_off_cpus(trace))
        lost_ns[host_of(trace, off_cpu->event)] +=
            (double)(off_cpu->preempted_ns + off_cpu->call_preempted_ns);
    in->rest = fr_rest_of_hosts(trace);
    /* The launcher and the kernel take about as long to pass text on as its printing does. */
    for (size_t i = 0; i < fr_process_count(trace) && in->search->printing; i++)
        in->rest[fr_trace_process(trace, i)->host].foreign_ns -= in->search->printing->ns[i];
    in->rivals = FR_NEW(rival, source->hosts.count);
    for (size_t i = 0; i < source->hosts.count; i++) {
        double enough_ns =
            fmax(FOREIGN_PART * lost_ns[i] * runtime_ns / fmax((double)fr_traced_ns(trace), 1),
                 fmax(LEAST_FOREIGN_NS, LEAST_FOREIGN_CPUS * runtime_ns));
        if (in->rest[i].foreign_ns >= enough_ns)
            in->rivals[i] = STRANGERS;
        else if (fmin(source->hosts.at[i].other_steps_ns, in->rest[i].idle_ns) >= enough_ns &&
                 in->hosts[i].allowed_cpus < in->hosts[i].cpus)
            in->rivals[i] = OTHER_STEPS;
    }
}

/* Strangers also push a job's threads together, so these are blamed only if they had no choice. */
static cause cause_of(const blaming *in, uint32_t event, uint32_t cpu)
{
    const fr_trace *trace = in->search->trace;
    const fr_location *location = fr_location_of(trace, event);
    uint32_t id = fr_pool_of(trace, event)->location, host = host_of(trace, event);
    const fr_host_use *use = &in->hosts[host];
    bool is_busy = in->rivals[host] == STRANGERS,
         is_inside = event > location->init_event && event <= location->finalize_event;
    if (fr_has_too_many_threads(use))
        return LEFT_ALONE;
    if (is_busy && use->allowed_cpus >= use->threads)
        return BUSY_HOST;
    if (is_inside && in->rivals[host] == OTHER_STEPS)
        return SHARED_CORE;
    stay when = {core_of(trace, id, cpu), fr_enter_ns(trace, event) - fr_burst_ns(trace, event),
                 fr_leave_ns(trace, event)};
    if (is_inside && in->crowded.count && takes_part(trace, in->hosts, id) &&
        bsearch(&when, in->crowded.at, in->crowded.count, sizeof when, by_overlap))
        return SHARED_CORE;
    return is_inside ? NOISE : LEFT_ALONE;
}

/* The program's code in the pool that lost the most. */
static uint32_t place_of(const fr_trace *trace, const fr_tally *pools)
{
    const fr_pool *pool = fr_pool_at(trace, fr_tally_largest(pools, 0)->column);
    uint32_t place = fr_trace_site(trace, pool->site)->frames[0];
    float most = 0;
    FR_EACH (share, fr_shares_of(trace, pool)) {
        if (share->place >= FR_FIRST_REAL_PLACE &&
            !fr_is_system_code(fr_trace_source(trace), share->place) && share->fraction > most) {
            most = share->fraction;
            place = share->place;
        }
    }
    return place;
}

/* The ranks that are left take on the computing of the others. */
static void start_fewer_ranks(const blaming *in, fr_finding *candidate)
{
    const fr_trace *trace = in->search->trace;
    for (size_t i = 0; i < fr_process_count(trace); i++) {
        const fr_host_use *host = &in->hosts[fr_trace_process(trace, i)->host];
        const fr_location *location = fr_main_location(trace, i);
        for (uint32_t event = location->init_event + 1;
             event <= location->finalize_event && host->cpus && host->ranks > host->cpus; event++) {
            int64_t ns = llround((double)fr_running_ns(trace, event) * (host->ranks - host->cpus) /
                                 host->cpus);
            fr_fix(candidate, FR_EDIT_BURST, event, ns);
            fr_fix_further(candidate, FR_EDIT_BURST, event, -ns);
        }
    }
}

/* Threads that are confined to fewer CPUs also wake late, and that is part of the same fault. */
static bool is_confined(const fr_host_use *host)
{
    return host->most_threads > 1 && host->threads <= host->cpus &&
           host->allowed_cpus < host->threads;
}

static void wake_sooner(const blaming *in, fr_finding *candidate)
{
    const fr_trace *trace = in->search->trace;
    FR_EACH (location, fr_locations(trace))
        for (uint32_t event = location->first_event;
             event < location->end_event && is_confined(&in->hosts[host_of(trace, event)]); event++)
            if (fr_is_thread_class(fr_pool_of(trace, event)->class) &&
                event != location->pending_event)
                fr_speed_up_waking(trace, candidate, event, true);
}

static void conclude(const blaming *in, fr_finding *candidate, cause why)
{
    const fr_trace *trace = in->search->trace;
    const fr_tally_cell *worst = in->cores[why].cells.at;
    FR_EACH (cell, in->cores[why].cells)
        worst = cell->sum > worst->sum ? cell : worst;
    if (!worst)
        return;
    const fr_host_use *host = &in->hosts[worst->row];
    candidate->evidence = (fr_evidence){.ns = candidate->estimate_ns,
                                        .base = in->rest[worst->row].foreign_ns,
                                        .is_special = fr_trace_source(trace)->batch_job,
                                        .host = worst->row,
                                        .cpu = worst->column,
                                        .host_use = *host};
    if (why == BUSY_HOST) {
        candidate->kind = "busy-host";
        candidate->fault = &busy_host;
        return;
    }
    candidate->place = place_of(trace, &in->pools[why]);
    candidate->fault = in->rivals[worst->row] == OTHER_STEPS                   ? &steps_share
                       : host->cpus && host->ranks > host->cpus                ? &too_many_ranks
                       : host->most_threads > 1 && host->threads <= host->cpus ? &threads_share
                                                                               : &ranks_share;
    start_fewer_ranks(in, candidate);
    wake_sooner(in, candidate);
}

static void take_out_preemption(blaming *in, fr_finding *candidates)
{
    const fr_trace *trace = in->search->trace;
    FR_EACH (off_cpu, fr_off_cpus(trace)) {
        int64_t burst_ns =
            llround((1 - fr_printing_share(in->search->printing, trace, off_cpu->event)) *
                    (double)off_cpu->preempted_ns);
        double lost_ns = (double)burst_ns + (double)off_cpu->call_preempted_ns;
        cause why = lost_ns > 0 ? cause_of(in, off_cpu->event, off_cpu->cpu) : LEFT_ALONE;
        if (why == LEFT_ALONE)
            continue;
        fr_fix(&candidates[why], FR_EDIT_BURST, off_cpu->event, -burst_ns);
        if (!fr_is_working_thread(fr_location_of(trace, off_cpu->event)))
            continue;
        fr_involve(&candidates[why], fr_location_of(trace, off_cpu->event)->rank);
        candidates[why].estimate_ns += lost_ns;
        fr_tally_add(&in->cores[why], host_of(trace, off_cpu->event), off_cpu->cpu, lost_ns);
        fr_tally_add(&in->pools[why], 0, fr_pool_id(trace, off_cpu->event), lost_ns);
    }
    FR_EACH (wait, fr_core_waits(trace)) {
        const fr_off_cpu *off_cpu = fr_off_cpu_from(trace, wait->cause);
        cause why = off_cpu < FR_END(fr_off_cpus(trace)) ? cause_of(in, wait->cause, off_cpu->cpu)
                                                         : LEFT_ALONE;
        if (why == SHARED_CORE && fr_is_thread_class(fr_pool_of(trace, wait->event)->class) &&
            is_confined(&in->hosts[host_of(trace, wait->event)]))
            continue;
        if (why == BUSY_HOST ||
            (why != LEFT_ALONE && wait->event < fr_location_of(trace, wait->event)->finalize_event))
            fr_fix(&candidates[why], FR_EDIT_OWN, wait->event, -wait->ns);
    }
}

void fr_find_preemption(fr_search *search)
{
    const fr_trace *trace = search->trace;
    if (!fr_off_cpu_count(trace))
        return;
    blaming in = {.search = search, fr_count_hosts(trace)};
    find_rivals(&in);
    in.crowded = find_crowding(trace, in.hosts);
    for (cause why = 0; why < CAUSES; why++)
        fr_candidate_for(search, why, FR_PLACE_UNKNOWN);
    fr_finding *candidates = &search->candidates.at[search->first];
    take_out_preemption(&in, candidates);
    for (cause why = 0; why < CAUSES; why++) {
        if (why != NOISE && candidates[why].estimate_ns > 0 &&
            fr_is_promising(search, &candidates[why]))
            conclude(&in, &candidates[why], why);
        fr_tally_free(&in.cores[why]);
        fr_tally_free(&in.pools[why]);
    }
    FR_FREE(in.hosts, in.rest, in.rivals, in.crowded.at);
}

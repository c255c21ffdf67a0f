/* More threads than CPUs. Fix: as many as there are CPUs do the same work. */
#include <math.h>

#include "base/text/text.h"
#include "explain/findings/search.h"

/* The most that a thread with a CPU of its own takes to go on after a wait. */
enum { WAKING_NS = 50000 };
/* The least that the kernel lets another thread run. */
enum { TIME_SLICE_NS = 500000 };
/* A thread with less than this part of the mean's work has another role, and takes on none. */
#define WORKER 0.25

/* A library's threads may be OpenMP's, and then its own variable comes first. So it is asked first.
 */
static const struct {
    const char *modules, *name, *variable;
    double hidden; /* the share of its threads' work that may be spinning, and the cost of sharing
                      it out */
} runtimes[] = {
    {"libmkl_*", "MKL", "MKL_NUM_THREADS", 0.4},
    {"lib{,scipy_}openblas*", "OpenBLAS", "OPENBLAS_NUM_THREADS", 0.4},
    {"libblis*", "BLIS", "BLIS_NUM_THREADS", 0.4},
    {"libtbb.* libtbb-*", "TBB", NULL, 0.2},
};

#define SYMPTOM \
    "{threads} threads take turns on the {cpus} CPU{one_cpu?|s} of {host}, and keep each other " \
    "waiting. "
static const fr_fault by_variable = {
    .symptom = SYMPTOM "{runtime} made them, and {variable} is {setting}.",
    .remedies = {{FR_CHANGE_JOB_SCRIPT,
                  "Start no more than there are CPUs: export {variable}={cpus_a_rank}."}}};
static const fr_fault despite_variable = {
    .symptom = SYMPTOM "{runtime} made them, though {variable} is {setting}.",
    .remedies = {{FR_CHANGE_INPUT,
                  "Set the program's own number of threads to {cpus_a_rank}, since "
                  "that overrides the variable."}}};
static const fr_fault by_mask = {
    .symptom = SYMPTOM "{runtime} made them, which starts one for each CPU that it may use.",
    .remedies = {{FR_CHANGE_JOB_SCRIPT, "Bind each rank to its share: mpirun --map-by "
                                        "slot:PE={cpus_a_rank}, or srun --cpu-bind=cores."},
                 {FR_CHANGE_CODE, "Limit them to {cpus_a_rank} with tbb::global_control."}}};
static const fr_fault by_program = {
    .symptom = SYMPTOM "The program {special?asked TBB for them|made them itself}.",
    .remedies = {{FR_CHANGE_INPUT, "Set its number of threads to {cpus_a_rank}."}}};

static void count_module(const fr_trace *trace, uint32_t place, double ns, double *runtime_ns)
{
    const char *module =
        fr_text_basename(fr_trace_name(trace, fr_trace_place(trace, place)->module));
    for (size_t i = 0; i < FR_COUNT(runtimes); i++)
        runtime_ns[i] += fr_name_fits(module, runtimes[i].modules) ? ns : 0;
}

/* Goes by where the process's further threads compute, and from where they call to wait. */
static void name_runtime(const fr_trace *trace, uint32_t process, fr_evidence *evidence)
{
    double runtime_ns[FR_COUNT(runtimes)] = {0}, team_ns = 0, all_ns = 0;
    FR_EACH (pool, fr_pools(trace)) {
        const fr_location *location = fr_location_at(trace, pool->location);
        if (location->process != process || location == fr_main_location(trace, process) ||
            !fr_is_working_thread(location))
            continue;
        FR_EACH (share, fr_shares_of(trace, pool)) {
            double ns = share->place < FR_FIRST_REAL_PLACE ? 0 : pool->burst_ns * share->fraction;
            count_module(trace, share->place, ns, runtime_ns);
            all_ns += ns;
        }
        count_module(trace, fr_trace_site(trace, pool->site)->frames[0], pool->call_ns, runtime_ns);
        all_ns += pool->call_ns;
        team_ns += location->in_team ? pool->burst_ns + pool->call_ns : 0;
    }
    size_t top = 0;
    for (size_t i = 0; i < FR_COUNT(runtimes); i++)
        top = runtime_ns[i] > runtime_ns[top] ? i : top;
    bool in_team = 2 * team_ns > all_ns;
    /* A team's waiting is called from the code that started it. OpenBLAS, if built for OpenMP,
     * heeds that variable alone. */
    if (runtime_ns[top] > (in_team ? all_ns / 2 : 0)) {
        evidence->runtime = runtimes[top].name;
        evidence->base = runtimes[top].hidden;
        evidence->variable = in_team && top ? "OMP_NUM_THREADS" : runtimes[top].variable;
    } else if (in_team) {
        evidence->runtime = "OpenMP";
        evidence->variable = "OMP_NUM_THREADS";
    }
}

static void conclude(const fr_trace *trace, fr_finding *candidate, const fr_host_use *hosts,
                     uint32_t process)
{
    const fr_process *example = fr_trace_process(trace, process);
    const fr_host_use *host = &hosts[example->host];
    fr_evidence *evidence = &candidate->evidence;
    *evidence = (fr_evidence){.host = example->host, .host_use = *host, .process = process};
    name_runtime(trace, process, evidence);
    long asked =
        evidence->variable
            ? strtol(fr_setting(fr_trace_source(trace), example, evidence->variable).text, NULL, 10)
            : 0;
    /* Left alone, TBB starts no more than there are CPUs. */
    evidence->is_special =
        evidence->runtime && !evidence->variable && host->most_threads > host->cpus;
    candidate->fault = !evidence->runtime || evidence->is_special       ? &by_program
                       : !evidence->variable                            ? &by_mask
                       : asked > 0 && asked <= host->cpus / host->ranks ? &despite_variable
                                                                        : &by_variable;
}

/* The threads that are left share each round's work evenly, so this is what each of a team's bursts
 * is multiplied by. 0 for the others. */
static float *find_team_factors(const fr_trace *trace)
{
    float *factors = FR_NEW(float, fr_event_count(trace));
    FR_AUTO double *round_ns = FR_NEW(double, fr_team_rounds(trace)),
                   *own_ns = FR_NEW(double, fr_team_stretch_count(trace));
    FR_EACH (stretch, fr_team_stretches(trace)) {
        double *ns = &own_ns[stretch - fr_team_stretches(trace).at];
        for (uint32_t event = stretch->first; event < stretch->end; event++)
            *ns += (double)fr_running_ns(trace, event);
        round_ns[stretch->round] += *ns;
    }
    FR_EACH (stretch, fr_team_stretches(trace))
        for (uint32_t event = stretch->first; event < stretch->end; event++)
            factors[event] =
                (float)fmax(round_ns[stretch->round] / fr_usable_threads(trace, stretch->process) /
                                fmax(own_ns[stretch - fr_team_stretches(trace).at], 1),
                            1);
    return factors;
}

/* A long call to MPI may also have waited for a rank that lost its core outside any call. */
static void restore_call(const fr_trace *trace, fr_finding *candidate, uint32_t event)
{
    int64_t lost_ns = fr_core_wait_ns(trace, event), rest_ns = fr_own_ns(trace, event) - lost_ns;
    fr_fix(candidate, FR_EDIT_OWN, event, -lost_ns);
    if (rest_ns > TIME_SLICE_NS && fr_pool_of(trace, event)->class < FR_CLASS_FILE)
        fr_fix_further(candidate, FR_EDIT_OWN, event, -rest_ns);
}

/* Threads that take turns also yield to each other in a loop, and switch. That looks like work, and
 * may be all of the time that the process has spent in the kernel. */
static double kernel_share(const fr_process *process)
{
    if (!process->load.count)
        return 0;
    const uint64_t *counters = FR_LAST(process->load).counters;
    return (double)counters[FR_LOAD_SYSTEM_NS] /
           fmax((double)counters[FR_LOAD_SYSTEM_NS] + (double)counters[FR_LOAD_USER_NS], 1);
}

/* The threads that are left take on the work of the others, but for a team's serial sections. */
static double thin_out(fr_search *search, fr_finding *candidate, const fr_location *location,
                       const float *team_factors, double factor)
{
    const fr_trace *trace = search->trace;
    uint32_t usable = fr_usable_threads(trace, location->process);
    double lost_ns = 0, hidden = fmax(candidate->evidence.base,
                                      kernel_share(fr_trace_process(trace, location->process)));
    for (uint32_t event = location->init_event + 1; event <= location->finalize_event; event++) {
        fr_off_cpu here = fr_off_cpu_of(trace, event);
        const fr_pool *pool = fr_pool_of(trace, event);
        if (pool->hole)
            continue;
        bool is_shared = !location->in_team || team_factors[event] > 0;
        double work_ns = (double)fr_running_ns(trace, event),
               new_ns = work_ns * (!location->in_team ? factor
                                   : is_shared        ? team_factors[event]
                                                      : 1);
        /* A thread that has been woken and waits for its turn seems to sleep. */
        fr_fix(candidate, FR_EDIT_BURST, event,
               llround(new_ns - work_ns) - here.preempted_ns -
                   (team_factors[event] > 0 ? here.blocked_ns : 0));
        fr_fix_further(candidate, FR_EDIT_BURST, event, is_shared ? -llround(hidden * new_ns) : 0);
        if (fr_is_thread_class(pool->class) && event != location->pending_event)
            fr_speed_up_waking(trace, candidate, event, usable > 1);
        else if (event < location->finalize_event)
            restore_call(trace, candidate, event);
        /* Each thread now stands for all, so its stretches under a lock would count several times.
         */
        for (uint32_t d = fr_first_dependency(trace, event);
             d < fr_first_dependency(trace, event + 1); d++)
            if (pool->class == FR_CLASS_LOCK)
                (usable > 1 ? fr_fix_further : fr_fix)(candidate, FR_EDIT_SOURCE, d, FR_NONE);
        lost_ns += (double)(here.preempted_ns + here.call_preempted_ns);
    }
    return lost_ns;
}

void fr_speed_up_waking(const fr_trace *trace, fr_finding *candidate, uint32_t event,
                        bool has_others)
{
    int64_t own_ns = fr_own_ns(trace, event), kept_ns = has_others ? fr_min(own_ns, WAKING_NS) : 0;
    fr_fix(candidate, FR_EDIT_OWN, event, kept_ns - own_ns);
    fr_fix_further(candidate, FR_EDIT_OWN, event, -kept_ns);
}

void fr_find_surplus_threads(fr_search *search)
{
    const fr_trace *trace = search->trace;
    FR_AUTO fr_host_use *hosts = fr_count_hosts(trace);
    uint32_t example = FR_NONE;
    for (uint32_t i = 0; i < fr_process_count(trace); i++)
        if (fr_has_too_many_threads(&hosts[fr_trace_process(trace, i)->host]) &&
            (example == FR_NONE || fr_thread_count(trace, i) >= fr_thread_count(trace, example)))
            example = i;
    if (example == FR_NONE)
        return;
    uint32_t id = fr_candidate_for(search, 0, FR_PLACE_UNKNOWN);
    fr_finding *candidate = &search->candidates.at[id];
    conclude(trace, candidate, hosts, example);
    FR_AUTO float *factors = find_team_factors(trace);
    /* Threads outside a team are evened out over their whole lives. */
    FR_AUTO double *thread_ns = FR_NEW(double, fr_location_count(trace)),
                   *process_ns = FR_NEW(double, fr_process_count(trace));
    FR_EACH (pool, fr_pools(trace)) {
        double ns = pool->startup || !fr_pool_is_traced(pool)
                        ? 0
                        : fmax(pool->burst_ns - pool->preempted_ns - pool->blocked_ns, 0);
        thread_ns[pool->location] += ns;
        process_ns[fr_location_at(trace, pool->location)->process] += ns;
    }
    FR_EACH (at, fr_locations(trace)) {
        if (!fr_has_too_many_threads(&hosts[fr_trace_process(trace, at->process)->host]) ||
            !fr_is_working_thread(at))
            continue;
        double own_ns = fmax(thread_ns[at - fr_locations(trace).at], 1),
               all_ns = process_ns[at->process];
        bool is_worker = own_ns * fr_thread_count(trace, at->process) >= WORKER * all_ns;
        candidate->estimate_ns += thin_out(
            search, candidate, at, factors,
            is_worker ? fmax(all_ns / fr_usable_threads(trace, at->process) / own_ns, 1) : 1);
        fr_involve(candidate, at->rank);
    }
    if (fr_is_promising(search, candidate))
        return;
    /* Otherwise its edits would be taken out of every other price, as noise is. */
    fr_finding_free(candidate);
    *candidate = (fr_finding){0};
}

/* More threads than CPUs. Fix: as many as there are CPUs do the same work. */
#include "base/text/text.h"
#include "explain/findings/search.h"

/* The most that a thread with a CPU of its own takes to go on after a wait. */
enum { WAKING_NS = 50000 };

/* A library's threads may be OpenMP's, and then its own variable comes first. So it is asked first. */
static const struct {
    const char *modules, *name, *variable;
} runtimes[] = {
    {"libmkl_*", "MKL", "MKL_NUM_THREADS"},
    {"lib{,scipy_}openblas*", "OpenBLAS", "OPENBLAS_NUM_THREADS"},
    {"libblis*", "BLIS", "BLIS_NUM_THREADS"},
    {"libtbb.* libtbb-*", "TBB", NULL},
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
    .remedies = {{FR_CHANGE_INPUT, "Set the program's own number of threads to {cpus_a_rank}, since "
                                   "that overrides the variable."}}};
static const fr_fault by_mask = {
    .symptom = SYMPTOM "{runtime} made them, which starts one for each CPU that it may use.",
    .remedies = {{FR_CHANGE_JOB_SCRIPT, "Bind each rank to its share: mpirun --map-by "
                                        "slot:PE={cpus_a_rank}, or srun --cpu-bind=cores."},
                 {FR_CHANGE_CODE, "Or limit them to {cpus_a_rank} with tbb::global_control."}}};
static const fr_fault by_program = {
    .symptom = SYMPTOM "The program made them itself.",
    .remedies = {{FR_CHANGE_INPUT, "Set its number of threads to {cpus_a_rank}."}}};

static void count_module(const fr_trace *trace, uint32_t place, double ns, double *runtime_ns)
{
    const char *module = fr_text_basename(fr_trace_name(trace, fr_trace_place(trace, place)->module));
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
    candidate->fault = !evidence->runtime                               ? &by_program
                       : !evidence->variable                            ? &by_mask
                       : asked > 0 && asked <= host->cpus / host->ranks ? &despite_variable
                                                                        : &by_variable;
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
        int64_t work_ns = fr_burst_ns(trace, event) - here.preempted_ns - here.blocked_ns;
        bool is_shared = !location->in_team || fr_is_team_work(search, event);
        fr_fix(candidate, FR_EDIT_BURST, event,
               (is_shared ? (int64_t)((double)fr_max(work_ns, 0) * (factor - 1)) : 0) -
                   here.preempted_ns);
        if (fr_is_thread_class(fr_pool_of(trace, event)->class) && event != location->pending_event)
            fr_fix(candidate, FR_EDIT_OWN, event, fr_min(WAKING_NS - fr_own_ns(trace, event), 0));
        else if (event < location->finalize_event)
            fr_fix(candidate, FR_EDIT_OWN, event, -fr_core_wait_ns(trace, event));
        lost_ns += (double)(here.preempted_ns + here.call_preempted_ns);
    }
    return lost_ns;
}

void fr_find_surplus_threads(fr_search *search)
{
    const fr_trace *trace = search->trace;
    FR_AUTO fr_host_use *hosts = fr_count_hosts(trace);
    fr_finding *candidate = NULL;
    uint32_t example = FR_NONE;
    FR_EACH (at, fr_locations(trace)) {
        uint32_t threads = fr_thread_count(trace, at->process);
        if (!fr_has_too_many_threads(&hosts[fr_trace_process(trace, at->process)->host]) ||
            !fr_is_working_thread(at))
            continue;
        uint32_t id = fr_candidate_for(search, 0, FR_PLACE_UNKNOWN);
        candidate = &search->candidates.at[id];
        candidate->estimate_ns +=
            thin_out(search, candidate, at, (double)threads / fr_usable_threads(trace, at->process));
        fr_involve(candidate, at->rank);
        if (example == FR_NONE || threads > fr_thread_count(trace, example))
            example = at->process;
    }
    if (candidate && fr_is_promising(search, candidate))
        conclude(trace, candidate, hosts, example);
}

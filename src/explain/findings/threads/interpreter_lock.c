/* Threads that wait for Python's global lock. Fix: they are processes, which share the same CPUs.
 */
#include <math.h>

#include "explain/findings/search.h"

static const fr_fault fault = {
    "{on_ranks}{count} threads take turns at Python's interpreter lock (the GIL), so only one runs "
    "at a time. "
    "They wait {time_s} for it in all, most in {place}.",
    {{FR_CHANGE_CODE,
      "Use processes instead of threads (ProcessPoolExecutor, multiprocessing or MPI), or "
      "move that work into code that releases the lock."}},
    NULL};

/* Processes start, pass their results on and share caches. */
#define AT_WORST_SLOWER 1.3
/* A thread that waits for less of the runtime does not compete. */
#define COMPETES 0.05

static void release_thread(const fr_trace *trace, fr_finding *candidate,
                           const fr_location *location, uint32_t lock, double crowding)
{
    for (uint32_t event = location->first_event + 1; event < location->end_event; event++) {
        double ns = (double)fr_running_ns(trace, event);
        fr_fix(candidate, FR_EDIT_BURST, event, llround((crowding * AT_WORST_SLOWER - 1) * ns));
        fr_fix_further(candidate, FR_EDIT_BURST, event,
                       -llround(crowding * (AT_WORST_SLOWER - 1) * ns));
        if (fr_site_of(trace, event)->callee != lock)
            continue;
        fr_release_call(trace, candidate, event);
        fr_fix(candidate, FR_EDIT_OWN, event, -fr_own_ns(trace, event));
    }
}

void fr_find_interpreter_lock(fr_search *search)
{
    const fr_trace *trace = search->trace;
    uint32_t lock = fr_interpreter_lock(fr_trace_source(trace));
    if (lock == FR_NONE)
        return;
    FR_AUTO double *waited_ns = FR_NEW(double, fr_location_count(trace)),
                   *wanted_ns = FR_NEW(double, fr_process_count(trace));
    FR_SCOPED(fr_tally) places = {0};
    FR_EACH (pool, fr_pools(trace)) {
        const fr_site *site = fr_trace_site(trace, pool->site);
        if (site->callee != lock || pool->coverage == FR_WINDOW)
            continue;
        waited_ns[pool->location] += pool->call_ns;
        fr_tally_add(&places, 0, site->frames[0], pool->call_ns);
    }
    /* One runs at a time, so their time with the waiting over that without is how many want to. */
    FR_AUTO double *own_ns = FR_NEW(double, fr_location_count(trace)),
                   *running_ns = FR_NEW(double, fr_process_count(trace));
    double least_ns = COMPETES * (double)fr_runtime_ns(trace);
    FR_EACH (pool, fr_pools(trace))
        if (pool->coverage != FR_WINDOW && !pool->hole)
            own_ns[pool->location] += pool->burst_ns - pool->preempted_ns - pool->blocked_ns;
    FR_EACH (location, fr_locations(trace)) {
        size_t i = (size_t)(location - fr_locations(trace).at);
        if (waited_ns[i] < COMPETES * own_ns[i])
            continue;
        wanted_ns[location->process] += own_ns[i] + waited_ns[i];
        running_ns[location->process] += own_ns[i];
    }
    uint32_t id = fr_candidate_for(search, 0, FR_PLACE_UNKNOWN);
    fr_finding *candidate = &search->candidates.at[id];
    FR_EACH (location, fr_locations(trace)) {
        size_t i = (size_t)(location - fr_locations(trace).at);
        uint32_t process = location->process;
        if (waited_ns[i] < COMPETES * own_ns[i] || waited_ns[i] <= 0 ||
            wanted_ns[process] - running_ns[process] < least_ns)
            continue;
        double threads = wanted_ns[process] / fmax(running_ns[process], 1);
        release_thread(trace, candidate, location, lock,
                       fmax(threads / fr_usable_threads(trace, process), 1));
        fr_involve(candidate, location->rank);
        candidate->estimate_ns += waited_ns[i];
        candidate->evidence.count = fmax(candidate->evidence.count, fmax(round(threads), 2));
    }
    if (!fr_is_promising(search, candidate) || !candidate->ranks.count)
        return;
    candidate->fault = &fault;
    candidate->place = fr_tally_largest(&places, 0)->column;
    candidate->evidence.ns = candidate->estimate_ns;
}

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
#define AT_WORST_SLOWER 1.4
/* So many of a process's threads are asked whether they wait. */
enum { WITNESSES = 16 };

typedef struct {
    const fr_trace *trace;
    uint32_t lock;
    fr_location_range threads; /* of one process */
    fr_tally places;
} contest;

static bool is_lock(const contest *in, uint32_t event)
{
    return fr_site_of(in->trace, event)->callee == in->lock;
}

/* Its time on the CPU, if another thread waits for the lock in the middle of it; or 0. */
static double contested_ns(const contest *in, const fr_location *own, uint32_t event)
{
    int64_t ns = fr_enter_ns(in->trace, event) - fr_burst_ns(in->trace, event) / 2;
    for (size_t i = 1; i < in->threads.count && i <= WITNESSES; i++) {
        const fr_location *other =
            &in->threads.at[((size_t)(own - in->threads.at) + i) % in->threads.count];
        uint32_t call = fr_find_event(in->trace, other, ns);
        if (is_lock(in, call) && fr_enter_ns(in->trace, call) <= ns)
            return (double)fr_running_ns(in->trace, event);
    }
    return 0;
}

/* As many as there is work for: the threads' contested time over that of the busiest. */
static double count_rivals(const contest *in)
{
    double all_ns = 0, most_ns = 1;
    FR_EACH (thread, in->threads) {
        double ns = 0;
        for (uint32_t event = thread->first_event + 1; event < thread->end_event; event++)
            ns += contested_ns(in, thread, event);
        all_ns += ns;
        most_ns = fmax(most_ns, ns);
    }
    return all_ns / most_ns;
}

static void release_thread(contest *in, fr_finding *candidate, const fr_location *thread,
                           double crowding)
{
    for (uint32_t event = thread->first_event + 1; event < thread->end_event; event++) {
        double ns = contested_ns(in, thread, event);
        fr_fix(candidate, FR_EDIT_BURST, event, llround((crowding * AT_WORST_SLOWER - 1) * ns));
        fr_fix_further(candidate, FR_EDIT_BURST, event,
                       -llround(crowding * (AT_WORST_SLOWER - 1) * ns));
        if (!is_lock(in, event))
            continue;
        fr_release_call(in->trace, candidate, event);
        fr_fix(candidate, FR_EDIT_OWN, event, -fr_own_ns(in->trace, event));
        candidate->estimate_ns += (double)fr_length_ns(in->trace, event);
        fr_tally_add(&in->places, 0, fr_caller_of(in->trace, event),
                     (double)fr_length_ns(in->trace, event));
    }
}

void fr_find_interpreter_lock(fr_search *search)
{
    const fr_trace *trace = search->trace;
    contest in = {trace, fr_interpreter_lock(fr_trace_source(trace)),
                  .threads = {fr_locations(trace).at, 0}};
    if (in.lock == FR_NONE)
        return;
    uint32_t id = fr_candidate_for(search, 0, FR_PLACE_UNKNOWN);
    fr_finding *candidate = &search->candidates.at[id];
    const fr_location *end = FR_END(fr_locations(trace));
    for (; in.threads.at < end; in.threads.at += in.threads.count) {
        uint32_t process = in.threads.at->process;
        in.threads.count = 1;
        while (FR_END(in.threads) < end && FR_END(in.threads)->process == process)
            in.threads.count++;
        double rivals = count_rivals(&in);
        if (rivals <= 1)
            continue;
        FR_EACH (thread, in.threads)
            release_thread(&in, candidate, thread,
                           fmax(rivals / fr_usable_threads(trace, process), 1));
        fr_involve(candidate, in.threads.at->rank);
        candidate->evidence.count = fmax(candidate->evidence.count, fmax(round(rivals), 2));
    }
    if (in.places.cells.count && fr_is_promising(search, candidate)) {
        candidate->fault = &fault;
        candidate->place = fr_tally_largest(&in.places, 0)->column;
        candidate->evidence.ns = candidate->estimate_ns;
    }
    fr_tally_free(&in.places);
}

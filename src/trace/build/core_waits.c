/* A call takes longer if its thread loses its core there, and so do the calls of other ranks that
 * need it. Neither is the network's doing. */
#include "trace/build/passes.h"

enum {
    /* How far back from a call the preemption that is reported with it can lie. */
    READING_INTERVAL_NS = 250000,
    /* A call with less time of its own has not waited for another rank's core. */
    SHORTEST_NS = 50000,
    /* Of the other rank's calls, from the one that is needed on. */
    CALLS_AHEAD = 8,
};

FR_ORDERING(by_event, fr_core_wait, FR_UP(event), FR_DOWN(ns), FR_UP(cause))

/* What fell into waiting has delayed nothing. */
static void add_own(fr_trace *trace, uint32_t event, int64_t lost_ns)
{
    int64_t since_ns = fr_enter_ns(trace, event) - READING_INTERVAL_NS;
    for (; lost_ns > 0 && fr_leave_ns(trace, event) > since_ns &&
           fr_pool_of(trace, event)->site != FR_SITE_START;
         event--) {
        int64_t here_ns = fr_min(lost_ns, fr_length_ns(trace, event)),
                own_ns = fr_min(here_ns, fr_own_ns(trace, event));
        if (own_ns > 0)
            FR_PUSH(trace->core_waits, (fr_core_wait){event, event, own_ns});
        lost_ns -= here_ns;
    }
}

/* Leaves one row for each event, with the largest cause. */
static void merge(fr_trace *trace)
{
    FR_SORT(trace->core_waits, by_event);
    size_t kept = 0;
    FR_EACH (each, trace->core_waits) {
        fr_core_wait *last = kept ? &trace->core_waits.at[kept - 1] : NULL;
        if (last && last->event == each->event)
            last->ns = fr_min(last->ns + each->ns, fr_own_ns(trace, each->event));
        else
            trace->core_waits.at[kept++] = *each;
    }
    trace->core_waits.count = kept;
}

/* What the thread of `source` lost from that call on, while `event` took its own time. */
static fr_core_wait lost_by_partner(const fr_trace *trace, uint32_t event, uint32_t source)
{
    const fr_location *partner = fr_location_of(trace, source);
    int64_t end_ns = fr_leave_ns(trace, event), begin_ns = end_ns - fr_own_ns(trace, event);
    uint32_t first = (uint32_t)fr_max(source, fr_find_event(trace, partner, begin_ns));
    fr_core_wait lost = {event, source, 0};
    for (uint32_t call = first; call < fr_min(first + CALLS_AHEAD, partner->end_event) &&
                                fr_enter_ns(trace, call) < end_ns;
         call++) {
        int64_t ns =
            fr_min(fr_core_wait_ns(trace, call), fr_min(fr_leave_ns(trace, call), end_ns) -
                                                     fr_max(fr_enter_ns(trace, call), begin_ns));
        lost.cause = ns > lost.ns ? call : lost.cause;
        lost.ns += fr_max(ns, 0);
    }
    return lost;
}

/* For each collective, the call of the rank that lost the most in it, + 1. */
static uint32_t *find_slowest_parts(const fr_trace *trace)
{
    uint32_t *slowest = FR_NEW(uint32_t, trace->collectives.count);
    FR_EACH (part, trace->parts) {
        uint32_t *known = &slowest[part->collective];
        if (part->done != FR_NONE && fr_length_ns(trace, part->done) >= SHORTEST_NS &&
            fr_core_wait_ns(trace, part->done) > (*known ? fr_core_wait_ns(trace, *known - 1) : 0))
            *known = part->done + 1;
    }
    return slowest;
}

static void add_partners(fr_trace *trace)
{
    FR_AUTO uint32_t *slowest = find_slowest_parts(trace);
    FR_AUTO FR_VEC(fr_core_wait) found = {0};
    for (uint32_t event = 0; event < trace->events.count; event++) {
        if (fr_length_ns(trace, event) < SHORTEST_NS || fr_own_ns(trace, event) < SHORTEST_NS ||
            !fr_is_mpi_class(fr_pool_of(trace, event)->class))
            continue;
        fr_core_wait most = {0};
        for (uint32_t d = fr_first_dependency(trace, event);
             d < fr_first_dependency(trace, event + 1); d++) {
            fr_dependency dependency = fr_dependency_at(trace, d);
            uint32_t source =
                dependency.on_all ? slowest[dependency.subject] - 1 : dependency.source;
            if (source == FR_NONE || fr_location_of(trace, source) == fr_location_of(trace, event))
                continue;
            fr_core_wait lost = lost_by_partner(trace, event, source);
            most = lost.ns > most.ns ? lost : most;
        }
        if (most.ns)
            FR_PUSH(found, most);
    }
    FR_PUSH_ALL(trace->core_waits, found.at, found.count);
}

void fr_find_core_waits(fr_trace *trace)
{
    FR_EACH (off_cpu, trace->off_cpus)
        add_own(trace, off_cpu->event, off_cpu->call_preempted_ns);
    merge(trace);
    if (!trace->core_waits.count || !trace->source->mpi)
        return;
    add_partners(trace);
    merge(trace);
}

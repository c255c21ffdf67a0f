/* Threads that wait for each other's locks. Fix: none ever does. */
#include <string.h>

#include "explain/findings/search.h"

static const fr_fault contention = {
    .symptom = "{on_ranks}threads wait {count} time{once?|s} for a lock, {time_s} in all, "
               "{special?mostly |}at {call}.",
    .remedies = {{FR_CHANGE_CODE, "Do less while holding it, or give each thread its own data and "
                                  "combine that at the end."}}};

static bool is_release(const fr_source *source, uint32_t site)
{
    const char *name = fr_name(source, fr_site_at(source, site)->callee);
    return strstr(name, "unlock") || strstr(name, "unset") || strstr(name, "release");
}

void fr_find_contention(fr_search *search)
{
    const fr_trace *trace = search->trace;
    FR_SCOPED(fr_tally) sites = {0}, lines = {0};
    for (uint32_t event = 0; event < fr_event_count(trace); event++) {
        const fr_pool *pool = fr_pool_of(trace, event);
        if (pool->class != FR_CLASS_LOCK ||
            event == fr_location_at(trace, pool->location)->pending_event)
            continue;
        uint32_t place = fr_caller_of(trace, event),
                 id = fr_candidate_for(search, fr_trace_place(trace, place)->function, place);
        fr_finding *candidate = &search->candidates.at[id];
        fr_trace_event call = fr_event_at(trace, event);
        fr_fix(candidate, FR_EDIT_OWN, event, -fr_own_ns(search->trace, event));
        fr_fix(candidate, FR_EDIT_BURST, event, -fr_recording_in_burst_ns(search, event));
        for (uint32_t d = fr_first_dependency(trace, event);
             d < fr_first_dependency(trace, event + 1); d++)
            fr_fix(candidate, FR_EDIT_SOURCE, d, FR_NONE);
        fr_involve(candidate, fr_location_at(trace, pool->location)->rank);
        if (is_release(fr_trace_source(trace), pool->site))
            continue;
        fr_tally_add(&sites, id, pool->site, (double)(call.leave - call.enter));
        candidate->evidence.count++;
        fr_tally_add(&lines, id, place, (double)(call.leave - call.enter));
        candidate->estimate_ns += (double)(call.leave - call.enter);
    }
    for (uint32_t id = (uint32_t)search->first; id < search->candidates.count; id++) {
        fr_finding *candidate = &search->candidates.at[id];
        if (!fr_is_promising(search, candidate))
            continue;
        candidate->fault = &contention;
        candidate->evidence.ns = candidate->estimate_ns;
        candidate->evidence.is_special = fr_tally_largest(&lines, id)->sum < candidate->estimate_ns;
        fr_blame_call(trace, candidate, fr_top_site(&sites, id));
    }
}

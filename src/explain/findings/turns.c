/* Ranks that do the same work one after another, each when a token arrives. Fix: none waits for
 * the token. */
#include "explain/findings/search.h"

enum {
    TOKEN_BYTES = 8, /* one number; a larger message carries data that the work may need */
    SHORTEST_TURN_NS = 50000, /* well above a message's latency */
    CALLS_AROUND = 4 /* local calls, such as MPI_Wtime, between the token and the work */
};

static const fr_fault turns = {
    .symptom =
        "{ranks} take turns at {work}: each starts only when a token arrives from the one before.",
    .remedies = {{FR_CHANGE_CODE, "Unless it needs that rank's result, let all work at once; "
                                  "MPI_Exscan gives each an offset."}}};

/* The longest burst that ends at `event` or a few calls away from it, in direction `step`. */
static uint32_t longest_near(const fr_search *search, uint32_t event, int step)
{
    uint32_t longest = event;
    for (int i = 0;
         i < CALLS_AROUND && fr_pool_of(search->trace, event)->site > FR_SITE_END &&
         fr_pool_of(search->trace, step > 0 ? event : event - 1)->class == FR_CLASS_LOCAL;
         i++) {
        event += (uint32_t)step;
        longest = fr_work_ns(search, event) > fr_work_ns(search, longest) ? event : longest;
    }
    return longest;
}

static uint32_t function_before(const fr_trace *trace, uint32_t event)
{
    return fr_trace_place(trace, fr_top_place(trace, fr_pool_of(trace, event)))->function;
}

static void consider(fr_search *search, fr_tally *pools, uint32_t event, uint32_t index)
{
    const fr_trace *trace = search->trace;
    fr_dependency dependency = fr_dependency_at(trace, index);

    int64_t waited_ns = fr_lateness_ns(trace, event, dependency);
    if (waited_ns < SHORTEST_TURN_NS)
        return;
    fr_message token = fr_message_at(trace, dependency.subject);
    if (token.bytes > TOKEN_BYTES || fr_awaiting_call(&token) != event ||
        token.post != token.received || token.flags & (FR_WILDCARD | FR_SIGNAL))
        return;
    uint32_t theirs = longest_near(search, token.send, -1),
             ours = longest_near(search, token.received + 1, 1);
    int64_t turn_ns = fr_work_ns(search, theirs);
    if (turn_ns < SHORTEST_TURN_NS || waited_ns < turn_ns / 2 ||
        fr_work_ns(search, ours) < turn_ns / 2 || fr_pool_of(trace, ours)->hole ||
        function_before(trace, ours) != function_before(trace, theirs))
        return;
    uint32_t id = fr_candidate_for(search, function_before(trace, ours), FR_PLACE_UNKNOWN);
    fr_finding *candidate = &search->candidates.at[id];
    fr_fix(candidate, FR_EDIT_SOURCE, index, FR_NONE);
    if (token.received != event)
        fr_release_call(trace, candidate, token.received);
    fr_involve(candidate, token.from);
    fr_involve(candidate, token.to);
    candidate->estimate_ns += (double)waited_ns;
    fr_tally_add(pools, id, fr_pool_id(trace, ours), (double)waited_ns);
}

void fr_find_turns(fr_search *search)
{
    const fr_trace *trace = search->trace;
    FR_SCOPED(fr_tally) pools = {0};
    for (uint32_t event = 0, i = 0; event < fr_event_count(trace); event++)
        for (uint32_t end = fr_first_dependency(trace, event + 1); i < end; i++)
            if (fr_dependency_at(trace, i).kind == FR_WAIT_LATE_SENDER &&
                !fr_dependency_at(trace, i).weak)
                consider(search, &pools, event, i);
    for (size_t id = search->first; id < search->candidates.count; id++) {
        fr_finding *candidate = &search->candidates.at[id];
        if (!fr_is_promising(search, candidate))
            continue;
        const fr_pool *pool = fr_pool_at(trace, fr_tally_largest(&pools, (uint32_t)id)->column);
        candidate->fault = &turns;
        fr_blame_work(trace, candidate, fr_top_place(trace, pool), pool->site);
    }
}

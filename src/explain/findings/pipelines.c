/* Ranks that work one after another, each on what the one before has passed on. Fix: each passes
 * its result on in pieces, so that the next can start after the first of them. */
#include "explain/findings/search.h"

enum {
    PIECES = 8,
    SHORTEST_STAGE_NS = 50000, /* shorter pieces would take no longer than their messages */
    LONGEST_SEND_NS = 20000, /* what a further message costs its sender at the most */
    TOKEN_BYTES = 8, /* such a message has no pieces; turns.c looks at those */
    CALLS_AROUND = 16, /* of one exchange */
    MINOR_PART = 8, /* a burst of this part of a stage's work only packs a message */
    LEAST_STAGES = 3,
};

static const fr_fault pipeline = {
    .symptom =
        "{ranks} form a pipeline: each waits in {waits_in} until the one before has finished "
        "all of {work}.",
    .remedies = {{FR_CHANGE_CODE, "If the first part of the result is enough for the next rank to "
                                  "start, send it in pieces as they are done, at {call}."}},
    .assumption = "The saving is for 8 pieces."};

/* Whether the call receives, and if `process` is not FR_NONE, from that one. Only a message that
 * was sent before `until_ns` counts. */
static bool hears(const fr_trace *trace, uint32_t event, uint32_t process, int64_t until_ns)
{
    for (uint32_t d = fr_first_dependency(trace, event); d < fr_first_dependency(trace, event + 1);
         d++) {
        fr_dependency dependency = fr_dependency_at(trace, d);
        if (fr_message_of(dependency) != FR_NONE &&
            fr_message_at(trace, dependency.subject).send == dependency.source &&
            fr_enter_ns(trace, dependency.source) < until_ns &&
            (process == FR_NONE || fr_location_of(trace, dependency.source)->process == process))
            return true;
    }
    return false;
}

/* The event with the longest burst since the thread last heard from anyone, up to the send. */
static uint32_t find_work(const fr_search *search, uint32_t send)
{
    const fr_trace *trace = search->trace;
    uint32_t longest = send, first = fr_location_of(trace, send)->init_event + 1;
    for (uint32_t event = send; event > first && send - event < CALLS_AROUND; event--) {
        if (fr_pool_of(trace, event - 1)->class == FR_CLASS_COLLECTIVE ||
            hears(trace, event - 1, FR_NONE, INT64_MAX))
            break;
        longest = fr_work_ns(search, event - 1) > fr_work_ns(search, longest) ? event - 1 : longest;
    }
    return longest;
}

/* The same for the calls on one side of a stage's work, up to the next major work there. */
static bool exchange_hears(const fr_search *search, uint32_t work, int step, uint32_t process,
                           int64_t until_ns)
{
    const fr_trace *trace = search->trace;
    uint32_t event = step > 0 ? work : work - 1;
    for (int i = 0; i < CALLS_AROUND && fr_pool_of(trace, event)->site > FR_SITE_END; i++) {
        if (hears(trace, event, process, until_ns))
            return true;
        if (fr_work_ns(search, step > 0 ? event + 1 : event) >
            fr_work_ns(search, work) / MINOR_PART)
            break;
        event += (uint32_t)step;
    }
    return false;
}

/* A stage has been fed by one rank, and another waits for it all through its work. Neighbours that
 * exchange halos also wait for each other in turn, but there the data flows both ways. */
static bool is_stage(const fr_search *search, const fr_message *message, uint32_t work)
{
    const fr_trace *trace = search->trace;
    int64_t work_ns = fr_work_ns(search, work), sent_ns = fr_enter_ns(trace, message->send);
    uint32_t next = fr_location_of(trace, message->received)->process;
    return work_ns >= SHORTEST_STAGE_NS && !fr_pool_of(trace, work)->hole &&
           sent_ns - fr_enter_ns(trace, fr_awaiting_call(message)) >=
               work_ns - work_ns / MINOR_PART &&
           exchange_hears(search, work, -1, FR_NONE, INT64_MAX) &&
           !exchange_hears(search, work, -1, next, INT64_MAX) &&
           !exchange_hears(search, work, 1, next, sent_ns);
}

static bool is_data(const fr_message *message)
{
    return message->received != FR_NONE && message->from != message->to &&
           message->bytes > TOKEN_BYTES && !(message->flags & (FR_SIGNAL | FR_WILDCARD));
}

typedef struct {
    fr_tally stages, sends, receives, pools; /* all but the last by site */
} evidence;

static void find_stages(fr_search *search, fr_finding *candidate, evidence *found)
{
    const fr_trace *trace = search->trace;
    for (size_t i = 0; i < fr_message_count(trace); i++) {
        fr_message message = fr_message_at(trace, i);
        if (!is_data(&message) ||
            fr_length_ns(trace, fr_awaiting_call(&message)) < SHORTEST_STAGE_NS)
            continue;
        uint32_t work = find_work(search, message.send),
                 site = fr_pool_of(trace, message.send)->site;
        if (!is_stage(search, &message, work))
            continue;
        double ns = (double)fr_work_ns(search, work);
        candidate->estimate_ns += ns;
        fr_tally_add(&found->stages, 0, site, 1);
        fr_tally_add(&found->sends, 0, site, ns);
        fr_tally_add(&found->receives, 0, fr_pool_of(trace, fr_awaiting_call(&message))->site, ns);
        fr_tally_add(&found->pools, 0, fr_pool_id(trace, work), ns);
    }
}

/* The first piece leaves early, and the rest of the work follows the last send of the stage. */
static void cut_into_pieces(const fr_search *search, fr_finding *candidate, const evidence *found)
{
    const fr_trace *trace = search->trace;
    FR_AUTO fr_map last_sends = {0};
    FR_AUTO fr_ids works = {0};
    for (size_t i = 0; i < fr_message_count(trace); i++) {
        fr_message message = fr_message_at(trace, i);
        if (!is_data(&message) ||
            fr_tally_get(&found->stages, 0, fr_pool_of(trace, message.send)->site) < LEAST_STAGES ||
            message.send + 1 >= fr_location_of(trace, message.send)->end_event)
            continue;
        uint32_t work = find_work(search, message.send), known = fr_map_get(&last_sends, work);
        if (!known)
            FR_PUSH(works, work);
        fr_map_set(&last_sends, work, (uint32_t)fr_max(known, message.send));
        fr_involve(candidate, message.from);
        fr_involve(candidate, message.to);
        fr_fix(candidate, FR_EDIT_BURST, message.send + 1,
               (PIECES - 1) * fr_min(fr_own_ns(trace, message.send), LONGEST_SEND_NS) / 2);
    }
    fr_ids_make_set(&works);
    FR_EACH (work, works) {
        int64_t ns = fr_unpreempted_ns(trace, *work);
        fr_fix(candidate, FR_EDIT_BURST, *work, ns / PIECES - ns);
        fr_fix(candidate, FR_EDIT_BURST, fr_map_get(&last_sends, *work) + 1, ns - ns / PIECES);
    }
}

void fr_find_pipelines(fr_search *search)
{
    const fr_trace *trace = search->trace;
    uint32_t id = fr_candidate_for(search, 0, FR_PLACE_UNKNOWN);
    fr_finding *candidate = &search->candidates.at[id];
    evidence found = {0};
    find_stages(search, candidate, &found);
    if (found.pools.cells.count && fr_is_promising(search, candidate))
        cut_into_pieces(search, candidate, &found);
    if (candidate->ranks.count && fr_is_promising(search, candidate)) {
        const fr_pool *pool = fr_pool_at(trace, fr_tally_largest(&found.pools, 0)->column);
        candidate->fault = &pipeline;
        candidate->evidence.site = fr_top_site(&found.sends, 0);
        candidate->evidence.wait_site = fr_top_site(&found.receives, 0);
        fr_blame_work(trace, candidate, fr_top_place(trace, pool), pool->site);
    }
    fr_tally_free(&found.stages);
    fr_tally_free(&found.sends);
    fr_tally_free(&found.receives);
    fr_tally_free(&found.pools);
}

#include "replay/network/plan.h"

static fr_collective_call call_of(const fr_trace *trace, const fr_collective *collective,
                                  uint8_t *site_kinds)
{
    if (collective->of_threads || collective->part_count < 2)
        return (fr_collective_call){0};
    const fr_pool *pool = fr_pool_of(trace, fr_part_at(trace, collective->first_part)->start);
    if (pool->class == FR_CLASS_INIT || pool->class == FR_CLASS_FINALIZE)
        return (fr_collective_call){0};
    if (!site_kinds[pool->site])
        site_kinds[pool->site] =
            (uint8_t)(1 + fr_collective_by_function(
                              fr_trace_name(trace, fr_trace_site(trace, pool->site)->callee)));
    fr_collective_call call = {site_kinds[pool->site] - 1, collective->part_count,
                               collective->bytes};
    /* Whatever else synchronises, such as a fence or a new communicator, costs a barrier. */
    if (call.kind == FR_COLLECTIVE_KINDS)
        return (fr_collective_call){FR_BARRIER,
                                    collective->pattern == FR_PATTERN_LOOSE ? 0 : call.ranks, 0};
    if (call.kind == FR_ALLTOALL || call.kind == FR_REDUCE_SCATTER)
        call.bytes /= call.ranks;
    return call;
}

/* Counts the action, or once there is room, puts it before those of its event that were put
 * already.
 */
static void note(fr_plan *plan, uint32_t event, uint32_t index, fr_action_kind kind)
{
    if (event == FR_NONE)
        return;
    if (plan->actions)
        plan->actions[--plan->first_action[event]] = (fr_action){index, kind};
    else
        plan->first_action[event]++;
}

static void note_message(fr_plan *plan, uint32_t index, bool is_entry)
{
    fr_message message = fr_message_at(plan->trace, index);
    if (message.send == FR_NONE || message.to >= fr_trace_source(plan->trace)->rank_count)
        return;
    if (is_entry) {
        note(plan, message.send, index, FR_ACT_SEND);
        note(plan, message.post, index, FR_ACT_POST);
        return;
    }
    /* What clocks show as received before it was sent did not hold anything up. */
    int64_t send_ns = fr_enter_ns(plan->trace, message.send);
    if (message.received != FR_NONE && send_ns <= fr_leave_ns(plan->trace, message.received))
        note(plan, message.received, index, FR_ACT_RECEIVED);
    if (message.probe != FR_NONE && send_ns <= fr_leave_ns(plan->trace, message.probe))
        note(plan, message.probe, index, FR_ACT_PROBE);
    note(plan, message.sent, index, FR_ACT_SENT);
}

static void note_all(fr_plan *plan)
{
    const fr_trace *trace = plan->trace;
    for (int is_entry = 0; is_entry < 2; is_entry++) {
        for (uint32_t i = (uint32_t)fr_part_count(trace); i--;) {
            const fr_part *part = fr_part_at(trace, i);
            if (plan->calls[part->collective].ranks)
                note(plan, is_entry ? part->start : part->done, i,
                     is_entry ? FR_ACT_START : FR_ACT_DONE);
        }
        for (uint32_t i = (uint32_t)fr_message_count(trace); i--;)
            note_message(plan, i, is_entry);
    }
}

fr_plan *fr_plan_new(const fr_trace *trace)
{
    fr_plan *plan = FR_NEW(fr_plan, 1);
    *plan = (fr_plan){trace, FR_NEW(uint32_t, fr_event_count(trace) + 1), NULL,
                      FR_NEW(fr_collective_call, fr_collective_count(trace))};
    uint8_t *site_kinds = FR_NEW(uint8_t, fr_trace_source(trace)->sites.count);
    for (size_t i = 0; i < fr_collective_count(trace); i++)
        plan->calls[i] = call_of(trace, fr_collective_at(trace, i), site_kinds);
    free(site_kinds);
    note_all(plan);
    for (size_t event = 1; event <= fr_event_count(trace); event++)
        plan->first_action[event] += plan->first_action[event - 1];
    plan->actions = FR_NEW(fr_action, plan->first_action[fr_event_count(trace)]);
    note_all(plan);
    return plan;
}

void fr_plan_free(fr_plan *plan)
{
    if (!plan)
        return;
    FR_FREE(plan->first_action, plan->actions, plan->calls, plan);
}

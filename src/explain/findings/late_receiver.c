/* Sends that wait for their receiver. Fix: they no longer do. */
#include "explain/findings/search.h"

typedef struct {
    /* By candidate: sites, sites, whether the receive was posted, and whether the send blocked. */
    fr_tally senders, receivers, waited, blocked;
} evidence;

/* A sender that does not block is special. */
static const fr_fault late_receive = {
    .symptom = "{ranks} wait{one_rank?s|} in {call} until the receiver reaches {waits_in}.",
    .remedies = {{FR_CHANGE_CODE, "{special?Wait for the send|Send with MPI_Isend and wait for it} "
                                  "only when the buffer is needed again, or receive earlier if the "
                                  "receiver's buffer is free by then."}}};
static const fr_fault no_progress = {
    .symptom = "{ranks} wait{one_rank?s|} in {call} until the receiver reaches {waits_in}. The "
               "receive is posted, but this MPI moves the data only inside a call.",
    .remedies = {{FR_CHANGE_CODE,
                  "Have the receiver call MPI_Test while it works, or {special?wait "
                  "for the send|send with MPI_Isend and wait for it} later."}}};

static void free_send(fr_search *search, evidence *found, uint32_t event, uint32_t index)
{
    const fr_trace *trace = search->trace;
    fr_dependency dependency = fr_dependency_at(trace, index);
    fr_message message = fr_message_at(trace, fr_message_of(dependency));
    uint32_t place = fr_caller_of(trace, event),
             id = fr_candidate_for(search, fr_trace_place(trace, place)->function, place);
    fr_finding *candidate = &search->candidates.at[id];
    fr_fix(candidate, FR_EDIT_SOURCE, index, FR_NONE);
    double waited_ns = (double)(fr_enter_ns(trace, dependency.source) - fr_enter_ns(trace, event));
    if (waited_ns <= 0 || fr_last_cause(trace, event) != dependency.source)
        return;
    candidate->estimate_ns += waited_ns;
    fr_involve(candidate, message.from);
    fr_tally_add(&found->senders, id, fr_pool_of(trace, event)->site, waited_ns);
    fr_tally_add(&found->receivers, id, fr_pool_of(trace, dependency.source)->site, waited_ns);
    fr_tally_add(&found->blocked, id, message.send == message.sent, waited_ns);
    fr_tally_add(&found->waited, id,
                 fr_enter_ns(trace, message.post) - fr_enter_ns(trace, event) <
                     (int64_t)waited_ns / 2,
                 waited_ns);
}

static void conclude(const fr_search *search, const evidence *found, uint32_t id)
{
    fr_finding *candidate = &search->candidates.at[id];
    bool is_posted = fr_tally_largest(&found->waited, id)->column;
    candidate->fault = is_posted ? &no_progress : &late_receive;
    candidate->evidence.is_special = !fr_tally_largest(&found->blocked, id)->column;
    candidate->evidence.wait_site = fr_top_site(&found->receivers, id);
    fr_blame_call(search->trace, candidate, fr_top_site(&found->senders, id));
}

void fr_find_late_receivers(fr_search *search)
{
    const fr_trace *trace = search->trace;
    evidence found = {0};
    for (uint32_t event = 0, i = 0; event < fr_event_count(trace); event++) {
        for (uint32_t end = fr_first_dependency(trace, event + 1); i < end; i++) {
            fr_dependency dependency = fr_dependency_at(trace, i);
            if (fr_message_of(dependency) == FR_NONE || dependency.weak ||
                dependency.kind == FR_WAIT_LATE_SENDER)
                continue;
            fr_message message = fr_message_at(trace, fr_message_of(dependency));
            if (message.sent == event && dependency.source != message.send &&
                !(message.flags & FR_SIGNAL))
                free_send(search, &found, event, i);
        }
    }
    for (size_t id = search->first; id < search->candidates.count; id++)
        if (fr_is_promising(search, &search->candidates.at[id]) &&
            search->candidates.at[id].estimate_ns > 0)
            conclude(search, &found, (uint32_t)id);
    fr_tally_free(&found.senders);
    fr_tally_free(&found.receivers);
    fr_tally_free(&found.waited);
    fr_tally_free(&found.blocked);
}

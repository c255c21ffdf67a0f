#include "replay/network/protocols.h"

static bool can_wait(const fr_trace *trace, const fr_message *message)
{
    return message->send != FR_NONE && message->post != FR_NONE && message->from != message->to &&
           message->to < fr_trace_source(trace)->rank_count &&
           !(message->flags & (FR_BUFFERED | FR_SIGNAL));
}

/* 1 above the eager limit, -1 within it, and 0 if that is unknown. */
static int size_class(const fr_cluster *cluster, const fr_message *message)
{
    double limit = cluster->wires[fr_cluster_wire(cluster, message->from, message->to)].eager_bytes;
    return limit <= 0 ? 0 : (double)message->bytes > limit ? 1 : -1;
}

bool *fr_recorded_protocols(const fr_trace *trace, const fr_cluster *cluster)
{
    bool *is_rendezvous = FR_NEW(bool, fr_message_count(trace));
    for (size_t i = 0; i < fr_message_count(trace); i++) {
        fr_message message = fr_message_at(trace, i);
        is_rendezvous[i] = can_wait(trace, &message) &&
                           (message.flags & FR_RENDEZVOUS || size_class(cluster, &message) > 0) &&
                           (message.sent == FR_NONE ||
                            fr_enter_ns(trace, message.post) <= fr_leave_ns(trace, message.sent));
    }
    return is_rendezvous;
}

fr_protocols fr_change_protocols(fr_graph *graph, const bool *was_rendezvous, const fr_cluster *old,
                                 const fr_cluster *new)
{
    const fr_trace *trace = graph->trace;
    fr_protocols result = {FR_NEW(bool, fr_message_count(trace)), 0, 0};
    for (size_t i = 0; i < fr_message_count(trace); i++) {
        fr_message message = fr_message_at(trace, i);
        int class = can_wait(trace, &message) && !(message.flags & FR_SYNCHRONOUS)
                        ? size_class(new, &message)
                        : 0;
        result.is_rendezvous[i] =
            class && class != size_class(old, &message) ? class > 0 : was_rendezvous[i];
        result.made_eager += was_rendezvous[i] && !result.is_rendezvous[i];
        result.made_rendezvous += !was_rendezvous[i] && result.is_rendezvous[i];
    }
    for (size_t d = 0; d < fr_dependency_count(trace) && result.made_eager; d++) {
        uint32_t index = fr_message_of(fr_dependency_at(trace, d));
        if (index != FR_NONE && was_rendezvous[index] && !result.is_rendezvous[index] &&
            graph->sources[d] != fr_message_at(trace, index).send)
            graph->sources[d] = FR_NONE;
    }
    return result;
}

#include "replay/changes/cores.h"

#include <math.h>

/* How far back from a call the preemption that is reported with it can lie. */
enum { READING_INTERVAL_NS = 250000 };

void fr_restore_calls(const fr_trace *trace, fr_edits *edits, uint32_t node, int64_t lost_ns)
{
    int64_t since_ns = fr_enter_ns(trace, node) - READING_INTERVAL_NS;
    for (; lost_ns > 0 && fr_leave_ns(trace, node) > since_ns &&
           fr_pool_of(trace, node)->site != FR_SITE_START;
         node--) {
        int64_t here_ns = fr_min(lost_ns, fr_leave_ns(trace, node) - fr_enter_ns(trace, node)),
                own_ns = fr_min(here_ns, fr_own_ns(trace, node));
        if (own_ns)
            fr_edits_add(edits, (fr_edit){FR_EDIT_OWN, node, -own_ns});
        lost_ns -= here_ns;
    }
}

double fr_dedicate_cores(fr_graph *graph)
{
    const fr_trace *trace = graph->trace;
    fr_edits edits = {0};
    double lost_ns = 0;
    for (size_t i = 0; i < trace->absences.count; i++) {
        const fr_absence *absence = &trace->absences.at[i];
        graph->burst_ns[absence->node] -=
            fr_min(absence->preempted_ns, graph->burst_ns[absence->node]);

        fr_restore_calls(trace, &edits, absence->node, absence->call_preempted_ns);
        fr_graph_apply(graph, &edits);
        fr_edits_free(&edits);
        lost_ns += (double)(absence->preempted_ns + absence->call_preempted_ns);
    }

    return lost_ns;
}

void fr_change_speeds(fr_graph *graph, const double *speeds)
{
    const fr_trace *trace = graph->trace;
    const fr_absence *end = trace->absences.at + trace->absences.count;
    for (const fr_location *at = trace->locations.at;
         at < trace->locations.at + trace->locations.count; at++) {
        if (at->is_device || speeds[at->rank] == 1)
            continue;
        const fr_absence *absence = fr_absence_from(trace, at->init_node + 1);
        for (uint32_t node = at->init_node + 1; node <= at->finalize_node; node++) {
            int64_t asleep_ns = absence < end && absence->node == node ? absence++->blocked_ns : 0;
            asleep_ns = fr_min(asleep_ns, graph->burst_ns[node]);
            graph->burst_ns[node] =
                asleep_ns +
                llround(fmin((double)(graph->burst_ns[node] - asleep_ns) / speeds[at->rank],
                             (double)FR_MAX_TIME_NS));
        }
    }
}

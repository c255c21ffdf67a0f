#include "replay/changes/cores.h"

#include <math.h>

/* How far back from a call the preemption that is reported with it can lie. */
enum { READING_INTERVAL_NS = 250000 };

void fr_restore_calls(const fr_trace *trace, fr_edits *edits, uint32_t event, int64_t lost_ns)
{
    int64_t since_ns = fr_enter_ns(trace, event) - READING_INTERVAL_NS;
    for (; lost_ns > 0 && fr_leave_ns(trace, event) > since_ns &&
           fr_pool_of(trace, event)->site != FR_SITE_START;
         event--) {
        int64_t here_ns = fr_min(lost_ns, fr_length_ns(trace, event)),
                own_ns = fr_min(here_ns, fr_own_ns(trace, event));
        if (own_ns)
            fr_edits_add(edits, (fr_edit){FR_EDIT_OWN, event, -own_ns});
        lost_ns -= here_ns;
    }
}

double fr_dedicate_cores(fr_graph *graph)
{
    const fr_trace *trace = graph->trace;
    fr_edits edits = {0};
    double lost_ns = 0;
    for (size_t i = 0; i < fr_off_cpu_count(trace); i++) {
        const fr_off_cpu *off_cpu = fr_off_cpu_at(trace, i);
        graph->burst_ns[off_cpu->event] -=
            fr_min(off_cpu->preempted_ns, graph->burst_ns[off_cpu->event]);

        fr_restore_calls(trace, &edits, off_cpu->event, off_cpu->call_preempted_ns);
        fr_graph_apply(graph, &edits);
        fr_edits_free(&edits);
        lost_ns += (double)(off_cpu->preempted_ns + off_cpu->call_preempted_ns);
    }

    return lost_ns;
}

void fr_change_speeds(fr_graph *graph, const double *speeds)
{
    const fr_trace *trace = graph->trace;
    const fr_off_cpu *end = FR_END(fr_off_cpus(trace));
    FR_EACH (at, fr_locations(trace)) {
        if (at->is_device || speeds[at->rank] == 1)
            continue;
        const fr_off_cpu *off_cpu = fr_off_cpu_from(trace, at->init_event + 1);
        for (uint32_t event = at->init_event + 1; event <= at->finalize_event; event++) {
            int64_t asleep_ns =
                off_cpu < end && off_cpu->event == event ? off_cpu++->blocked_ns : 0;
            asleep_ns = fr_min(asleep_ns, graph->burst_ns[event]);
            graph->burst_ns[event] =
                asleep_ns +
                llround(fmin((double)(graph->burst_ns[event] - asleep_ns) / speeds[at->rank],
                             (double)FR_MAX_TIME_NS));
        }
    }
}

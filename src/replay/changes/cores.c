#include "replay/changes/cores.h"

#include <math.h>

double fr_dedicate_cores(fr_graph *graph)
{
    double lost_ns = 0;
    FR_EACH (off_cpu, fr_off_cpus(graph->trace)) {
        graph->burst_ns[off_cpu->event] -=
            fr_min(off_cpu->preempted_ns, graph->burst_ns[off_cpu->event]);
        lost_ns += (double)(off_cpu->preempted_ns + off_cpu->call_preempted_ns);
    }
    FR_EACH (wait, fr_core_waits(graph->trace))
        graph->own_ns[wait->event] -= wait->ns;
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

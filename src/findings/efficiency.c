#include "findings/efficiency.h"

#include <math.h>

static int64_t ideal_end_ns(const fr_graph *graph, int64_t unknown_ns)
{
    const fr_trace *trace = graph->trace;
    fr_graph ideal = *graph;
    ideal.own_ns = FR_NEW(int64_t, trace->nodes.count);
    for (uint32_t node = 0; node < trace->nodes.count; node++) {
        uint8_t class = fr_pool_of(trace, node)->class;
        if (class == FR_CLASS_INIT || fr_is_file_class(class))
            ideal.own_ns[node] = graph->own_ns[node];
    }
    fr_graph_replay(&ideal);
    free(ideal.own_ns);
    int64_t end_ns = 0;
    for (size_t i = 0; i < trace->main_locations.count; i++)
        end_ns = fr_max(end_ns, ideal.enter_ns[fr_main_location(trace, i)->finalize_node]);
    /* Without totals, dropped stretches are left out, and so is what they would gain. */
    double kept = trace->source->has_totals || !trace->runtime_ns
                      ? 1
                      : 1 - (double)unknown_ns / (double)trace->runtime_ns;
    return end_ns - (int64_t)((double)ideal.extrapolated_ns * kept);
}

/* A rank with several threads in MPI is represented by the one with the most calls. Time in which
 * all ranks had paused the recording is left out. */
fr_efficiency fr_efficiency_find(fr_graph *graph)
{
    const fr_trace *trace = graph->trace;
    int64_t begin_ns = INT64_MAX, end_ns = 0, unknown_ns = INT64_MAX;
    double sum_ns = 0, most_ns = 0, *totals_ns = FR_NEW(double, trace->locations.count);
    for (const fr_pool *pool = trace->pools.at; pool < trace->pools.at + trace->pools.count; pool++)
        if (pool->coverage == FR_TOTAL && pool->class != FR_CLASS_INIT)
            totals_ns[pool->location] += pool->burst_ns;
    for (size_t i = 0; i < trace->main_locations.count; i++) {
        const fr_location *location = fr_main_location(trace, i);
        int64_t useful_ns = (int64_t)fmin(totals_ns[trace->main_locations.at[i]],
                                          (double)trace->runtime_ns),
                hole_ns = 0;
        for (uint32_t node = location->init_node + 1; node <= location->finalize_node; node++)
            if (fr_pool_of(trace, node)->coverage == FR_WHOLE)
                *(fr_pool_of(trace, node)->hole ? &hole_ns : &useful_ns) += graph->burst_ns[node];
        begin_ns = fr_min(begin_ns, trace->nodes.at[location->init_node].leave);
        end_ns = fr_max(end_ns, trace->nodes.at[location->finalize_node].enter);
        unknown_ns = fr_min(unknown_ns, hole_ns);
        sum_ns += (double)useful_ns;
        most_ns = fmax(most_ns, (double)useful_ns);
    }
    free(totals_ns);
    if (most_ns <= 0 || (!trace->source->mpi && trace->main_locations.count > 1))
        return (fr_efficiency){0};
    double runtime_ns = fmax((double)(end_ns - begin_ns - unknown_ns), most_ns);
    double ideal_ns =
        fmin(fmax((double)(ideal_end_ns(graph, unknown_ns) - begin_ns - unknown_ns), most_ns),
             runtime_ns);
    double mean_ns = sum_ns / (double)trace->main_locations.count;
    return (fr_efficiency){true,
                           mean_ns / runtime_ns,
                           mean_ns / most_ns,
                           most_ns / runtime_ns,
                           most_ns / ideal_ns,
                           ideal_ns / runtime_ns};
}

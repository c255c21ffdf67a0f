#include "analysis/path.h"

/* Walks back from the last node to end. Wherever a call waited, the path continues on the thread
 * that it waited for. */
fr_path fr_path_find(const fr_trace *trace)
{
    fr_path path = {FR_NEW(double, trace->pools.count), FR_NEW(double, trace->pools.count), 0, 0};
    const fr_node *nodes = trace->nodes.at;
    uint32_t node = trace->locations.at[0].end_node - 1;
    for (size_t i = 1; i < trace->locations.count; i++)
        if (nodes[trace->locations.at[i].end_node - 1].leave > nodes[node].leave)
            node = trace->locations.at[i].end_node - 1;
    while (fr_pool_of(trace, node)->site != FR_SITE_START) {
        path.burst_ns[nodes[node].pool] += (double)fr_burst_ns(trace, node);
        /* Calls that end at the very instant of each other's start could lead round in a circle. */
        uint32_t call = node - 1;
        node = path.hops < trace->nodes.count ? fr_last_cause(trace, call) : call;
        path.call_ns[nodes[call].pool] += (double)(nodes[call].leave - nodes[node].enter);
        path.hops += node != call;
    }
    path.length_ns = trace->runtime_ns - nodes[node].enter;
    return path;
}

void fr_path_free(fr_path *path)
{
    free(path->burst_ns);
    free(path->call_ns);
}

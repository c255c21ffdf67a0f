#include "replay/graph.h"

uint32_t *fr_recorded_sources(const fr_trace *trace)
{
    uint32_t *sources = FR_NEW(uint32_t, fr_dependency_count(trace));
    for (size_t i = 0; i < fr_dependency_count(trace); i++)
        sources[i] = fr_recorded_source(fr_dependency_at(trace, i));
    return sources;
}

fr_graph *fr_graph_new(const fr_trace *trace)
{
    size_t count = fr_event_count(trace);
    fr_graph *graph = FR_NEW(fr_graph, 1);
    *graph = (fr_graph){trace, FR_NEW(int64_t, count), FR_NEW(int64_t, count),
                        FR_NEW(int64_t, count), fr_recorded_sources(trace)};
    for (uint32_t event = 0; event < count; event++) {
        graph->burst_ns[event] = fr_burst_ns(trace, event);
        graph->own_ns[event] = fr_own_ns(trace, event);
    }
    return graph;
}

void fr_graph_free(fr_graph *graph)
{
    if (!graph)
        return;
    FR_FREE(graph->burst_ns, graph->own_ns, graph->enter_ns, graph->sources, graph);
}
void fr_graph_apply(fr_graph *graph, const fr_edits *edits)
{
    for (size_t i = 0; i < fr_edit_count(edits); i++) {
        fr_edit edit = fr_edit_at(edits, i);
        if (edit.kind == FR_EDIT_SOURCE)
            graph->sources[edit.index] = (uint32_t)edit.value;
        else
            (edit.kind == FR_EDIT_BURST ? graph->burst_ns : graph->own_ns)[edit.index] +=
                edit.value;
    }
}

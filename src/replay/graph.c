#include "replay/graph.h"

fr_graph *fr_graph_new(const fr_trace *trace)
{
    size_t count = fr_event_count(trace);
    fr_graph *graph = FR_NEW(fr_graph, 1);
    *graph = (fr_graph){trace,
                        FR_NEW(int64_t, count),
                        FR_NEW(int64_t, count),
                        FR_NEW(int64_t, count),
                        fr_recorded_sources(trace),
                        fr_lives_find(trace)};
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
    free(graph->burst_ns);
    free(graph->own_ns);
    free(graph->enter_ns);
    free(graph->sources);

    free(graph->lives.at);
    free(graph);
}

static void change(fr_graph *graph, const fr_edits *edits, bool undo)
{
    for (size_t i = 0; i < fr_edit_count(edits); i++) {
        fr_edit edit = fr_edit_at(edits, i);
        if (edit.kind == FR_EDIT_SOURCE)
            graph->sources[edit.index] =
                undo ? fr_recorded_source(graph->trace, edit.index) : (uint32_t)edit.value;
        else
            (edit.kind == FR_EDIT_BURST ? graph->burst_ns : graph->own_ns)[edit.index] +=
                undo ? -edit.value : edit.value;
    }
}

void fr_graph_apply(fr_graph *graph, const fr_edits *edits)
{
    change(graph, edits, false);
}

void fr_graph_undo(fr_graph *graph, const fr_edits *edits)
{
    change(graph, edits, true);
}

int64_t fr_graph_replay(fr_graph *graph)
{
    const fr_trace *trace = graph->trace;
    for (uint32_t event = 1; event < fr_event_count(trace); event++)
        graph->enter_ns[event] =
            fr_step_to(trace, event, graph->own_ns[event - 1], graph->burst_ns[event]);
    return fr_run_engine(trace, graph->sources, graph->enter_ns).end_ns;
}

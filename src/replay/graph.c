#include "replay/graph.h"

static uint32_t recorded_source(const fr_trace *trace, size_t dependency)
{
    return trace->dependencies.at[dependency].weak ? FR_NONE
                                                   : trace->dependencies.at[dependency].source;
}

fr_graph *fr_graph_new(const fr_trace *trace)
{
    size_t count = trace->nodes.count;
    fr_graph *graph = FR_NEW(fr_graph, 1);
    *graph = (fr_graph){trace,
                        FR_NEW(int64_t, count),
                        FR_NEW(int64_t, count),
                        FR_NEW(int64_t, count),
                        0,
                        FR_NEW(uint32_t, trace->dependencies.count),
                        {0}};
    if (!trace->source->mpi && trace->locations.count > 1 && !trace->thinned)
        graph->lives = fr_lives_find(trace);
    for (uint32_t node = 0; node < count; node++) {
        graph->burst_ns[node] = fr_burst_ns(trace, node);
        graph->own_ns[node] =
            trace->nodes.at[node].leave - trace->nodes.at[node].enter - fr_waited_ns(trace, node);
    }
    for (size_t i = 0; i < trace->dependencies.count; i++)
        graph->sources[i] = recorded_source(trace, i);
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
    for (size_t i = 0; i < edits->count; i++) {
        const fr_edit *edit = &edits->at[i];
        if (edit->kind == FR_EDIT_SOURCE)
            graph->sources[edit->index] =
                undo ? recorded_source(graph->trace, edit->index) : (uint32_t)edit->value;
        else
            (edit->kind == FR_EDIT_BURST ? graph->burst_ns : graph->own_ns)[edit->index] +=
                undo ? -edit->value : edit->value;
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

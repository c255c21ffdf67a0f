/* A depth-first replay: a thread runs until it needs a time that is not known yet, and then the
 * thread that has it runs just far enough. Each node and dependency is visited about once. */
#include <math.h>
#include <string.h>

#include "replay/graph.h"

typedef struct {
    uint32_t node; /* the last one whose entry is known */
    uint32_t dependency; /* the next one of that node */
    int64_t ready_ns; /* by the dependencies before that */
    uint32_t goal;
    bool stacked;
    int64_t window_ns; /* when the window began */
    double gained_ns;
    bool has_windows;
} progress;

typedef struct {
    uint32_t started; /* parts whose entry is known */
    int64_t latest_ns;
} gathering;

typedef struct {
    fr_graph *graph;
    const fr_trace *trace;
    progress *threads;
    gathering *collectives;
    fr_ids stack;
} engine;

/* Returns false after putting the node's thread on the stack. If it is there already, the node
 * depends on the one that asks for it, and counts as entered at time 0. */
static bool entry_of(engine *run, uint32_t node, int64_t *ns)
{
    *ns = run->graph->enter_ns[node];
    if (*ns >= 0)
        return true;
    uint32_t location = fr_pool_of(run->trace, node)->location;
    progress *thread = &run->threads[location];
    if (thread->stacked)
        return true;
    thread->goal = node;
    thread->stacked = true;
    FR_PUSH(run->stack, location);
    return false;
}

static bool all_started(engine *run, uint32_t index, int64_t *ns)
{
    const fr_collective *collective = &run->trace->collectives.at[index];
    gathering *state = &run->collectives[index];
    for (; state->started < collective->part_count; state->started++) {
        if (!entry_of(run, run->trace->parts.at[collective->first_part + state->started].start, ns))
            return false;
        state->latest_ns = fr_max(state->latest_ns, *ns);
    }
    *ns = state->latest_ns;
    return true;
}

/* `node` is the last of a window, and ends at thread->ready_ns. */
static void cross_dropped(const engine *run, progress *thread, uint32_t node)
{
    const fr_node *nodes = run->trace->nodes.at;
    int64_t window_ns = nodes[node].leave - thread->window_ns,
            hole_ns = nodes[node + 1].enter - nodes[node].leave;
    double gain_ns = (double)(nodes[node].leave - thread->ready_ns);
    thread->gained_ns +=
        window_ns > 0 ? gain_ns * (double)(window_ns + hole_ns) / (double)window_ns : 0;
    thread->has_windows = true;
    thread->ready_ns = thread->window_ns = nodes[node + 1].enter;
}

/* Returns whether the thread has reached its goal. */
static bool advance(engine *run, progress *thread)
{
    const fr_graph *graph = run->graph;
    const fr_node *nodes = run->trace->nodes.at;
    while (thread->node < thread->goal) {
        uint32_t node = thread->node;
        /* With many threads there are more streams than the processor follows by itself. */
        fr_fetch_ahead(&nodes[node]);
        fr_fetch_ahead(&graph->own_ns[node]);
        fr_fetch_ahead(&graph->burst_ns[node]);
        fr_fetch_ahead(&graph->enter_ns[node]);
        fr_fetch_ahead(&graph->sources[thread->dependency]);
        fr_fetch_ahead(&run->trace->dependencies.at[thread->dependency]);
        for (; thread->dependency < nodes[node + 1].first_dependency; thread->dependency++) {
            uint32_t source = graph->sources[thread->dependency];
            const fr_dependency *dependency = &run->trace->dependencies.at[thread->dependency];
            int64_t ns = 0;
            if (source != FR_NONE &&
                !(dependency->on_all ? all_started(run, dependency->subject, &ns)
                                     : entry_of(run, source, &ns)))
                return false;
            thread->ready_ns = fr_max(thread->ready_ns, ns);
        }
        thread->ready_ns += fr_max(graph->own_ns[node], 0);
        if (run->trace->thinned && fr_pool_of(run->trace, node + 1)->dropped)
            cross_dropped(run, thread, node);
        else
            thread->ready_ns =
                fr_min(thread->ready_ns + fr_max(graph->burst_ns[node + 1], 0), FR_MAX_TIME_NS);
        graph->enter_ns[++thread->node] = thread->ready_ns;
    }
    return true;
}

int64_t fr_graph_replay(fr_graph *graph)
{
    const fr_trace *trace = graph->trace;
    engine run = {graph,
                  trace,
                  FR_NEW(progress, trace->locations.count),
                  FR_NEW(gathering, trace->collectives.count),
                  {0}};
    memset(graph->enter_ns, 0xff, trace->nodes.count * sizeof *graph->enter_ns);
    for (size_t i = 0; i < trace->locations.count; i++) {
        uint32_t first = trace->locations.at[i].first_node;
        /* A thread that was started waits for that. */
        int64_t begin_ns =
            trace->locations.at[i].starter == FR_NONE ? trace->nodes.at[first].enter : 0;
        run.threads[i] = (progress){first, trace->nodes.at[first].first_dependency, begin_ns, first,
                                    .window_ns = trace->nodes.at[first].enter};
        graph->enter_ns[first] = begin_ns;
    }
    int64_t end_ns = 0, ns;
    for (size_t i = 0; i < trace->locations.count; i++) {
        uint32_t last = trace->locations.at[i].end_node - 1;
        for (entry_of(&run, last, &ns); run.stack.count;) {
            progress *thread = &run.threads[FR_LAST(run.stack)];
            if (advance(&run, thread)) {
                thread->stacked = false;
                run.stack.count--;
            }
        }
        end_ns = fr_max(end_ns, trace->locations.at[i].is_cut_off ? 0 : graph->enter_ns[last]);
    }
    double gained_ns = 0, ranks = 0;
    for (size_t i = 0; i < trace->main_locations.count; i++) {
        gained_ns += run.threads[trace->main_locations.at[i]].gained_ns;
        ranks += run.threads[trace->main_locations.at[i]].has_windows;
    }
    graph->extrapolated_ns =
        ranks > 0 ? (int64_t)fmax(fmin(gained_ns / ranks, (double)end_ns), -(double)FR_MAX_TIME_NS)
                  : 0;
    free(run.threads);
    free(run.collectives);
    free(run.stack.at);
    return graph->lives.count
               ? trace->runtime_ns - fr_phases_gain_ns(trace, &graph->lives, graph->enter_ns)
               : end_ns - graph->extrapolated_ns;
}

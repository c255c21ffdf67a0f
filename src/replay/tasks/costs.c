#include "replay/tasks/costs.h"

typedef FR_VEC(int64_t) samples;

/* A step ends with two waves up and down a tree of the ranks, which has four branches. */
enum { TRIPS_PER_LEVEL = 4, FAN_OUT = 4 };

static int by_value(const void *a, const void *b)
{
    return FR_ORDER(*(const int64_t *)a, *(const int64_t *)b);
}

/* Releases them. */
static int64_t median(samples values)
{
    FR_SORT(values, by_value);
    int64_t middle = values.count ? values.at[values.count / 2] : 0;
    free(values.at);
    return middle;
}

static int64_t change_ns(const fr_replay_setting *setting, uint32_t from, uint32_t to,
                         uint64_t bytes)
{
    const fr_cluster *new = setting->wiring.cluster, *old = setting->recorded_cluster;
    if (!new || !old || from == to)
        return 0;
    return (int64_t)(fr_wire_one_way_ns(&new->wires[fr_cluster_wire(new, from, to)], bytes) -
                     fr_wire_one_way_ns(&old->wires[fr_cluster_wire(old, from, to)], bytes));
}

typedef struct {
    const fr_replay_setting *setting;
    const fr_trace *trace;
    fr_task_costs costs;
    int64_t usual_ns,
        remote_ns; /* medians: of a start without waiting; after one for another rank */
} finder;

static void find_medians(finder *in)
{
    const fr_dataflow *flow = fr_trace_dataflow(in->trace);
    samples usual = {0}, remote = {0};
    FR_EACH (task, flow->tasks) {
        uint32_t cause = fr_last_cause(in->trace, task->start);
        if (cause == task->start)
            FR_PUSH(usual, in->setting->graph->own_ns[task->start]);
        else if (fr_location_of(in->trace, cause)->rank !=
                 fr_location_of(in->trace, task->start)->rank)
            FR_PUSH(remote, in->setting->graph->own_ns[task->start]);
    }
    in->usual_ns = median(usual);
    in->remote_ns = fr_max(median(remote) - in->usual_ns, 0);
}

/* The need that the task waited for shows its delay. Of another, only a bound is known. */
static int64_t delay_of(finder *in, uint32_t number, uint32_t event, uint64_t bytes)
{
    const fr_trace *trace = in->trace;
    uint32_t start = fr_trace_dataflow(trace)->tasks.at[number].start,
             from = fr_location_of(trace, event)->rank, to = fr_location_of(trace, start)->rank;
    int64_t own_ns = fr_max(in->setting->graph->own_ns[start], 0), ns = 0;
    if (event != start && fr_last_cause(trace, start) == event) {
        in->costs.overhead_ns[number] = fr_min(own_ns, in->usual_ns);
        ns = own_ns - in->costs.overhead_ns[number];
    } else if (from != to) {
        ns = fr_min(in->remote_ns, fr_leave_ns(trace, start) - own_ns - fr_enter_ns(trace, event));
    }
    return fr_max(fr_max(ns, 0) + change_ns(in->setting, from, to, bytes), 0);
}

static void add_need(finder *in, uint32_t from, uint32_t to, uint32_t event, uint64_t bytes)
{
    const fr_dataflow *flow = fr_trace_dataflow(in->trace);
    uint32_t first = flow->tasks.at[from].worker, second = flow->tasks.at[to].worker;
    if (first != FR_NONE && second != FR_NONE &&
        flow->workers.at[first].run == flow->workers.at[second].run)
        FR_PUSH(in->costs.needs, (fr_task_need){from, to, event, delay_of(in, to, event, bytes)});
}

static int64_t step_change_ns(const finder *in)
{
    uint32_t last = FR_LAST(fr_trace_source(in->trace)->processes).rank;
    int64_t trips = 0;
    for (uint32_t rank = last; rank; rank = (rank - 1) / FAN_OUT)
        trips += TRIPS_PER_LEVEL;
    return fr_max(trips - 1, 0) * change_ns(in->setting, 0, last, 0);
}

/* The program pauses until enough tasks have ended. Tasks are in order of their starts, and those
 * that still ran are at most one for each other worker. */
static void count_ended(finder *in)
{
    const fr_trace *trace = in->trace;
    const fr_dataflow *flow = fr_trace_dataflow(trace);
    struct {
        uint32_t run, started, others;
    } *ranks = fr_alloc(fr_process_count(trace), sizeof *ranks);
    FR_EACH (each, flow->workers) {
        uint32_t *others = &ranks[fr_location_at(trace, each->location)->process].others;
        *others = each->index > *others ? each->index : *others;
    }
    for (uint32_t t = 0; t < flow->tasks.count; t++) {
        const fr_flow_task *task = &flow->tasks.at[t];
        uint32_t process = fr_location_of(trace, task->start)->process,
                 run = task->worker == FR_NONE ? FR_NONE : flow->workers.at[task->worker].run;
        ranks[process].started = ranks[process].run == run ? ranks[process].started : 0;
        ranks[process].run = run;
        if (fr_is_program_piece(task))
            in->costs.ended_before[t] =
                (uint32_t)fr_max((int64_t)ranks[process].started - ranks[process].others, 0);
        ranks[process].started++;
    }
    free(ranks);
}

fr_task_costs fr_task_costs_find(const fr_replay_setting *setting)
{
    const fr_trace *trace = setting->graph->trace;
    const fr_dataflow *flow = fr_trace_dataflow(trace);
    size_t count = flow->tasks.count;
    finder in = {setting, trace,
                 .costs = {FR_NEW(int64_t, count), FR_NEW(int64_t, count),
                           .ended_before = FR_NEW(uint32_t, count)}};
    find_medians(&in);
    count_ended(&in);
    uint32_t step_end = FR_NONE, latest = FR_NONE;
    int64_t step_ns = step_change_ns(&in);
    for (uint32_t t = 0; t < count; t++) {
        const fr_flow_task *task = &flow->tasks.at[t];
        step_end = t && task[-1].step != task->step ? latest : step_end;
        if (latest == FR_NONE || fr_enter_ns(trace, task->last) > fr_enter_ns(trace, latest))
            latest = task->last;
        in.costs.overhead_ns[t] = fr_max(setting->graph->own_ns[task->start], 0);
        if (step_end != FR_NONE)
            in.costs.step_delay_ns[t] = fr_max(delay_of(&in, t, step_end, 0) + step_ns, 0);
        if (task->parent != FR_NONE)
            add_need(&in, task->parent, t, task->created, 0);
        for (uint32_t e = task->first_edge; e < task->first_edge + task->edge_count; e++)
            add_need(&in, flow->edges.at[e].from, t, flow->tasks.at[flow->edges.at[e].from].last,
                     flow->edges.at[e].bytes);
    }
    in.costs.by_source = FR_GROUP_BY(in.costs.needs, from, count);
    return in.costs;
}

void fr_task_costs_free(fr_task_costs *costs)
{
    FR_FREE(costs->overhead_ns, costs->step_delay_ns, costs->ended_before, costs->needs.at);
    fr_groups_free(&costs->by_source);
}

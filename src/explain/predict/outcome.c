#include "explain/predict/outcome.h"

#include <math.h>

/* The second row is for windows, which also stand for the dropped stretches. */
typedef struct {
    const fr_graph *graph;
    const fr_course *course;
    double ns[2][FR_SPENT_KINDS], dropped_ns;
} account;

static bool is_outside(const fr_trace *trace, const fr_pool *pool, uint32_t event)
{
    const fr_location *location = fr_location_at(trace, pool->location);
    return event <= location->init_event || event > location->finalize_event;
}

static void add_burst(account *sums, uint32_t event)
{
    const fr_trace *trace = sums->graph->trace;
    const fr_pool *pool = fr_pool_of(trace, event);
    int64_t ns = sums->graph->enter_ns[event] - sums->course->leave_ns[event - 1],
            work_ns = fr_clamp(sums->graph->burst_ns[event], 0, ns);
    if (pool->dropped) {
        sums->dropped_ns += (double)ns;
    } else if (!is_outside(trace, pool, event)) {
        sums->ns[pool->coverage == FR_WINDOW][FR_SPENT_COMPUTING] += (double)work_ns;
        sums->ns[pool->coverage == FR_WINDOW][FR_SPENT_NOISE] += (double)(ns - work_ns);
    }
}

/* Returns the call's time beyond waiting and noise. */
static double add_call(account *sums, uint32_t event, bool with_waiting)
{
    const fr_trace *trace = sums->graph->trace;
    const fr_pool *pool = fr_pool_of(trace, event);
    if (is_outside(trace, pool, event) || pool->class == FR_CLASS_FINALIZE)
        return 0;
    int64_t ready_ns = sums->graph->enter_ns[sums->course->causes[event]],
            noise_ns = sums->course->interrupted_ns[event];
    double *ns = sums->ns[pool->coverage == FR_WINDOW],
           own_ns = (double)(sums->course->leave_ns[event] - ready_ns - noise_ns);
    ns[FR_SPENT_WAITING] += with_waiting ? (double)(ready_ns - sums->graph->enter_ns[event]) : 0;
    ns[FR_SPENT_NOISE] += (double)noise_ns;
    ns[fr_is_file_class(pool->class)  ? FR_SPENT_FILES
       : fr_is_mpi_class(pool->class) ? FR_SPENT_COMMUNICATING
                                      : FR_SPENT_OTHER_CALLS] += own_ns;
    return own_ns;
}

/* Returns the weight that the windows got. */
static double close_account(const account *sums, double threads, double *result)
{
    double window_ns = 0, rest_ns = (double)sums->course->runtime_ns;
    for (size_t kind = 0; kind < FR_SPENT_KINDS; kind++)
        window_ns += sums->ns[1][kind];
    double stood_for_ns = sums->dropped_ns + threads * (double)sums->course->extrapolated_ns,
           weight = window_ns > 0 ? fmax(1 + stood_for_ns / window_ns, 0) : 1;
    for (size_t kind = 0; kind < FR_SPENT_OUTSIDE; kind++) {
        result[kind] = (sums->ns[0][kind] + weight * sums->ns[1][kind]) / threads;
        rest_ns -= result[kind];
    }
    /* Tasks that were scheduled afresh count for the thread that had them, which may now be too
     * many. */
    result[FR_SPENT_COMPUTING] += fmin(result[FR_SPENT_WAITING], 0);
    result[FR_SPENT_WAITING] = fmax(result[FR_SPENT_WAITING], 0);
    result[FR_SPENT_OUTSIDE] = fmax(rest_ns, 0);
    return weight;
}

static uint32_t last_to_end(const fr_graph *graph)
{
    const fr_trace *trace = graph->trace;
    uint32_t event = fr_main_location(trace, 0)->end_event - 1;
    FR_EACH (at, fr_locations(trace))
        if (!at->is_cut_off && graph->enter_ns[at->end_event - 1] > graph->enter_ns[event])
            event = at->end_event - 1;
    return event;
}

static void follow_path(const fr_graph *graph, const fr_course *course, fr_outcome *outcome)
{
    const fr_trace *trace = graph->trace;
    size_t sites = fr_trace_source(trace)->sites.count;
    account sums = {graph, course, {{0}}, 0};
    double *window_ns = FR_NEW(double, sites), *rank_ns = FR_NEW(double, fr_location_count(trace));
    /* Calls that end at the very instant of each other's start could lead round in a circle. */
    uint32_t event = last_to_end(graph);
    for (size_t steps = 0;
         fr_pool_of(trace, event)->site != FR_SITE_START && steps < fr_event_count(trace);
         steps++) {
        const fr_pool *pool = fr_pool_of(trace, event - 1);
        uint32_t cause = course->causes[event - 1];
        add_burst(&sums, event);
        (pool->coverage == FR_WINDOW ? window_ns : outcome->site_path_ns)[pool->site] +=
            add_call(&sums, event - 1, false);
        if (!is_outside(trace, pool, event))
            rank_ns[fr_location_at(trace, pool->location)->process] +=
                (double)(graph->enter_ns[event] - graph->enter_ns[cause]);
        event = cause;
    }
    double weight = close_account(&sums, 1, outcome->path_ns), whole_ns = 0;
    for (size_t site = 0; site < sites; site++)
        outcome->site_path_ns[site] += weight * window_ns[site];
    size_t longest = 0;
    for (size_t process = 0; process < fr_process_count(trace); process++) {
        longest = rank_ns[process] > rank_ns[longest] ? process : longest;
        whole_ns += rank_ns[process];
    }
    outcome->path_rank = fr_main_location(trace, longest)->rank;
    outcome->path_rank_share = whole_ns > 0 ? rank_ns[longest] / whole_ns : 0;
    free(window_ns);
    free(rank_ns);
}

fr_outcome fr_outcome_of(const fr_graph *graph, const fr_course *course)
{
    const fr_trace *trace = graph->trace;
    fr_outcome outcome = {course->runtime_ns,
                          .site_path_ns = FR_NEW(double, fr_trace_source(trace)->sites.count),
                          .released = course->released};
    account sums = {graph, course, {{0}}, 0};
    for (size_t process = 0; process < fr_process_count(trace); process++) {
        const fr_location *location = fr_main_location(trace, process);
        for (uint32_t event = location->first_event + 1; event < location->end_event; event++) {
            add_call(&sums, event - 1, true);
            add_burst(&sums, event);
        }
    }
    close_account(&sums, (double)fr_process_count(trace), outcome.split_ns);
    follow_path(graph, course, &outcome);
    return outcome;
}

void fr_outcome_free(fr_outcome *outcome)
{
    free(outcome->site_path_ns);
}

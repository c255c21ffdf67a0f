#include "explain/predict/outcome.h"

#include <math.h>

/* For each thread, how much time each moment of its windows stands for. This is the scale by which
 * the replay extrapolates, so the split changes as much as the runtime does. */
static double *find_scales(const fr_trace *trace)
{
    size_t count = fr_location_count(trace);
    double *scales = FR_NEW(double, 2 * count), *window_ns = scales + count;
    FR_EACH (pool, fr_pools(trace)) {
        if (pool->coverage != FR_WINDOW)
            continue;
        scales[pool->location] += pool->burst_ns + pool->call_ns;
        window_ns[pool->location] += pool->call_ns + (pool->dropped ? 0 : pool->burst_ns);
    }
    for (size_t i = 0; i < count; i++)
        scales[i] = window_ns[i] > 0 ? scales[i] / window_ns[i] : 1;
    return scales;
}

static fr_split split_replay(const fr_graph *graph, const fr_course *course)
{
    const fr_trace *trace = graph->trace;
    FR_AUTO fr_pool_time *pools = FR_NEW(fr_pool_time, fr_pool_count(trace));
    FR_EACH (location, fr_locations(trace)) {
        for (uint32_t event = location->first_event + 1; event < location->end_event; event++) {
            fr_pool_time *time = &pools[fr_pool_id(trace, event)];
            int64_t enter_ns = graph->enter_ns[event], noise_ns = course->interrupted_ns[event],
                    burst_ns = fr_pool_of(trace, event)->dropped
                                   ? 0
                                   : enter_ns - course->leave_ns[event - 1],
                    work_ns = fr_clamp(graph->burst_ns[event], 0, burst_ns);
            time->burst_ns += (double)work_ns;
            time->call_ns += (double)(course->leave_ns[event] - enter_ns - noise_ns);
            time->waiting_ns += (double)(graph->enter_ns[course->causes[event]] - enter_ns);
            time->noise_ns += (double)(burst_ns - work_ns + noise_ns);
        }
    }
    /* What a change takes from a call comes first out of its wait for a core. */
    FR_EACH (wait, fr_core_waits(trace))
        if (fr_core_wait_is_waiting(fr_pool_of(trace, wait->event)))
            pools[fr_pool_id(trace, wait->event)].waiting_ns += (double)fr_clamp(
                wait->ns + graph->own_ns[wait->event] - fr_own_ns(trace, wait->event), 0, wait->ns);
    fr_split split = {0};
    FR_AUTO double *scales = find_scales(trace);
    for (size_t i = 0; i < fr_pool_count(trace); i++) {
        const fr_pool *pool = fr_pool_at(trace, i);
        /* What has no weight, such as the waiting of a dormant thread, is in no account. */
        double weight = pool->weight == 0             ? 0
                        : pool->coverage == FR_WINDOW ? scales[pool->location]
                                                      : 1,
               waiting_ns = fr_waiting_in(pool, pools[i].call_ns, pools[i].waiting_ns);
        fr_split_add(&split, trace, pool,
                     (fr_pool_time){weight * pools[i].burst_ns, weight * pools[i].call_ns,
                                    weight * waiting_ns, .noise_ns = weight * pools[i].noise_ns});
    }
    return split;
}

/* Divides by `threads`, and gives start-up what then remains of the runtime. */
static void fit_runtime(fr_split *split, double threads, double runtime_ns)
{
    for (size_t i = 0; i < FR_ACTIVITIES; i++)
        split->ns[i] /= threads;
    split->noise_ns /= threads;
    split->ns[FR_STARTING] += fmax(runtime_ns - fr_split_total(split), 0);
}

static void split_path(const fr_graph *graph, const fr_course *course, fr_outcome *outcome)
{
    const fr_trace *trace = graph->trace;
    FR_SCOPED(fr_path) path = fr_path_of_replay(graph, course);
    for (size_t i = 0; i < fr_pool_count(trace); i++) {
        const fr_pool *pool = fr_pool_at(trace, i);
        fr_pool_time time = path.pools[i];
        if (fr_call_activity(trace, pool) != FR_STARTING)
            outcome->site_path_ns[pool->site] += time.call_ns;
        if (fr_location_at(trace, pool->location)->is_device) {
            outcome->other_calls_ns += time.burst_ns + time.call_ns;
            continue;
        }
        if (fr_is_thread_class(pool->class)) {
            outcome->other_calls_ns += time.call_ns;
            time.call_ns = 0;
        }
        fr_split_add(&outcome->path, trace, pool, time);
    }
    fit_runtime(&outcome->path, 1, (double)course->runtime_ns - outcome->other_calls_ns);
    outcome->path_rank = fr_main_location(trace, path.main_process)->rank;
    outcome->path_rank_share = path.main_share;
}

fr_outcome fr_outcome_of(const fr_graph *graph, const fr_course *course, const fr_split *offset)
{
    const fr_trace *trace = graph->trace;
    fr_outcome outcome = {course->runtime_ns, split_replay(graph, course),
                          .site_path_ns = FR_NEW(double, fr_trace_source(trace)->sites.count),
                          .released = course->released};
    for (size_t i = 0; i < FR_THREAD_ACTIVITIES; i++)
        outcome.split.ns[i] = fmax(outcome.split.ns[i] + offset->ns[i], 0);
    outcome.split.noise_ns = fmax(outcome.split.noise_ns + offset->noise_ns, 0);
    fit_runtime(&outcome.split, fr_mean_threads(trace, &outcome.split, course->runtime_ns),
                (double)course->runtime_ns);
    split_path(graph, course, &outcome);
    return outcome;
}

fr_split fr_outcome_offset(const fr_graph *graph, const fr_course *unchanged)
{
    FR_SCOPED(fr_account) recorded = fr_account_make(graph->trace);
    fr_split offset = recorded.total, replayed = split_replay(graph, unchanged);
    for (size_t i = 0; i < FR_THREAD_ACTIVITIES; i++)
        offset.ns[i] -= replayed.ns[i];
    offset.noise_ns = -replayed.noise_ns;
    return offset;
}

void fr_outcome_free(fr_outcome *outcome)
{
    free(outcome->site_path_ns);
}

/* The path is walked back from the last event to end. */
#include "explain/time/path.h"

/* The times of a replay, or without a graph those of the recording. */
typedef struct {
    const fr_trace *trace;
    const fr_graph *graph;
    const fr_course *course;
} timing;

static int64_t enter_ns(timing times, uint32_t event)
{
    return times.graph ? times.graph->enter_ns[event] : fr_enter_ns(times.trace, event);
}

static int64_t leave_ns(timing times, uint32_t event)
{
    return times.graph ? times.course->leave_ns[event] : fr_leave_ns(times.trace, event);
}

static uint32_t last_to_end(timing times)
{
    uint32_t event = fr_main_location(times.trace, 0)->end_event - 1;
    FR_EACH (location, fr_locations(times.trace))
        if (!location->is_cut_off &&
            leave_ns(times, location->end_event - 1) > leave_ns(times, event))
            event = location->end_event - 1;
    return event;
}

/* The event at which the path continues before a call: on the thread that it waited for, if any. */
static uint32_t step_back(timing times, uint32_t call, uint64_t hops)
{
    const fr_trace *trace = times.trace;
    /* Calls that end at the very instant of each other's start could lead round in a circle. */
    if (hops >= fr_event_count(trace))
        return call;
    uint32_t event = times.graph ? times.course->causes[call] : fr_last_cause(trace, call);
    /* A rank that is launched late has no past to follow. */
    bool is_late =
        fr_pool_of(trace, call)->class == FR_CLASS_INIT &&
        enter_ns(times, fr_location_of(trace, event)->first_event) > enter_ns(times, call);
    return is_late ? call : event;
}

/* The path's time in dropped stretches, and the `more_ns` that a replay adds to them, is divided as
 * its time in the windows is. */
static void fill_in_dropped(const fr_trace *trace, fr_pool_time *pools, double more_ns)
{
    double dropped_ns = more_ns, seen_ns = 0;
    for (size_t i = 0; i < fr_pool_count(trace); i++) {
        if (fr_pool_at(trace, i)->dropped) {
            dropped_ns += pools[i].burst_ns + pools[i].noise_ns;
            pools[i].burst_ns = pools[i].noise_ns = 0;
        }
        if (fr_pool_at(trace, i)->coverage == FR_WINDOW)
            seen_ns += pools[i].burst_ns + pools[i].call_ns + pools[i].noise_ns;
    }
    for (size_t i = 0; i < fr_pool_count(trace) && seen_ns > 0; i++) {
        double scale = fr_pool_at(trace, i)->coverage == FR_WINDOW ? 1 + dropped_ns / seen_ns : 1;
        pools[i].burst_ns *= scale;
        pools[i].call_ns *= scale;
        pools[i].noise_ns *= scale;
    }
}

static void sum_processes(const fr_trace *trace, fr_path *path)
{
    double *work_ns = FR_NEW(double, fr_process_count(trace)), all_ns = 0;
    for (size_t i = 0; i < fr_pool_count(trace); i++) {
        const fr_pool *pool = fr_pool_at(trace, i);
        uint32_t process = fr_location_at(trace, pool->location)->process;
        fr_pool_time time = path->pools[i];
        path->process_ns[process] += time.burst_ns + time.call_ns + time.noise_ns;
        work_ns[process] += (fr_burst_activity(trace, pool) == FR_STARTING ? 0 : time.burst_ns) +
                            (fr_call_activity(trace, pool) == FR_STARTING ? 0 : time.call_ns);
    }
    for (uint32_t i = 0; i < fr_process_count(trace); i++) {
        path->main_process = work_ns[i] > work_ns[path->main_process] ? i : path->main_process;
        all_ns += work_ns[i];
    }
    path->main_share = all_ns > 0 ? work_ns[path->main_process] / all_ns : 0;
    free(work_ns);
}

static fr_path follow(timing times, int64_t runtime_ns, int64_t extrapolated_ns)
{
    const fr_trace *trace = times.trace;
    fr_path path = {.pools = FR_NEW(fr_pool_time, fr_pool_count(trace)),
                    .process_ns = FR_NEW(double, fr_process_count(trace))};
    if (!fr_trace_has(trace).event_times)
        return path;
    uint32_t event = last_to_end(times);
    while (fr_pool_of(trace, event)->site != FR_SITE_START) {
        uint32_t call = event - 1;
        fr_pool_time *after = &path.pools[fr_pool_id(trace, event)],
                     *within = &path.pools[fr_pool_id(trace, call)];
        int64_t burst_ns = enter_ns(times, event) - leave_ns(times, call),
                work_ns =
                    times.graph ? fr_clamp(times.graph->burst_ns[event], 0, burst_ns) : burst_ns,
                noise_ns = times.graph ? times.course->interrupted_ns[call] : 0;
        event = step_back(times, call, path.hops);
        after->burst_ns += (double)work_ns;
        after->noise_ns += (double)(burst_ns - work_ns);
        within->call_ns += (double)(leave_ns(times, call) - enter_ns(times, event) - noise_ns);
        within->noise_ns += (double)noise_ns;
        path.hops += event != call;
    }
    if (fr_has_totals(trace))
        fill_in_dropped(trace, path.pools, (double)extrapolated_ns);
    path.length_ns = runtime_ns - enter_ns(times, event);
    sum_processes(trace, &path);
    return path;
}

fr_path fr_path_find(const fr_trace *trace)
{
    return follow((timing){.trace = trace}, fr_runtime_ns(trace), 0);
}

fr_path fr_path_of_replay(const fr_graph *graph, const fr_course *course)
{
    return follow((timing){graph->trace, graph, course}, course->runtime_ns,
                  course->extrapolated_ns);
}

fr_legs fr_path_legs(const fr_trace *trace)
{
    fr_legs legs = {0};
    uint32_t event = last_to_end((timing){.trace = trace});
    int64_t end_ns = fr_leave_ns(trace, event);
    while (fr_pool_of(trace, event)->site != FR_SITE_START) {
        uint32_t call = event - 1;
        event = step_back((timing){.trace = trace}, call, legs.count);
        if (event == call)
            continue;
        int64_t begin_ns = fr_min(fr_leave_ns(trace, call), end_ns);
        FR_PUSH(legs, (fr_leg){fr_pool_of(trace, call)->location, begin_ns, end_ns});
        end_ns = fr_min(fr_enter_ns(trace, event), begin_ns);
    }
    FR_PUSH(legs, (fr_leg){fr_pool_of(trace, event)->location,
                           fr_min(fr_enter_ns(trace, event), end_ns), end_ns});
    for (size_t i = 0; i < legs.count / 2; i++) {
        fr_leg later = legs.at[i];
        legs.at[i] = legs.at[legs.count - 1 - i];
        legs.at[legs.count - 1 - i] = later;
    }
    return legs;
}

void fr_path_free(fr_path *path)
{
    FR_FREE(path->pools, path->process_ns);
}

#include "explain/time/path.h"

/* The path's time in dropped stretches is divided as that in the windows is. */
static void fill_in_dropped(const fr_trace *trace, fr_path *path)
{
    double dropped_ns = 0, seen_ns = 0;
    for (size_t i = 0; i < fr_pool_count(trace); i++) {
        if (fr_pool_at(trace, i)->dropped) {
            dropped_ns += path->burst_ns[i];
            path->burst_ns[i] = 0;
        }
        seen_ns +=
            fr_pool_at(trace, i)->coverage == FR_WINDOW ? path->burst_ns[i] + path->call_ns[i] : 0;
    }
    for (size_t i = 0; i < fr_pool_count(trace) && seen_ns > 0; i++) {
        double scale = fr_pool_at(trace, i)->coverage == FR_WINDOW ? 1 + dropped_ns / seen_ns : 1;
        path->burst_ns[i] *= scale;
        path->call_ns[i] *= scale;
    }
}

static uint32_t last_to_end(const fr_trace *trace)
{
    uint32_t event = fr_main_location(trace, 0)->end_event - 1;
    for (size_t i = 0; i < fr_location_count(trace); i++)
        if (!fr_location_at(trace, i)->is_cut_off &&
            fr_leave_ns(trace, fr_location_at(trace, i)->end_event - 1) > fr_leave_ns(trace, event))
            event = fr_location_at(trace, i)->end_event - 1;
    return event;
}

/* The event at which the path continues before a call: on the thread that it waited for, if any. */
static uint32_t step_back(const fr_trace *trace, uint32_t call, uint64_t hops)
{
    /* Calls that end at the very instant of each other's start could lead round in a circle. */
    uint32_t event = hops < fr_event_count(trace) ? fr_last_cause(trace, call) : call;
    /* A rank that is launched late has no past to follow. */
    bool is_late =
        fr_pool_of(trace, call)->class == FR_CLASS_INIT &&
        fr_enter_ns(trace, fr_location_of(trace, event)->first_event) > fr_enter_ns(trace, call);
    return is_late ? call : event;
}

/* Walks back from the last event to end. */
fr_path fr_path_find(const fr_trace *trace)
{
    fr_path path = {FR_NEW(double, fr_pool_count(trace)), FR_NEW(double, fr_pool_count(trace)), 0,
                    0};
    if (!fr_trace_has(trace).event_times)
        return path;
    uint32_t event = last_to_end(trace);
    while (fr_pool_of(trace, event)->site != FR_SITE_START) {
        path.burst_ns[fr_pool_id(trace, event)] += (double)fr_burst_ns(trace, event);
        uint32_t call = event - 1;
        event = step_back(trace, call, path.hops);
        path.call_ns[fr_pool_id(trace, call)] +=
            (double)(fr_leave_ns(trace, call) - fr_enter_ns(trace, event));
        path.hops += event != call;
    }
    if (fr_trace_source(trace)->has_totals)
        fill_in_dropped(trace, &path);
    path.length_ns = fr_runtime_ns(trace) - fr_enter_ns(trace, event);
    return path;
}

fr_legs fr_path_legs(const fr_trace *trace)
{
    fr_legs legs = {0};
    uint32_t event = last_to_end(trace);
    int64_t end_ns = fr_leave_ns(trace, event);
    while (fr_pool_of(trace, event)->site != FR_SITE_START) {
        uint32_t call = event - 1;
        event = step_back(trace, call, legs.count);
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
    free(path->burst_ns);
    free(path->call_ns);
}

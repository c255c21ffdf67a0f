#include "explain/time/lanes.h"

#include <string.h>

/* A screen of lanes around a finding stays unmerged. */
enum { KEPT_NEIGHBOURS = 16 };

static void choose_shown(fr_lanes *lanes)
{
    const fr_trace *trace = lanes->trace;
    FR_AUTO bool *has_lane = FR_NEW(bool, fr_process_count(trace));
    for (size_t i = 0; i < fr_location_count(trace); i++) {
        lanes->is_shown[i] = !fr_location_at(trace, i)->is_dormant;
        has_lane[fr_location_at(trace, i)->process] |= lanes->is_shown[i];
    }
    for (size_t i = 0; i < fr_process_count(trace); i++)
        lanes->is_shown[fr_main_location_id(trace, i)] |= !has_lane[i];
}

static bool continues(const fr_trace *trace, const fr_location *before, const fr_location *after)
{
    return before->process == after->process && before->thread == after->thread &&
           before->is_device == after->is_device &&
           fr_leave_ns(trace, before->end_event - 1) <= fr_enter_ns(trace, after->first_event);
}

static void list_plain_lanes(fr_lanes *lanes)
{
    const fr_trace *trace = lanes->trace;
    for (uint32_t i = 0; i < fr_location_count(trace); i++) {
        if (!lanes->is_shown[i])
            lanes->hidden_count++;
        else if (lanes->list.count &&
                 continues(trace, fr_location_at(trace, FR_LAST(lanes->list).end_location - 1),
                           fr_location_at(trace, i)))
            FR_LAST(lanes->list).end_location = i + 1;
        else
            FR_PUSH(lanes->list, (fr_lane){i, i + 1, .width = 1});
    }
}

static void index_locations(fr_lanes *lanes)
{
    const fr_trace *trace = lanes->trace;
    FR_AUTO uint32_t *of_process = FR_NEW(uint32_t, fr_process_count(trace));
    for (uint32_t lane = (uint32_t)lanes->list.count; lane--;) {
        for (uint32_t i = lanes->list.at[lane].first_location;
             i < lanes->list.at[lane].end_location; i++) {
            lanes->of_location[i] = lane;
            if (lanes->is_shown[i])
                of_process[fr_location_at(trace, i)->process] = lane;
        }
    }
    for (size_t i = 0; i < fr_location_count(trace); i++)
        if (!lanes->is_shown[i])
            lanes->of_location[i] = of_process[fr_location_at(trace, i)->process];
}

static void merge_lanes(fr_lanes *lanes, size_t most, const fr_ids *kept)
{
    size_t count = lanes->list.count, width = 1 + (count - 1) / most, merged = 0;
    bool *stays = FR_NEW(bool, count), is_open = false;
    for (size_t i = 0; i < kept->count; i++) {
        int64_t lane = lanes->of_location[kept->at[i]];
        for (int64_t near = fr_max(lane - KEPT_NEIGHBOURS, 0);
             near <= lane + KEPT_NEIGHBOURS && near < (int64_t)count; near++)
            stays[near] = true;
    }
    for (size_t i = 0; i < count; i++) {
        if (is_open && !stays[i] && i % width) {
            lanes->list.at[merged - 1].end_location = lanes->list.at[i].end_location;
            lanes->list.at[merged - 1].width++;
            lanes->has_merged = true;
        } else {
            lanes->list.at[merged++] = lanes->list.at[i];
            is_open = !stays[i];
        }
    }
    lanes->list.count = merged;
    free(stays);
}

static void sum_pools(fr_lanes *lanes, const fr_account *account)
{
    const fr_trace *trace = lanes->trace;
    for (size_t i = 0; i < fr_pool_count(trace); i++) {
        const fr_pool *pool = fr_pool_at(trace, i);
        if (lanes->is_shown[pool->location])
            fr_split_add(&lanes->list.at[lanes->of_location[pool->location]].split, trace, pool,
                         account->pools[i]);
    }
}

fr_lanes fr_lanes_make(const fr_account *account, size_t most, const fr_ids *kept)
{
    const fr_trace *trace = account->trace;
    fr_lanes lanes = {.trace = trace,
                      .of_location = FR_NEW(uint32_t, fr_location_count(trace)),
                      .is_shown = FR_NEW(bool, fr_location_count(trace))};
    choose_shown(&lanes);
    list_plain_lanes(&lanes);
    index_locations(&lanes);
    if (most && lanes.list.count > most) {
        merge_lanes(&lanes, most, kept);
        index_locations(&lanes);
    }
    sum_pools(&lanes, account);
    return lanes;
}

void fr_lanes_free(fr_lanes *lanes)
{
    FR_FREE(lanes->list.at, lanes->of_location, lanes->is_shown);
}

static void walk_location(const fr_trace *trace, const fr_location *location, fr_window window,
                          fr_segment_sink *sink, void *context)
{
    for (uint32_t event = fr_find_event(trace, location, window.begin_ns);
         event < location->end_event; event++) {
        fr_trace_event call = fr_event_at(trace, event);
        const fr_pool *pool = fr_pool_at(trace, call.pool);
        fr_wait_kind kind;
        const int64_t edges[] = {call.enter - fr_burst_ns(trace, event), call.enter,
                                 fr_end_of_waiting(trace, location, event, &kind), call.leave};
        const fr_activity activities[] = {fr_burst_activity(trace, pool), FR_WAITING,
                                          fr_call_activity(trace, pool)};
        if (edges[0] >= window.end_ns)
            return;
        for (size_t i = 0; i < FR_COUNT(activities); i++) {
            fr_segment segment = {fr_max(edges[i], window.begin_ns),
                                  fr_min(edges[i + 1], window.end_ns),
                                  call.pool,
                                  activities[i],
                                  i == 1 ? kind : 0,
                                  i == 0};
            if (segment.end_ns > segment.begin_ns && segment.activity != FR_DEVICE_IDLE)
                sink(context, &segment);
        }
    }
}

void fr_lane_walk(const fr_lanes *lanes, size_t lane, fr_window window, fr_segment_sink *sink,
                  void *context)
{
    for (uint32_t i = lanes->list.at[lane].first_location; i < lanes->list.at[lane].end_location;
         i++)
        if (lanes->is_shown[i])
            walk_location(lanes->trace, fr_location_at(lanes->trace, i), window, sink, context);
}

size_t fr_lane_events(const fr_lanes *lanes, size_t lane, fr_window window)
{
    size_t count = 1;
    for (uint32_t i = lanes->list.at[lane].first_location; i < lanes->list.at[lane].end_location;
         i++) {
        const fr_location *location = fr_location_at(lanes->trace, i);
        if (lanes->is_shown[i])
            count += fr_find_event(lanes->trace, location, window.end_ns) -
                     fr_find_event(lanes->trace, location, window.begin_ns);
    }
    return count;
}

typedef struct {
    int64_t bin_ns;
    int64_t (*bins)[FR_ACTIVITIES];
} binning;

static void add_to_bins(void *context, const fr_segment *segment)
{
    const binning *in = context;
    for (int64_t bin = segment->begin_ns / in->bin_ns; bin * in->bin_ns < segment->end_ns; bin++)
        in->bins[bin][segment->activity] += fr_min(segment->end_ns, (bin + 1) * in->bin_ns) -
                                            fr_max(segment->begin_ns, bin * in->bin_ns);
}

void fr_lane_bins(const fr_lanes *lanes, size_t lane, int64_t bin_ns, size_t count,
                  int64_t (*bins)[FR_ACTIVITIES])
{
    memset(bins, 0, count * sizeof *bins);
    fr_lane_walk(lanes, lane,
                 (fr_window){0, fr_min(bin_ns * (int64_t)count, fr_runtime_ns(lanes->trace))},
                 add_to_bins, &(binning){bin_ns, bins});
}

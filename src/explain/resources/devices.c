#include "explain/resources/devices.h"

#include "base/containers/hash.h"

FR_ORDERING(by_time, fr_device_row, FR_DOWN(ns))

static fr_device_row *row_for(const fr_trace *trace, fr_device_profile *profile, fr_map *ids,
                              const fr_work *work)
{
    const fr_pool *pool = fr_pool_of(trace, work->event);
    fr_device_row row = {.name = fr_trace_site(trace, pool->site)->callee,
                         .site = work->submitted == FR_NONE
                                     ? FR_SITE_UNKNOWN
                                     : fr_pool_of(trace, work->submitted)->site,
                         .is_copy = pool->class == FR_CLASS_COPY};
    uint64_t key = fr_hash_pair(row.name, fr_trace_site(trace, row.site)->frames[0]);
    if (!fr_map_get(ids, key)) {
        FR_PUSH(profile->rows, row);
        fr_map_set(ids, key, (uint32_t)profile->rows.count);
    }
    return &profile->rows.at[fr_map_get(ids, key) - 1];
}

fr_device_profile fr_device_profile_make(const fr_trace *trace)
{
    fr_device_profile profile = {0};
    FR_AUTO fr_map ids = {0};
    for (size_t i = 0; i < fr_location_count(trace); i++)
        profile.streams += fr_location_at(trace, i)->is_device;
    uint32_t process = FR_NONE;
    int64_t busy_until_ns = 0;
    FR_EACH (work, fr_device_work(trace)) {
        fr_trace_event event = fr_event_at(trace, work->event);
        if (fr_location_of(trace, work->event)->process != process) {
            process = fr_location_of(trace, work->event)->process;
            profile.processes++;
            busy_until_ns = 0;
        }
        fr_device_row *row = row_for(trace, &profile, &ids, work);
        row->count++;
        row->bytes += work->bytes;
        row->ns += (double)(event.leave - event.enter);
        row->delay_ns += work->submitted == FR_NONE
                             ? 0
                             : (double)(event.enter - fr_enter_ns(trace, work->submitted));
        *(row->is_copy ? &profile.copy_ns : &profile.kernel_ns) +=
            (double)(event.leave - event.enter);
        profile.busy_ns += (double)fr_max(event.leave - fr_max(event.enter, busy_until_ns), 0);
        busy_until_ns = fr_max(busy_until_ns, event.leave);
    }
    FR_SORT(profile.rows, by_time);
    return profile;
}

#include "explain/resources/traffic.h"

#include "base/containers/map.h"

FR_ORDERING(by_ranks, fr_traffic_pair, FR_UP(from), FR_UP(to))

static void add(const fr_trace *trace, fr_traffic *traffic, fr_map *ids, fr_traffic_pair some)
{
    uint64_t mean_bytes = some.bytes / some.count, key = (uint64_t)some.from << 32 | some.to;
    fr_traffic_pair *size = &traffic->sizes[mean_bytes ? 64 - __builtin_clzll(mean_bytes) : 0];
    traffic->count += some.count;
    traffic->bytes += some.bytes;
    size->count += some.count;
    size->bytes += some.bytes;
    if (some.to >= fr_trace_source(trace)->rank_count) {
        traffic->outside += some.count;
        return;
    }
    uint32_t id = fr_map_get(ids, key);
    if (!id) {
        FR_PUSH(traffic->pairs, some);
        fr_map_set(ids, key, (uint32_t)traffic->pairs.count);
        return;
    }
    traffic->pairs.at[id - 1].count += some.count;
    traffic->pairs.at[id - 1].bytes += some.bytes;
}

fr_traffic fr_traffic_count(const fr_trace *trace)
{
    fr_traffic traffic = {0};
    FR_AUTO fr_map ids = {0};
    for (size_t m = 0; m < fr_message_count(trace); m++) {
        fr_message message = fr_message_at(trace, m);
        if (!(message.flags & FR_SIGNAL) &&
            (!fr_has_totals(trace) || fr_pool_of(trace, message.send)->coverage == FR_WHOLE))
            add(trace, &traffic, &ids,
                (fr_traffic_pair){message.from, message.to, 1, message.bytes});
    }
    for (size_t i = 0; i < fr_message_total_count(trace); i++)
        add(trace, &traffic, &ids, *fr_message_total_at(trace, i));
    FR_SORT(traffic.pairs, by_ranks);
    return traffic;
}

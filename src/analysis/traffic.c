#include "analysis/traffic.h"

#include "base/map.h"

static int by_ranks(const void *a, const void *b)
{
    const fr_traffic_pair *x = a, *y = b;
    return x->from != y->from ? FR_ORDER(x->from, y->from) : FR_ORDER(x->to, y->to);
}

static void add(fr_traffic_pair *sum, const fr_message *message)
{
    sum->count++;
    sum->bytes += message->bytes;
}

fr_traffic fr_traffic_count(const fr_trace *trace)
{
    fr_traffic traffic = {0};
    fr_map ids = {0};
    for (size_t i = 0; i < trace->messages.count; i++) {
        const fr_message *message = &trace->messages.at[i];
        if (message->flags & FR_SIGNAL)
            continue;
        traffic.count++;
        traffic.bytes += message->bytes;
        add(&traffic.sizes[message->bytes ? 64 - __builtin_clzll(message->bytes) : 0], message);
        if (message->to >= trace->source->rank_count) {
            traffic.outside++;
            continue;
        }
        uint64_t key = (uint64_t)message->from << 32 | message->to;
        if (!fr_map_get(&ids, key)) {
            FR_PUSH(traffic.pairs, (fr_traffic_pair){message->from, message->to, 0, 0});
            fr_map_set(&ids, key, (uint32_t)traffic.pairs.count);
        }
        add(&traffic.pairs.at[fr_map_get(&ids, key) - 1], message);
    }
    FR_SORT(traffic.pairs, by_ranks);
    free(ids.entries);
    return traffic;
}

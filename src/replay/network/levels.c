#include "replay/network/levels.h"

#include <math.h>

#include "base/containers/hash.h"

/* How many ranks, nodes and sites take part, and the wire of each level. */
typedef struct {
    uint32_t counts[FR_REACHES + 1], wires[FR_REACHES];
} spread;

typedef struct {
    const fr_cluster *cluster;
    uint32_t *node_marks, *site_marks; /* the collective + 1 that was last seen there */
} survey;

static spread spread_of(const survey *seen, const fr_trace *trace, uint32_t index)
{
    const fr_cluster *cluster = seen->cluster;
    const fr_collective *collective = fr_collective_at(trace, index);
    const fr_part *parts = fr_part_at(trace, collective->first_part);
    spread result = {{collective->part_count, 0, 0, 1},
                     {FR_WITHIN_HOST, FR_BETWEEN_HOSTS, FR_BETWEEN_HOSTS}};
    for (uint32_t i = 0; i < collective->part_count; i++) {
        uint32_t node = cluster->nodes[parts[i].rank], site = cluster->sites[node];
        result.counts[1] += seen->node_marks[node] != index + 1;
        if (seen->site_marks[site] != index + 1 && result.counts[2]++) {
            uint32_t wire = fr_cluster_wire(cluster, parts[0].rank, parts[i].rank);
            if (result.counts[2] == 2 || fr_wire_latency_ns(&cluster->wires[wire]) >
                                             fr_wire_latency_ns(&cluster->wires[result.wires[2]]))
                result.wires[2] = wire;
        }
        seen->node_marks[node] = seen->site_marks[site] = index + 1;
    }
    return result;
}

static double sending_ns(const fr_wire *wire, uint64_t bytes)
{
    fr_message_cost message = fr_wire_cost(wire, bytes, false);
    return (double)fr_max(message.send_ns, message.gap_ns);
}

/* The root of a broadcast or a scatter sends in every round. */
static double spreading_ns(const fr_wire *wire, fr_collective_call call)
{
    double ns = 0;
    for (uint32_t round = 0; round < fr_collective_rounds(call); round++)
        ns += sending_ns(wire, fr_collective_exchange(call, 0, round).bytes);
    return ns;
}

static fr_collective_cost price(const fr_cluster *cluster, fr_collective_call call, spread levels)
{
    bool has_blocks = call.kind == FR_GATHER || call.kind == FR_SCATTER ||
                      call.kind == FR_ALLGATHER || call.kind == FR_REDUCE_SCATTER;
    double whole_ns = 0, plain_ns = 0, giving_ns = 0;
    fr_collective_cost cost = {0};
    for (uint32_t level = 0, below = 1; level < FR_REACHES; level++) {
        const fr_wire *wire = &cluster->wires[levels.wires[level]];
        uint32_t groups = (uint32_t)fr_max(levels.counts[level + 1], 1),
                 members = (levels.counts[level] + groups - 1) / groups;
        fr_collective_call step = {call.kind, members, call.bytes * (has_blocks ? below : 1)};
        if (members < 2)
            continue;
        /* In an all-to-all, each rank has a message for each rank of the other members. */
        uint32_t times = call.kind == FR_ALLTOALL ? below : 1;
        fr_wire plain = *wire;
        plain.collectives.count = 0;
        whole_ns += fr_wire_collective_ns(wire, step) * times;
        plain_ns += fr_wire_collective_ns(&plain, step) * times;
        giving_ns = call.kind == FR_BROADCAST || call.kind == FR_SCATTER
                        ? giving_ns + spreading_ns(wire, step)
                        : sending_ns(wire, call.bytes);
        cost.taking_ns = fr_wire_cost(wire, call.bytes, false).receive_ns;
        below *= members;
    }
    cost.whole_ns = llround(fmin(whole_ns, 1e16));
    cost.excess_ns = cost.whole_ns - llround(fmin(plain_ns, 1e16));
    cost.giving_ns = llround(fmin(giving_ns, 1e16));
    return cost;
}

fr_collective_cost *fr_price_collectives(const fr_plan *plan, const fr_cluster *cluster)
{
    const fr_trace *trace = plan->trace;
    fr_collective_cost *costs = FR_NEW(fr_collective_cost, fr_collective_count(trace));
    survey seen = {cluster, FR_NEW(uint32_t, cluster->node_limit),
                   FR_NEW(uint32_t, cluster->site_count)};
    FR_AUTO fr_map alike = {0};
    for (uint32_t i = 0; i < fr_collective_count(trace); i++) {
        fr_collective_call call = plan->calls[i];
        if (!call.ranks)
            continue;
        spread levels = spread_of(&seen, trace, i);
        uint64_t key = fr_hash_word(fr_hash_word(call.kind, call.bytes), levels.wires[2]);
        for (size_t level = 0; level < FR_REACHES; level++)
            key = fr_hash_word(key, levels.counts[level]);
        uint32_t earlier = fr_map_set(&alike, key, i + 1);
        costs[i] = earlier ? costs[earlier - 1] : price(cluster, call, levels);
    }
    FR_FREE(seen.node_marks, seen.site_marks);
    return costs;
}

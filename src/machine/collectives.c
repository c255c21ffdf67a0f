#include "machine/collectives.h"

#include <string.h>

/* From here on, libraries split a vector among the ranks instead of sending it whole. */
enum { LONG_VECTOR_BYTES = 12288, LEAST_RANKS_TO_SPLIT = 8 };

const char *const fr_collective_names[] = {"barrier",        "broadcast", "reduce",    "allreduce",
                                           "gather",         "scatter",   "allgather", "alltoall",
                                           "reduce_scatter", "scan"};

fr_collective_kind fr_collective_by_function(const char *name)
{
    /* A name that holds another comes before it. */
    static const struct {
        const char *part;
        fr_collective_kind kind;
    } parts[] = {{"reduce_scatter", FR_REDUCE_SCATTER},
                 {"allreduce", FR_ALLREDUCE},
                 {"allgather", FR_ALLGATHER},
                 {"alltoall", FR_ALLTOALL},
                 {"barrier", FR_BARRIER},
                 {"bcast", FR_BROADCAST},
                 {"reduce", FR_REDUCE},
                 {"gather", FR_GATHER},
                 {"scatter", FR_SCATTER},
                 {"scan", FR_SCAN}};
    for (size_t i = 0; i < FR_COUNT(parts); i++)
        if (strcasestr(name, parts[i].part))
            return parts[i].kind;
    return FR_COLLECTIVE_KINDS;
}

static uint32_t depth_of(uint32_t ranks)
{
    return ranks < 2 ? 0 : 32 - (uint32_t)__builtin_clz(ranks - 1);
}

static bool is_split(fr_collective_call call)
{
    return (call.kind == FR_ALLREDUCE || call.kind == FR_BROADCAST) &&
           call.bytes >= LONG_VECTOR_BYTES && call.ranks >= LEAST_RANKS_TO_SPLIT;
}

uint32_t fr_collective_rounds(fr_collective_call call)
{
    return call.kind == FR_ALLTOALL ? 0 : depth_of(call.ranks) * (is_split(call) ? 2 : 1);
}

/* A long vector is scattered, or reduced in blocks, and then gathered by all. */
static fr_collective_call phase_of(fr_collective_call call, uint32_t *round)
{
    if (!is_split(call))
        return call;
    uint32_t depth = depth_of(call.ranks);
    call.kind = *round >= depth             ? FR_ALLGATHER
                : call.kind == FR_BROADCAST ? FR_SCATTER
                                            : FR_REDUCE_SCATTER;
    call.bytes = (call.bytes + call.ranks - 1) / call.ranks;
    *round %= depth;
    return call;
}

static uint32_t distance_of(fr_collective_call call, uint32_t round)
{
    bool shrinks =
        call.kind == FR_BROADCAST || call.kind == FR_SCATTER || call.kind == FR_REDUCE_SCATTER;
    return 1U << (shrinks ? depth_of(call.ranks) - 1 - round : round);
}

/* Of a message that carries the blocks of the members from `first` on. */
static uint64_t bytes_of(fr_collective_call call, uint32_t distance, uint32_t first)
{
    bool has_blocks = call.kind == FR_GATHER || call.kind == FR_SCATTER ||
                      call.kind == FR_ALLGATHER || call.kind == FR_REDUCE_SCATTER;
    return call.kind == FR_BARRIER ? 0
           : has_blocks            ? call.bytes * (uint64_t)fr_min(distance, call.ranks - first)
                                   : call.bytes;
}

uint64_t fr_collective_round_bytes(fr_collective_call call, uint32_t round)
{
    call = phase_of(call, &round);
    return bytes_of(call, distance_of(call, round), distance_of(call, round));
}

fr_exchange fr_collective_exchange(fr_collective_call call, uint32_t member, uint32_t round)
{
    call = phase_of(call, &round);
    uint32_t distance = distance_of(call, round), ranks = call.ranks,
             above = member + distance < ranks ? member + distance : FR_NONE,
             below = member >= distance ? member - distance : FR_NONE,
             child = member % (2 * distance) == 0 ? above : FR_NONE,
             parent = member % (2 * distance) == distance ? below : FR_NONE;
    switch (call.kind) {
    case FR_BROADCAST:
    case FR_SCATTER:
        return (fr_exchange){child, parent, child == FR_NONE ? 0 : bytes_of(call, distance, child)};
    case FR_REDUCE:
    case FR_GATHER:
        return (fr_exchange){parent, child,
                             parent == FR_NONE ? 0 : bytes_of(call, distance, member)};
    case FR_SCAN:
        return (fr_exchange){above, below, above == FR_NONE ? 0 : call.bytes};
    default:
        if (ranks < 2 || !(ranks & (ranks - 1)))
            return (fr_exchange){member ^ distance, member ^ distance,
                                 bytes_of(call, distance, distance)};
        return (fr_exchange){(member + distance) % ranks, (member + ranks - distance) % ranks,
                             bytes_of(call, distance, distance)};
    }
}

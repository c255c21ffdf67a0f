/* Each collective by size, on 2, 4, 8 and more ranks. */
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "machine/collectives.h"
#include "machine/probe/probe.h"

enum { LARGEST_BYTES = 1 << 21, BUFFER_BYTES = 1 << 25 };

/* Sizes up to this are measured however many ranks there are, since a formula needs two points. */
#define SMALL_BYTES 64
/* Subtracting the barrier's time leaves at least this share, in case the barrier was measured too
 * long. */
#define LEAST_OWN_SHARE (1.0 / 3)

typedef struct {
    fr_peers peers;
    fr_collective_kind kind;
    size_t bytes;
    char *out, *in;
} meeting;

/* Without a barrier, the next call would overlap with this one. */
static bool lets_ranks_go(fr_collective_kind kind)
{
    return kind == FR_BROADCAST || kind == FR_REDUCE || kind == FR_GATHER || kind == FR_SCATTER ||
           kind == FR_SCAN;
}

static int64_t meet(void *context)
{
    const meeting *at = context;
    fr_peers_collective(at->peers, at->kind, at->out, at->in, at->bytes);
    if (lets_ranks_go(at->kind))
        fr_peers_collective(at->peers, FR_BARRIER, NULL, NULL, 0);
    return -1;
}

static json_t *measure(fr_peers peers, double budget_ns)
{
    fr_series_of_times *series = FR_NEW(fr_series_of_times, FR_COLLECTIVE_KINDS);
    size_t largest = 0, cases = 0;
    for (size_t kind = 0; kind < FR_COLLECTIVE_KINDS; kind++)
        for (size_t bytes = 8; bytes <= (kind == FR_BARRIER ? 8 : LARGEST_BYTES) &&
                               (bytes <= SMALL_BYTES || bytes * (size_t)peers.size <= BUFFER_BYTES);
             bytes *= 4, cases++)
            series[kind].sizes[series[kind].count++] = (double)(largest = bytes);
    meeting at = {peers, .out = FR_NEW(char, largest *(size_t)peers.size),
                  .in = FR_NEW(char, largest *(size_t)peers.size)};
    memset(at.out, 0x3f, largest * (size_t)peers.size);
    for (size_t pass = 0; pass < FR_PASSES; pass++)
        for (at.kind = 0; at.kind < FR_COLLECTIVE_KINDS; at.kind++)
            for (size_t i = 0; i < series[at.kind].count; i++) {
                at.bytes = (size_t)series[at.kind].sizes[i];
                double ns = fr_repeat(peers, meet, &at, budget_ns / (double)(cases * FR_PASSES));
                /* The root leaves the barrier no later than the others, so little of it overlaps.
                 */
                series[at.kind].ns[i][pass] =
                    lets_ranks_go(at.kind)
                        ? fmax(ns - series[FR_BARRIER].ns[0][pass], ns * LEAST_OWN_SHARE)
                        : ns;
            }
    json_t *times = peers.rank ? NULL : json_object();
    for (size_t kind = 0; kind < FR_COLLECTIVE_KINDS && times; kind++)
        json_object_set_new(times, fr_collective_names[kind],
                            fr_series_formula(&series[kind], (fr_formula_rules){"m", 0, 1}));
    FR_FREE(series, at.out, at.in);
    return times ? json_pack("{siso}", "ranks", peers.size, "us", times) : NULL;
}

json_t *fr_probe_collectives(fr_peers members, double budget_ns)
{
    json_t *rows = members.rank ? NULL : json_array();
    int steps = (int)ceil(log2(members.size));
    for (int step = 1; step <= steps; step++) {
        fr_peers some = fr_peers_choose(members, members.rank < 1 << step);
        json_t *row = some.size ? measure(some, budget_ns / steps) : NULL;
        if (row)
            json_array_append_new(rows, row);
        fr_peers_rest(members);
    }
    return rows;
}

/* Each rank's row of nodes is cut into segments of work and exchange. Messages, collectives and
 * program order join these into a graph, whose strongly connected components are the rounds. */
#include "findings/rounds.h"

#include "base/components.h"
#include "base/tally.h"

enum { SENDS = 1, HEARS = 2, COMPLETES = 4, JOINS_ALL = 8 };
#define MAJOR_SPAN 0.02

static bool joins_all(const fr_trace *trace, const fr_collective *collective)
{
    return collective->part_count == trace->main_locations.count &&
           (collective->pattern <= FR_PATTERN_ALL_TO_ALL ||
            collective->pattern == FR_PATTERN_MANAGEMENT);
}

static bool part_sends(const fr_collective *collective, const fr_part *part)
{
    return collective->pattern != FR_PATTERN_LOOSE &&
           (collective->pattern != FR_PATTERN_ONE_TO_ALL ||
            (int32_t)part->rank == collective->root);
}

static bool part_hears(const fr_collective *collective, const fr_part *part)
{
    bool root = (int32_t)part->rank == collective->root;
    return part->done != FR_NONE && collective->pattern != FR_PATTERN_LOOSE &&
           collective->pattern != (root ? FR_PATTERN_ONE_TO_ALL : FR_PATTERN_ALL_TO_ONE);
}

static uint8_t *mark_nodes(const fr_trace *trace)
{
    uint8_t *marks = FR_NEW(uint8_t, trace->nodes.count);
    for (size_t m = 0; m < trace->messages.count; m++) {
        fr_message message = fr_message_at(trace, m);
        if (message.received == FR_NONE || message.from == message.to)
            continue;
        marks[message.send] |= SENDS;
        marks[message.received] |= HEARS | COMPLETES;
        if (message.sent != FR_NONE)
            marks[message.sent] |= COMPLETES;
    }
    for (const fr_part *part = trace->parts.at; part < trace->parts.at + trace->parts.count;
         part++) {
        const fr_collective *collective = &trace->collectives.at[part->collective];
        if (collective->of_threads || collective->part_count < 2 || part->done == FR_NONE)
            continue;
        marks[part->start] |= part_sends(collective, part) ? SENDS : 0;
        marks[part->done] |= (uint8_t)(COMPLETES | (part_hears(collective, part) ? HEARS : 0) |
                                       (joins_all(trace, collective) ? JOINS_ALL : 0));
    }
    return marks;
}

/* Cuts go before spans that hold real work, so that an exchange in several steps stays whole. A
 * span that is major in the job is so on every rank, even one that has nothing to do there. */
static bool *find_major_pools(const fr_trace *trace)
{
    fr_tally spans = {0};
    double *totals = FR_NEW(double, trace->locations.count), total = 0;
    for (const fr_pool *pool = trace->pools.at; pool < trace->pools.at + trace->pools.count;
         pool++) {
        if (!fr_pool_is_traced(pool))
            continue;
        fr_tally_add(&spans, pool->span, pool->location, pool->burst_ns);
        fr_tally_add(&spans, pool->span, FR_NONE, pool->burst_ns);
        totals[pool->location] += pool->burst_ns;
        total += pool->burst_ns;
    }
    bool *major = FR_NEW(bool, trace->pools.count);
    for (size_t i = 0; i < trace->pools.count; i++) {
        const fr_pool *pool = &trace->pools.at[i];
        double own = fr_tally_get(&spans, pool->span, pool->location);
        major[i] = fr_tally_get(&spans, pool->span, FR_NONE) > MAJOR_SPAN * total ||
                   (own > MAJOR_SPAN * totals[pool->location] &&
                    own > MAJOR_SPAN * total / (double)trace->locations.count);
    }
    fr_tally_free(&spans);
    free(totals);
    return major;
}

static void cut(fr_rounds *segments, uint32_t process, uint32_t *first, uint32_t end)
{
    if (end > *first)
        FR_PUSH(segments->stretches, (fr_stretch){0, process, *first, end});
    *first = end;
}

/* Calls that only start transfers belong to the segment that completes them. */
static void cut_process(const fr_trace *trace, uint32_t process, const uint8_t *marks,
                        const bool *major, fr_rounds *segments)
{
    const fr_location *location = fr_main_location(trace, process);
    uint32_t first = location->init_node + 1, completed = first;
    unsigned done = 0, started = 0;
    for (uint32_t node = first; node <= location->finalize_node; node++) {
        if (major[fr_pool_id(trace, node)] && done & SENDS && done & HEARS) {
            cut(segments, process, &first, completed);
            done = 0;
        }
        started |= marks[node];
        if (marks[node] & COMPLETES) {
            done |= started;
            started = 0;
            completed = node + 1;
        }
        if (marks[node] & JOINS_ALL) {
            cut(segments, process, &first, node + 1);
            done = 0;
        }
    }
    cut(segments, process, &first, location->finalize_node + 1);
}

static void connect(fr_edges *edges, uint32_t from, uint32_t to)
{
    if (from != FR_NONE && to != FR_NONE && from != to)
        fr_edges_add(edges, from, to);
}

/* For each node; FR_NONE if it is in none. */
static fr_packed find_segments(const fr_trace *trace, const fr_rounds *segments)
{
    fr_packed table = {0};
    size_t i = 0, count = segments->stretches.count;
    for (uint32_t node = 0; node < trace->nodes.count; node++) {
        i += i < count && node == segments->stretches.at[i].end;
        fr_packed_add(
            &table, 1,
            &(int64_t){i < count && node >= segments->stretches.at[i].first ? (int64_t)i : -1});
    }
    fr_packed_seal(&table, 1);
    return table;
}

static uint32_t segment_at(const fr_packed *table, uint32_t node)
{
    return (uint32_t)fr_packed_get(table, 1, node, 0);
}

/* Vertices are the segments, and after them one for each collective. */
static fr_edges connect_segments(const fr_trace *trace, const fr_rounds *segments)
{
    fr_packed table = find_segments(trace, segments);
    uint32_t count = (uint32_t)segments->stretches.count;
    fr_edges edges = {0};
    for (uint32_t i = 1; i < count; i++)
        if (segments->stretches.at[i - 1].process == segments->stretches.at[i].process)
            connect(&edges, i - 1, i);
    for (size_t m = 0; m < trace->messages.count; m++) {
        fr_message message = fr_message_at(trace, m);
        if (message.received != FR_NONE)
            connect(&edges, segment_at(&table, message.send), segment_at(&table, message.received));
    }
    for (const fr_part *part = trace->parts.at; part < trace->parts.at + trace->parts.count;
         part++) {
        const fr_collective *collective = &trace->collectives.at[part->collective];
        if (part_sends(collective, part))
            connect(&edges, segment_at(&table, part->start), count + part->collective);
        if (part_hears(collective, part))
            connect(&edges, count + part->collective, segment_at(&table, part->done));
    }
    fr_packed_free(&table);
    return edges;
}

fr_rounds fr_rounds_by_messages(const fr_trace *trace)
{
    fr_rounds rounds = {0};
    uint8_t *marks = mark_nodes(trace);
    bool *major = find_major_pools(trace);
    for (uint32_t process = 0; process < trace->main_locations.count; process++)
        cut_process(trace, process, marks, major, &rounds);
    free(marks);
    free(major);

    fr_edges edges = connect_segments(trace, &rounds);
    uint32_t *components = fr_strong_components(
        &edges, rounds.stretches.count + trace->collectives.count, &rounds.count);
    size_t kept = 0;
    for (size_t i = 0; i < rounds.stretches.count; i++) {
        fr_stretch segment = rounds.stretches.at[i],
                   *last = kept ? &rounds.stretches.at[kept - 1] : NULL;
        segment.round = components[i];
        if (last && last->process == segment.process && last->round == segment.round)
            last->end = segment.end;
        else
            rounds.stretches.at[kept++] = segment;
    }
    rounds.stretches.count = kept;
    free(components);

    return rounds;
}

fr_rounds fr_rounds_by_collectives(const fr_trace *trace)
{
    /* Round k + 1 ends at collective k, and round 0 at the end. */
    fr_rounds rounds = {.count = (uint32_t)trace->collectives.count + 1};
    uint32_t *ends = FR_NEW(uint32_t, trace->nodes.count);
    for (const fr_part *part = trace->parts.at; part < trace->parts.at + trace->parts.count; part++)
        if (part->done != FR_NONE && joins_all(trace, &trace->collectives.at[part->collective]))
            ends[part->done] = part->collective + 1;
    for (uint32_t process = 0; process < trace->main_locations.count; process++) {
        const fr_location *location = fr_main_location(trace, process);
        for (uint32_t first = location->init_node + 1, node = first;
             node <= location->finalize_node; node++) {
            if (!ends[node] && node < location->finalize_node)
                continue;
            FR_PUSH(rounds.stretches, (fr_stretch){ends[node], process, first, node + 1});
            first = node + 1;
        }
    }
    free(ends);
    return rounds;
}

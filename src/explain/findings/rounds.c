/* Each rank's row of events is cut into segments of work and exchange. Messages, collectives and
 * program order join these into a graph, whose strongly connected components are the rounds. */
#include "explain/findings/rounds.h"

#include "base/containers/components.h"
#include "base/containers/tally.h"

enum { SENDS = 1, HEARS = 2, COMPLETES = 4, JOINS_ALL = 8 };
/* A span with this share of the work is a step's work, and not the bookkeeping between two calls.
 */
#define MAJOR_SPAN 0.02

static bool joins_all(const fr_trace *trace, const fr_collective *collective)
{
    return collective->part_count == fr_process_count(trace) &&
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

static uint8_t *mark_events(const fr_trace *trace)
{
    uint8_t *marks = FR_NEW(uint8_t, fr_event_count(trace));
    for (size_t m = 0; m < fr_message_count(trace); m++) {
        fr_message message = fr_message_at(trace, m);
        if (message.received == FR_NONE || message.from == message.to)
            continue;
        marks[message.send] |= SENDS;
        marks[message.received] |= HEARS | COMPLETES;
        if (message.sent != FR_NONE)
            marks[message.sent] |= COMPLETES;
    }
    FR_EACH (part, fr_parts(trace)) {
        const fr_collective *collective = fr_collective_at(trace, part->collective);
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
    FR_SCOPED(fr_tally) spans = {0};
    double *totals = FR_NEW(double, fr_location_count(trace)), total = 0;
    FR_EACH (pool, fr_pools(trace)) {
        if (!fr_pool_is_traced(pool))
            continue;
        double ns = pool->burst_ns - pool->preempted_ns;
        fr_tally_add(&spans, pool->span, pool->location, ns);
        fr_tally_add(&spans, pool->span, FR_NONE, ns);
        totals[pool->location] += ns;
        total += ns;
    }
    bool *major = FR_NEW(bool, fr_pool_count(trace));
    for (size_t i = 0; i < fr_pool_count(trace); i++) {
        const fr_pool *pool = fr_pool_at(trace, i);
        double own = fr_tally_get(&spans, pool->span, pool->location);
        major[i] = fr_tally_get(&spans, pool->span, FR_NONE) > MAJOR_SPAN * total ||
                   (own > MAJOR_SPAN * totals[pool->location] &&
                    own > MAJOR_SPAN * total / (double)fr_location_count(trace));
    }
    free(totals);
    return major;
}

static void cut(fr_rounds *segments, uint32_t process, uint32_t *first, uint32_t end)
{
    if (end > *first)
        FR_PUSH(segments->stretches, (fr_stretch){FR_NONE, process, *first, end});
    *first = end;
}

/* Calls that only start transfers belong to the segment that completes them. */
static void cut_process(const fr_trace *trace, uint32_t process, const uint8_t *marks,
                        const bool *major, fr_rounds *segments)
{
    const fr_location *location = fr_main_location(trace, process);
    uint32_t first = location->init_event + 1, completed = first;
    unsigned done = 0, started = 0;
    for (uint32_t event = first; event <= location->finalize_event; event++) {
        if (major[fr_pool_id(trace, event)] && done & SENDS && done & HEARS) {
            cut(segments, process, &first, completed);
            done = 0;
        }
        started |= marks[event];
        if (marks[event] & COMPLETES) {
            done |= started;
            started = 0;
            completed = event + 1;
        }
        if (marks[event] & JOINS_ALL) {
            cut(segments, process, &first, event + 1);
            done = 0;
        }
    }
    cut(segments, process, &first, location->finalize_event + 1);
}

/* For each event; FR_NONE if it is in none. */
static fr_packed find_segments(const fr_trace *trace, const fr_rounds *segments)
{
    fr_packed table = {0};
    size_t i = 0, count = segments->stretches.count;
    for (uint32_t event = 0; event < fr_event_count(trace); event++) {
        i += i < count && event == segments->stretches.at[i].end;
        fr_packed_add(
            &table, 1,
            &(int64_t){i < count && event >= segments->stretches.at[i].first ? (int64_t)i : -1});
    }
    fr_packed_seal(&table, 1);
    return table;
}

/* Its first vertices are the collectives. A segment's `round` holds its vertex. */
typedef struct {
    fr_stretch *segments;
    fr_packed segment_of;
    uint32_t collective_count;
    uint32_t *last_target; /* + 1, of each collective: all its ranks would add the same edge */
    fr_edges edges;
} graph;

static fr_stretch *segment_at(const graph *in, uint32_t event)
{
    int64_t segment = fr_packed_get(&in->segment_of, 1, event, 0);
    return segment < 0 ? NULL : &in->segments[segment];
}

static uint32_t vertex_at(const graph *in, uint32_t event)
{
    const fr_stretch *segment = segment_at(in, event);
    return segment ? segment->round : FR_NONE;
}

static void connect(graph *in, uint32_t from, uint32_t to)
{
    if (from == FR_NONE || to == FR_NONE || from == to)
        return;
    if (from < in->collective_count) {
        if (in->last_target[from] == to + 1)
            return;
        in->last_target[from] = to + 1;
    }
    fr_edges_add(&in->edges, from, to);
}

/* A segment that sends to a collective and hears from it lies in its component, and so can share
 * its vertex. Returns how many vertices there are. */
static uint32_t number_vertices(const fr_trace *trace, graph *in, size_t segment_count)
{
    FR_EACH (part, fr_parts(trace)) {
        const fr_collective *collective = fr_collective_at(trace, part->collective);
        fr_stretch *segment = segment_at(in, part->start);
        if (segment && part_sends(collective, part) && part_hears(collective, part) &&
            segment == segment_at(in, part->done))
            segment->round = part->collective;
    }
    uint32_t count = in->collective_count;
    for (size_t i = 0; i < segment_count; i++)
        if (in->segments[i].round == FR_NONE)
            in->segments[i].round = count++;
    return count;
}

/* Returns the component of each vertex, for the caller to free, and counts them as the rounds. */
static uint32_t *connect_segments(const fr_trace *trace, fr_rounds *segments)
{
    graph in = {segments->stretches.at,
                find_segments(trace, segments),
                (uint32_t)fr_collective_count(trace),
                FR_NEW(uint32_t, fr_collective_count(trace)),
                {{0}}};
    uint32_t vertex_count = number_vertices(trace, &in, segments->stretches.count);
    for (size_t i = 1; i < segments->stretches.count; i++)
        if (in.segments[i - 1].process == in.segments[i].process)
            connect(&in, in.segments[i - 1].round, in.segments[i].round);
    for (size_t m = 0; m < fr_message_count(trace); m++) {
        fr_message message = fr_message_at(trace, m);
        if (message.received != FR_NONE)
            connect(&in, vertex_at(&in, message.send), vertex_at(&in, message.received));
    }
    FR_EACH (part, fr_parts(trace)) {
        const fr_collective *collective = fr_collective_at(trace, part->collective);
        if (part_sends(collective, part))
            connect(&in, vertex_at(&in, part->start), part->collective);
        if (part_hears(collective, part))
            connect(&in, part->collective, vertex_at(&in, part->done));
    }
    fr_packed_free(&in.segment_of);
    free(in.last_target);
    return fr_strong_components(&in.edges, vertex_count, &segments->count);
}

fr_rounds fr_rounds_by_messages(const fr_trace *trace)
{
    fr_rounds rounds = {0};
    uint8_t *marks = mark_events(trace);
    bool *major = find_major_pools(trace);
    for (uint32_t process = 0; process < fr_process_count(trace); process++)
        cut_process(trace, process, marks, major, &rounds);
    FR_FREE(marks, major);

    FR_AUTO uint32_t *components = connect_segments(trace, &rounds);
    size_t kept = 0;
    for (size_t i = 0; i < rounds.stretches.count; i++) {
        fr_stretch segment = rounds.stretches.at[i],
                   *last = kept ? &rounds.stretches.at[kept - 1] : NULL;
        segment.round = components[segment.round];
        if (last && last->process == segment.process && last->round == segment.round)
            last->end = segment.end;
        else
            rounds.stretches.at[kept++] = segment;
    }
    rounds.stretches.count = kept;
    return rounds;
}

fr_rounds fr_rounds_by_collectives(const fr_trace *trace)
{
    /* Round k + 1 ends at collective k, and round 0 at the end. */
    fr_rounds rounds = {.count = (uint32_t)fr_collective_count(trace) + 1};
    FR_AUTO uint32_t *ends = FR_NEW(uint32_t, fr_event_count(trace));
    FR_EACH (part, fr_parts(trace))
        if (part->done != FR_NONE && joins_all(trace, fr_collective_at(trace, part->collective)))
            ends[part->done] = part->collective + 1;
    for (uint32_t process = 0; process < fr_process_count(trace); process++) {
        const fr_location *location = fr_main_location(trace, process);
        for (uint32_t first = location->init_event + 1, event = first;
             event <= location->finalize_event; event++) {
            if (!ends[event] && event < location->finalize_event)
                continue;
            FR_PUSH(rounds.stretches, (fr_stretch){ends[event], process, first, event + 1});
            first = event + 1;
        }
    }
    return rounds;
}

#include "trace/build/join.h"

#include <assert.h>

#include "trace/build/ends.h"
#include "trace/build/operations.h"
#include "trace/build/timeline.h"

/* What turns the piece's numbers into the trace's. */
typedef struct {
    fr_loader *loader, *piece;
    uint32_t event, location, pool;
    fr_ids contexts, spans, collectives;
} joining;

static void merge_contexts(joining *in)
{
    const fr_trace *part = in->piece->trace;
    FR_EXTEND(in->contexts, part->contexts.count);
    for (size_t i = 1; i < part->contexts.count; i++) {
        const fr_context *context = fr_context_at(part, i);
        in->contexts.at[i] =
            fr_context_for(in->loader, in->contexts.at[context->parent], context->name);
        in->loader->trace->contexts.at[in->contexts.at[i]].visits += context->visits;
    }
}

/* A pool of totals has a span of its own, and other pools share theirs. */
static void merge_spans(joining *in)
{
    fr_trace *trace = in->loader->trace;
    const fr_trace *part = in->piece->trace;
    FR_EXTEND(in->spans, part->spans.count);
    FR_EACH (pool, part->pools) {
        fr_span span = part->spans.at[pool->span];
        span.context = in->contexts.at[span.context];
        if (pool->coverage == FR_TOTAL)
            FR_PUSH(trace->spans, span);
        in->spans.at[pool->span] = pool->coverage == FR_TOTAL ? (uint32_t)trace->spans.count - 1
                                                              : fr_span_for(in->loader, span);
    }
}

static void merge_collectives(joining *in)
{
    fr_trace *trace = in->loader->trace;
    const fr_collective *seen = in->piece->trace->collectives.at;
    FR_EACH (name, in->piece->collective_names) {
        uint32_t *slot = fr_collective_slot(in->loader, name->scope, name->number);
        if (!*slot) {
            FR_PUSH(trace->collectives, *seen);
            *slot = (uint32_t)trace->collectives.count;
        }
        FR_PUSH(in->collectives, *slot - 1);
        if (name->is_described)
            fr_describe_collective(&trace->collectives.at[*slot - 1], seen->root, seen->pattern,
                                   seen->bytes);
        seen++;
    }
}

static void merge_visit_counts(const joining *in)
{
    const fr_trace *part = in->piece->trace;
    for (uint32_t site = 0; site < part->visit_counts.count; site++)
        fr_count_visits(in->loader->trace, site, fr_site_visits(part, site));
}

static void merge_channels(const joining *in)
{
    fr_loader *loader = in->loader;
    uint32_t first_end = fr_take_ends(loader, &in->piece->ends, in->event, in->location);
    FR_EACH (channel, in->piece->channels) {
        uint32_t number = fr_map_number(&loader->channel_ids, channel->key);
        if (number == loader->channels.count)
            FR_PUSH(loader->channels, *channel);
        for (size_t side = 0; side < FR_SIDES; side++)
            if (channel->ends[side].count)
                loader->channels.at[number].ends[side] = (fr_end_range){
                    first_end + channel->ends[side].first, channel->ends[side].count};
    }
}

static void merge_tallies(const joining *in)
{
    FR_EACH (cell, in->piece->samples.cells)
        fr_tally_add(&in->loader->samples, in->pool + cell->row, cell->column, cell->sum);
    FR_EACH (cell, in->piece->stacks.cells)
        fr_tally_add(&in->loader->stacks,
                     fr_stack_row(in->loader, in->piece->caller_keys.at[cell->row]), cell->column,
                     cell->sum);
}

/* The words of FR_TRACE_ARRAYS. */
#define EVENT(field) (void)((field) += (field) == FR_NONE ? 0 : in.event)
#define OPERATION EVENT
#define LOCATION(field) (void)((field) += in.location)
#define SPAN(field) (void)((field) = in.spans.at[field])
#define COLLECTIVE(field) (void)((field) = in.collectives.at[field])

#define JOIN_APPEND(...) APPEND_ROWS, (void)(__VA_ARGS__)
#define JOIN_MERGE MERGE_ROWS, 0
#define JOIN_DERIVED CHECK_EMPTY, 0
#define JOIN_KEY SKIP, 0
#define APPEND_ROWS(all, whole, part, renumber) \
    FR_EACH (row, part) { \
        renumber; \
        FR_PUSH(whole, *row); \
    }
#define MERGE_ROWS(all, whole, part, renumber) merge_##all(&in);
#define CHECK_EMPTY(all, whole, part, renumber) assert(!(part).count);
#define SKIP(all, whole, part, renumber)
#define JOIN(all, whole, part, ...) JOIN_BY(all, whole, part, __VA_ARGS__)
#define JOIN_BY(all, whole, part, rule, renumber) rule(all, whole, part, renumber)

void fr_join(fr_loader *loader, fr_loader *piece)
{
    fr_trace *trace = loader->trace, *part = piece->trace;
    joining in = {loader, piece, (uint32_t)trace->events.count, (uint32_t)trace->locations.count,
                  .pool = (uint32_t)trace->pools.count};
#define IN_TRACE(type, one, all, rule) JOIN(all, trace->all, part->all, JOIN_##rule)
#define IN_LOADER(type, one, all, rule) JOIN(all, loader->all, piece->all, JOIN_##rule)
#define ADD(type, name) trace->sums.name += part->sums.name;
    FR_TRACE_ARRAYS(IN_TRACE)
    FR_LOADER_ARRAYS(IN_LOADER)
    FR_SUMS(ADD)
    merge_tallies(&in);
    fr_packed_shift(&part->events, FR_EVENT_COLUMNS, 2, in.pool);
    for (size_t i = 0; i < part->events.count; i++)
        fr_add_event(&trace->events, fr_event_at(part, i));
    FR_FREE(in.contexts.at, in.spans.at, in.collectives.at);
}

/* Adds a piece to the trace. What is new gets the numbers that reading it here would have given. */
#include "trace/build/loader.h"

/* What turns the piece's numbers into the trace's. */
typedef struct {
    fr_loader *loader;
    fr_trace *trace;
    fr_trace_piece *piece;
    uint32_t event, location, pool;
} joining;

static uint32_t moved(const joining *in, uint32_t event)
{
    return event == FR_NONE ? FR_NONE : in->event + event;
}

static void join_pools(const joining *in)
{
    fr_trace *trace = in->trace;
    const fr_trace *part = in->piece->trace;
    uint32_t *contexts = FR_NEW(uint32_t, part->contexts.count);
    for (size_t i = 1; i < part->contexts.count; i++) {
        const fr_context *context = &part->contexts.at[i];
        contexts[i] = fr_context_for(in->loader, contexts[context->parent], context->name);
        trace->contexts.at[contexts[i]].visits += context->visits;
    }
    for (size_t i = 0; i < part->pools.count; i++) {
        fr_pool pool = part->pools.at[i];
        fr_span span = part->spans.at[pool.span];
        span.context = contexts[span.context];
        if (pool.coverage == FR_TOTAL)
            FR_PUSH(trace->spans, span);
        pool.span = pool.coverage == FR_TOTAL ? (uint32_t)trace->spans.count - 1
                                              : fr_span_for(in->loader, span);
        pool.location += in->location;
        FR_PUSH(trace->pools, pool);
    }
    free(contexts);
}

static void join_threads(const joining *in)
{
    fr_trace *trace = in->trace;
    fr_trace *part = in->piece->trace;
    fr_packed_shift(&part->events, FR_EVENT_COLUMNS, 2, in->pool);
    for (size_t i = 0; i < part->events.count; i++) {
        int64_t cells[FR_EVENT_COLUMNS];
        fr_event_cells(fr_event_at(part, i), cells);
        fr_packed_add(&trace->events, FR_EVENT_COLUMNS, cells);
    }
    for (size_t i = 0; i < part->locations.count; i++) {
        fr_location location = part->locations.at[i];
        uint32_t *events[] = {&location.first_event, &location.end_event, &location.init_event,
                              &location.finalize_event, &location.pending_event};
        for (size_t k = 0; k < FR_COUNT(events); k++)
            *events[k] = moved(in, *events[k]);
        FR_PUSH(trace->locations, location);
    }
    for (size_t i = 0; i < part->main_locations.count; i++)
        FR_PUSH(trace->main_locations, in->location + part->main_locations.at[i]);
    for (size_t i = 0; i < part->off_cpus.count; i++) {
        FR_PUSH(trace->off_cpus, part->off_cpus.at[i]);
        FR_LAST(trace->off_cpus).event += in->event;
    }
    for (size_t i = 0; i < part->residences.count; i++) {
        FR_PUSH(trace->residences, part->residences.at[i]);
        FR_LAST(trace->residences).location += in->location;
    }
    for (size_t i = 0; i < part->file_accesses.count; i++) {
        FR_PUSH(trace->file_accesses, part->file_accesses.at[i]);
        FR_LAST(trace->file_accesses).event = moved(in, part->file_accesses.at[i].event);
    }
}

static void join_counts(const joining *in)
{
    fr_trace *trace = in->trace;
    const fr_trace *part = in->piece->trace;
    const fr_loader *from = &in->piece->loader;
    trace->sums.events_read += part->sums.events_read;
    trace->sums.samples += part->sums.samples;
    trace->sums.lost_events += part->sums.lost_events;
    trace->sums.lost_samples += part->sums.lost_samples;
    trace->sums.access_count += part->sums.access_count;
    trace->sums.access_bytes += part->sums.access_bytes;
    for (uint32_t site = 0; site < part->site_visits.count; site++)
        fr_count_visits(trace, site, part->site_visits.at[site]);
    for (size_t i = 0; i < part->message_totals.count; i++)
        FR_PUSH(trace->message_totals, part->message_totals.at[i]);
    for (size_t i = 0; i < from->summaries.count; i++)
        FR_PUSH(in->loader->summaries, from->summaries.at[i]);
    for (size_t i = 0; i < from->samples.cells.count; i++) {
        fr_tally_cell cell = from->samples.cells.at[i];
        fr_tally_add(&in->loader->samples, in->pool + cell.row, cell.column, cell.sum);
    }
    for (size_t i = 0; i < from->stacks.cells.count; i++) {
        fr_tally_cell cell = from->stacks.cells.at[i];
        fr_tally_add(&in->loader->stacks,
                     fr_map_number(&trace->caller_ids, in->piece->caller_keys.at[cell.row]),
                     cell.column, cell.sum);
    }
}

static void join_channels(const joining *in)
{
    fr_loader *loader = in->loader, *from = &in->piece->loader;
    uint32_t first_end = fr_take_ends(loader, &from->ends, in->event, in->location);
    for (size_t i = 0; i < from->channels.count; i++) {
        const fr_channel *channel = &from->channels.at[i];
        uint32_t number = fr_map_number(&loader->channel_ids, in->piece->channel_keys.at[i]);
        if (number == loader->channels.count)
            FR_PUSH(
                loader->channels,
                (fr_channel){.from = channel->from, .to = channel->to, .scope = channel->scope});
        for (size_t side = 0; side < FR_COUNT(channel->ends); side++)
            if (channel->ends[side].count)
                loader->channels.at[number].ends[side] = (fr_end_range){
                    first_end + channel->ends[side].first, channel->ends[side].count};
    }
}

static void join_collectives(const joining *in)
{
    fr_trace *trace = in->trace;
    const fr_trace *part = in->piece->trace;
    const fr_loader *from = &in->piece->loader;
    uint32_t *ids = FR_NEW(uint32_t, part->collectives.count);
    for (size_t i = 0; i < part->collectives.count; i++) {
        const fr_collective *seen = &part->collectives.at[i];
        const fr_collective_name *name = &from->collective_names.at[i];
        uint32_t *slot = fr_collective_slot(in->loader, name->scope, name->number);
        if (!*slot) {
            FR_PUSH(trace->collectives, *seen);
            *slot = (uint32_t)trace->collectives.count;
        }
        ids[i] = *slot - 1;
        if (name->is_described)
            fr_describe_collective(&trace->collectives.at[ids[i]], seen->root, seen->pattern,
                                   seen->bytes);
    }
    for (size_t i = 0; i < part->parts.count; i++) {
        fr_part each = part->parts.at[i];
        FR_PUSH(trace->parts, (fr_part){ids[each.collective], each.rank, moved(in, each.start),
                                        moved(in, each.done)});
    }
    for (size_t i = 0; i < from->awaited.count; i++) {
        fr_awaited_collective each = from->awaited.at[i];
        FR_PUSH(in->loader->awaited, (fr_awaited_collective){in->location + each.location,
                                                             ids[each.collective], each.scope});
    }
    free(ids);
}

static void join_operations(const joining *in)
{
    fr_loader *loader = in->loader;
    const fr_loader *from = &in->piece->loader;
    for (size_t i = 0; i < from->trace->small_calls.count; i++)
        FR_PUSH(in->trace->small_calls, moved(in, from->trace->small_calls.at[i]));
    for (size_t i = 0; i < from->epochs.count; i++) {
        fr_epoch epoch = from->epochs.at[i];
        epoch.lock = moved(in, epoch.lock);
        epoch.unlock = moved(in, epoch.unlock);
        FR_PUSH(loader->epochs, epoch);
    }
    for (size_t i = 0; i < from->syncs.count; i++) {
        fr_sync_op op = from->syncs.at[i];
        op.event = moved(in, op.event);
        op.order = (uint32_t)loader->syncs.count;
        FR_PUSH(loader->syncs, op);
    }
}

bool fr_join_piece(fr_loader *loader, fr_trace_piece *piece)
{
    fr_trace *trace = loader->trace;
    if (trace->events.count + piece->trace->events.count >= FR_MAX_EVENTS)
        return false;
    if (piece->must_reread)
        return fr_load_processes(loader, piece->first, piece->end);
    joining in = {loader,
                  trace,
                  piece,
                  (uint32_t)trace->events.count,
                  (uint32_t)trace->locations.count,
                  (uint32_t)trace->pools.count};
    join_pools(&in);
    join_threads(&in);
    join_counts(&in);
    join_channels(&in);
    join_collectives(&in);
    join_operations(&in);
    fr_show_reading(trace, piece->end, 0);
    return true;
}

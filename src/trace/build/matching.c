/* MPI does not let messages of one channel overtake each other, so the nth send meets the nth
 * receive to be posted. The numbers come from the source, so a gap cannot shift later pairs. */
#include "trace/build/ends.h"
#include "trace/build/passes.h"

typedef struct {
    fr_trace *trace;
    bool *has_pause; /* for each rank */
} matching;

/* For an end that has found no partner. */
static void add_awaited(fr_trace *trace, const fr_channel *channel, const fr_end *end, bool sending)
{
    if (!(end->flags & FR_END_AWAITED))
        return;
    fr_location *location =
        &trace->locations
             .at[sending
                     ? fr_pool_of(trace, end->done == FR_NONE ? end->start : end->done)->location
                     : end->location];
    int32_t peer = sending ? channel->to : channel->from;
    if (peer >= 0)
        FR_PUSH(location->waits_for, (uint32_t)peer);
    if (peer != FR_PEER_ANY)
        return;
    const uint32_t *members;
    for (uint32_t k = 0, count = fr_source_members(trace->source, channel->scope, &members);
         k < count; k++)
        if (members[k] != location->rank)
            FR_PUSH(location->waits_for, members[k]);
    location->waits_for_any = true;
}

/* An end without a partner is no fault if the partner is in another job or paused its recording. */
static void count_unmatched(const matching *in, const fr_channel *channel, const fr_end *end,
                            bool sending)
{
    int32_t peer = sending ? channel->to : channel->from;
    add_awaited(in->trace, channel, end, sending);
    bool excused =
        peer < 0 || ((uint32_t)peer < in->trace->source->rank_count && in->has_pause[peer]);
    in->trace->sums.unmatched += !excused && !(end->flags & (FR_END_PENDING | FR_SIGNAL));
}

static void add_message(const matching *in, const fr_channel *channel, const fr_end *send,
                        const fr_end *receive)
{
    if (!receive)
        count_unmatched(in, channel, send, true);
    if (!receive && send->flags & FR_END_PENDING)
        return;
    fr_message message = {send->start,
                          send->done,
                          FR_NONE,
                          FR_NONE,
                          (uint32_t)channel->from,
                          channel->to < 0 ? FR_NONE : (uint32_t)channel->to,
                          send->flags & 0xff,
                          FR_NONE,
                          send->bytes};
    if (receive) {
        message.post = receive->start;
        message.received = receive->done;
        message.probe = receive->probe;
        message.flags |= (receive->flags & FR_WILDCARD) |
                         (receive->flags & FR_SAME_BUFFER ? FR_REUSED_BY_RECEIVE : 0);
        if (send->flags & FR_END_PENDING)
            message.bytes = receive->bytes;
    }
    int64_t cells[FR_MESSAGE_COLUMNS];
    fr_message_cells(&message, cells);
    fr_packed_add(&in->trace->messages, FR_MESSAGE_COLUMNS, cells);
}

static void match_channel(const fr_loader *loader, const matching *in, const fr_channel *channel)
{
    fr_end_range receives = channel->ends[FR_RECEIVES];
    uint32_t next = 0;
    uint64_t cancelled = 0;
    fr_end send, receive;
    for (uint32_t i = 0; fr_unpack_end(loader, channel->ends[FR_SENDS], i, &send); i++) {
        if (send.flags & FR_END_CANCELLED) {
            add_awaited(loader->trace, channel, &send, true);
            cancelled++;
            continue;
        }
        bool numbered = send.number != FR_NUMBER_UNKNOWN;
        for (; fr_unpack_end(loader, receives, next, &receive) && numbered &&
               receive.number < send.number - cancelled;
             next++)
            count_unmatched(in, channel, &receive, false);
        bool met = next < receives.count && numbered && receive.number == send.number - cancelled;
        add_message(in, channel, &send, met ? &receive : NULL);
        next += met;
    }
    for (; fr_unpack_end(loader, receives, next, &receive); next++)
        count_unmatched(in, channel, &receive, false);
}

/* A rank that is in another collective at this point will never come. A longer name is the same
 * function in another form, such as MPI_Init_thread or MPI_Bcast_c. */
static bool is_same_call(const fr_trace *trace, uint32_t a, uint32_t b)
{
    const fr_source *source = trace->source;
    const char *x = fr_name(source, fr_site_at(source, fr_pool_of(trace, a)->site)->callee),
               *y = fr_name(source, fr_site_at(source, fr_pool_of(trace, b)->site)->callee);
    while (*x && *x == *y) {
        x++;
        y++;
    }
    return *x + *y == 0 || *x + *y == '_';
}

static void add_awaited_collectives(fr_loader *loader)
{
    fr_trace *trace = loader->trace;
    uint32_t rank_count = trace->source->rank_count;
    size_t *present =
        FR_NEW(size_t, rank_count); /* the last entry, + 1, that found this rank there */
    for (size_t i = 0; i < loader->awaited.count; i++) {
        const fr_awaited_collective *awaited = &loader->awaited.at[i];
        const fr_collective *collective = &trace->collectives.at[awaited->collective];
        const fr_part *parts = &trace->parts.at[collective->first_part], *own = parts;
        for (uint32_t k = 0; k < collective->part_count; k++)
            own = parts[k].rank == trace->locations.at[awaited->location].rank ? &parts[k] : own;
        for (uint32_t k = 0; k < collective->part_count; k++)
            if (is_same_call(trace, own->start, parts[k].start))
                present[parts[k].rank] = i + 1;
        const uint32_t *members;
        for (uint32_t k = 0, count = fr_source_members(trace->source, awaited->scope, &members);
             k < count; k++)
            if (members[k] < rank_count && present[members[k]] != i + 1)
                FR_PUSH(trace->locations.at[awaited->location].waits_for, members[k]);
    }
    free(present);
}

static int by_start(const void *a, const void *b, void *trace)
{
    return FR_ORDER(fr_enter_ns(trace, ((const fr_part *)a)->start),
                    fr_enter_ns(trace, ((const fr_part *)b)->start));
}

static void gather_parts(fr_trace *trace)
{
    FR_SCOPED(fr_groups) groups = FR_GROUP_BY(trace->parts, collective, trace->collectives.count);
    fr_part *parts = FR_NEW(fr_part, trace->parts.count);
    for (size_t i = 0; i < trace->parts.count; i++)
        parts[i] = trace->parts.at[groups.order[i]];
    free(trace->parts.at);
    trace->parts.at = parts;
    trace->parts.capacity = trace->parts.count;
    for (size_t i = 0; i < trace->collectives.count; i++) {
        fr_collective *collective = &trace->collectives.at[i];
        collective->first_part = groups.first[i];
        collective->part_count = groups.first[i + 1] - groups.first[i];
    }
}

void fr_sort_parts(fr_trace *trace)
{
    FR_EACH (collective, trace->collectives)
        qsort_r(trace->parts.at + collective->first_part, collective->part_count, sizeof(fr_part),
                by_start, trace);
}

void fr_match(fr_loader *loader)
{
    fr_trace *trace = loader->trace;
    matching in = {trace, FR_NEW(bool, trace->source->rank_count)};
    for (size_t i = 0; i < loader->summaries.count; i++)
        in.has_pause[trace->source->processes.at[i].rank] = loader->summaries.at[i].has_pause;
    fr_seal_ends(loader);
    for (uint32_t i = 0; i < loader->channels.count; i++) {
        fr_source_show(trace->source, "matching messages", i / (double)loader->channels.count);
        match_channel(loader, &in, &loader->channels.at[i]);
    }
    free(in.has_pause);
    fr_packed_seal(&trace->messages, FR_MESSAGE_COLUMNS);
    fr_packed_free(&loader->ends);
    gather_parts(trace);
    add_awaited_collectives(loader);
    FR_EACH (location, trace->locations)
        fr_ids_make_set(&location->waits_for);
}

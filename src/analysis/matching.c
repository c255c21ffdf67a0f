/* MPI does not let messages of one channel overtake each other, so the nth send meets the nth
 * receive to be posted. The numbers come from the source, so a gap cannot shift later pairs. */
#include "analysis/loader.h"

typedef struct {
    fr_end *ends;
    uint32_t *order;
    uint32_t count;
} side;

static side side_of(const fr_ends *ends, const fr_groups *groups, uint32_t channel)
{
    return (side){ends->at, groups->order + groups->first[channel],
                  groups->first[channel + 1] - groups->first[channel]};
}

static fr_end *end_at(side ends, uint32_t position)
{
    return position < ends.count ? &ends.ends[ends.order[position]] : NULL;
}

static int by_posting(const void *a, const void *b, void *ends)
{
    return FR_ORDER(((const fr_end *)ends)[*(const uint32_t *)a].order,
                    ((const fr_end *)ends)[*(const uint32_t *)b].order);
}

/* Receives were numbered as they completed. Hands the same numbers out in order of posting. */
static void number_by_posting(side receives)
{
    uint32_t sorted = 1;
    while (sorted < receives.count &&
           end_at(receives, sorted - 1)->order < end_at(receives, sorted)->order)
        sorted++;
    if (sorted >= receives.count)
        return;
    uint64_t *numbers = FR_NEW(uint64_t, receives.count);
    for (uint32_t i = 0; i < receives.count; i++)
        numbers[i] = end_at(receives, i)->number;
    qsort_r(receives.order, receives.count, sizeof *receives.order, by_posting, receives.ends);
    for (uint32_t i = 0; i < receives.count; i++)
        end_at(receives, i)->number = numbers[i];
    free(numbers);
}

/* An end without a partner is no fault if the partner is in another job or paused its recording. */
static void count_unmatched(fr_loader *loader, const fr_end *end, int32_t peer)
{
    bool excused =
        peer < 0 || ((uint32_t)peer < loader->trace->source->rank_count && loader->has_pause[peer]);
    loader->trace->unmatched += !excused && !(end->flags & (FR_END_PENDING | FR_SIGNAL));
}

static void add_message(fr_loader *loader, const fr_channel *channel, fr_end *send, fr_end *receive)
{
    if (!receive)
        count_unmatched(loader, send, channel->to);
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
        send->flags |= FR_END_MATCHED;
        receive->flags |= FR_END_MATCHED;
        message.post = receive->start;
        message.received = receive->done;
        message.probe = receive->probe;
        message.flags |= (receive->flags & FR_WILDCARD) |
                         (receive->flags & FR_SAME_BUFFER ? FR_REUSED_BY_RECEIVE : 0);
        if (send->flags & FR_END_PENDING)
            message.bytes = receive->bytes;
    }
    FR_PUSH(loader->trace->messages, message);
}

static void match_channel(fr_loader *loader, const fr_channel *channel, side sends, side receives)
{
    number_by_posting(receives);
    uint32_t next = 0;
    uint64_t cancelled = 0;
    fr_end *receive;
    for (uint32_t i = 0; i < sends.count; i++) {
        fr_end *send = end_at(sends, i);
        if (send->flags & FR_END_CANCELLED) {
            cancelled++;
            continue;
        }
        bool numbered = send->number != FR_NUMBER_UNKNOWN;
        for (; (receive = end_at(receives, next)) && numbered &&
               receive->number < send->number - cancelled;
             next++)
            count_unmatched(loader, receive, channel->from);
        bool met = receive && numbered && receive->number == send->number - cancelled;
        add_message(loader, channel, send, met ? receive : NULL);
        next += met;
    }
    for (; (receive = end_at(receives, next)); next++)
        count_unmatched(loader, receive, channel->from);
}

static void add_awaited_ends(fr_loader *loader, const fr_ends *ends, bool sending)
{
    fr_trace *trace = loader->trace;
    for (size_t i = 0; i < ends->count; i++) {
        const fr_end *end = &ends->at[i];
        if ((end->flags & (FR_END_AWAITED | FR_END_MATCHED)) != FR_END_AWAITED)
            continue;
        const fr_channel *channel = &loader->channels.at[end->channel];
        fr_location *location =
            &trace->locations
                 .at[sending ? fr_pool_of(trace, end->done == FR_NONE ? end->start : end->done)
                                   ->location
                             : end->location];
        int32_t peer = sending ? channel->to : channel->from;
        if (peer >= 0)
            FR_PUSH(location->waits_for, (uint32_t)peer);
        if (peer != FR_PEER_ANY)
            continue;
        const uint32_t *members;
        for (uint32_t k = 0, count = fr_source_members(trace->source, channel->scope, &members);
             k < count; k++)
            if (members[k] != location->rank)
                FR_PUSH(location->waits_for, members[k]);
        location->waits_for_any = true;
    }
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

static int by_start(const void *a, const void *b, void *nodes)
{
    return FR_ORDER(((const fr_node *)nodes)[((const fr_part *)a)->start].enter,
                    ((const fr_node *)nodes)[((const fr_part *)b)->start].enter);
}

static void gather_parts(fr_trace *trace)
{
    fr_groups groups = FR_GROUP_BY(trace->parts, collective, trace->collectives.count);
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
    fr_groups_free(&groups);
}

void fr_sort_parts(fr_trace *trace)
{
    for (const fr_collective *collective = trace->collectives.at;
         collective < trace->collectives.at + trace->collectives.count; collective++)
        qsort_r(trace->parts.at + collective->first_part, collective->part_count, sizeof(fr_part),
                by_start, trace->nodes.at);
}

void fr_match(fr_loader *loader)
{
    fr_trace *trace = loader->trace;
    fr_groups sends = FR_GROUP_BY(loader->sends, channel, loader->channels.count);
    fr_groups receives = FR_GROUP_BY(loader->receives, channel, loader->channels.count);
    FR_RESERVE(trace->messages, loader->sends.count);
    for (uint32_t i = 0; i < loader->channels.count; i++)
        match_channel(loader, &loader->channels.at[i], side_of(&loader->sends, &sends, i),
                      side_of(&loader->receives, &receives, i));
    fr_groups_free(&sends);
    fr_groups_free(&receives);
    gather_parts(trace);

    add_awaited_ends(loader, &loader->sends, true);
    add_awaited_ends(loader, &loader->receives, false);
    add_awaited_collectives(loader);
    for (size_t i = 0; i < trace->locations.count; i++)
        fr_ids_make_set(&trace->locations.at[i].waits_for);
    free(loader->sends.at);
    free(loader->receives.at);
    loader->sends = loader->receives = (fr_ends){0};
}

#include <string.h>

#include "base/containers/hash.h"
#include "trace/build/ends.h"
#include "trace/build/operations.h"

typedef struct {
    fr_loader *loader;
    uint32_t location, event;
    int32_t rank;
    bool pending;
    uint32_t site;
} call;

/* Channels and collectives are known by a 64-bit hash alone, which is too wide to collide. */
static uint32_t find_channel(const call *in, uint64_t scope, int32_t from, int32_t to, int32_t tag)
{
    fr_loader *loader = in->loader;
    uint64_t key = fr_hash_word(
        fr_hash_word(fr_hash_word(1, scope), (uint64_t)(uint32_t)from << 32 | (uint32_t)to),
        (uint32_t)tag);
    uint32_t number = fr_map_number(&loader->channel_ids, key);
    if (number == loader->channels.count)
        FR_PUSH(loader->channels, (fr_channel){.key = key, .from = from, .to = to, .scope = scope});
    fr_channel *channel = &loader->channels.at[number];
    if (channel->process != loader->process + 1) {
        channel->process = loader->process + 1;
        channel->probe = FR_NONE;
        channel->counts[0] = channel->counts[1] = 0;
    }
    return number;
}

/* Where the source has no number, counting gives it, as long as nothing was missed. */
static uint64_t number_of(const call *in, uint32_t channel, const fr_op *op)
{
    uint64_t *count = &in->loader->channels.at[channel].counts[op->kind == FR_OP_RECEIVE];
    uint64_t number = op->number != FR_NUMBER_UNKNOWN ? op->number
                      : in->loader->counts_hold       ? *count
                                                      : FR_NUMBER_UNKNOWN;
    /* Several receives of one pending call all show the next number. */
    if (in->pending && number != FR_NUMBER_UNKNOWN && number < *count)
        number = *count;
    *count = number + 1;
    return number;
}

static fr_open_request *request_of(fr_loader *loader, const fr_op *op)
{
    FR_EXTEND(loader->requests, (size_t)op->request + 1);
    return &loader->requests.at[op->request];
}

static void open_request(const call *in, const fr_op *op, size_t index)
{
    if (op->request)
        *request_of(in->loader, op) =
            (fr_open_request){(uint8_t)(op->kind + 1), (uint32_t)index, in->loader->posts++};
}

static void add_send(const call *in, const fr_op *op)
{
    uint32_t channel = find_channel(in, op->scope, in->rank, op->peer, op->tag);
    fr_end end = {channel,
                  in->location,
                  in->event,
                  op->request ? FR_NONE : in->event,
                  FR_NONE,
                  (op->flags & 0xffU) | (in->pending ? FR_END_PENDING | FR_END_AWAITED : 0),
                  number_of(in, channel, op),
                  0,
                  op->bytes};
    open_request(in, op, fr_add_end(&in->loader->sends, &end));
}

static void add_receive(const call *in, const fr_op *op)
{
    fr_loader *loader = in->loader;
    uint32_t channel = find_channel(in, op->scope, op->peer, in->rank, op->tag);
    fr_end end = {channel,
                  in->location,
                  in->event,
                  op->flags & FR_FREED ? FR_NONE : in->event,
                  loader->channels.at[channel].probe,
                  (op->flags & 0xffU) | (in->pending ? FR_END_PENDING | FR_END_AWAITED : 0),
                  number_of(in, channel, op),
                  loader->posts++,
                  op->bytes};
    fr_open_request *request = request_of(loader, op);
    if (request->kind == FR_OP_POST + 1) {
        end.start = request->index;
        end.order = request->order;
    }
    request->kind = 0;
    /* A receive that was posted before the probe is for an earlier message. */
    if (end.probe <= end.start)
        loader->channels.at[channel].probe = FR_NONE;
    else
        end.probe = FR_NONE;
    fr_add_end(&loader->receives, &end);
}

static void add_probe(const call *in, const fr_op *op)
{
    uint32_t number = find_channel(in, op->scope, op->peer, in->rank, op->tag);
    fr_channel *channel = &in->loader->channels.at[number];
    if (channel->probe == FR_NONE)
        channel->probe = in->event;
}

/* Neighbouring numbers share a block, which stays in the cache. */
uint32_t *fr_collective_slot(fr_loader *loader, uint64_t scope, uint64_t number)
{
    enum { BLOCK = 32 };
    uint64_t key = fr_hash_word(fr_hash_word(2, scope), number / BLOCK);
    uint32_t block = fr_map_get(&loader->collective_blocks, key);
    if (!block) {
        block = (uint32_t)(loader->collective_ids.count / BLOCK) + 1;
        FR_EXTEND(loader->collective_ids, (size_t)block * BLOCK);
        fr_map_set(&loader->collective_blocks, key, block);
    }
    return &loader->collective_ids.at[(size_t)(block - 1) * BLOCK + number % BLOCK];
}

/* Where the counts are a vector, some may be zero, and those ranks need not wait for each other. */
static bool synchronises(const call *in, const fr_op *op)
{
    const fr_source *source = in->loader->trace->source;
    if (fr_clock_count(source) < 2)
        return false;
    const fr_site *site = fr_site_at(source, in->site);
    const char *name = fr_name(source, site->callee);
    return op->detail == FR_PATTERN_BARRIER || site->class == FR_CLASS_INIT ||
           (op->detail == FR_PATTERN_ALL_TO_ALL && op->bytes && !strpbrk(name, "vw") &&
            !strstr(name, "scatter"));
}

static void add_part(const call *in, const fr_op *op)
{
    fr_loader *loader = in->loader;
    fr_trace *trace = loader->trace;
    uint64_t number = number_of(in, find_channel(in, op->scope, FR_PEER_NONE, FR_PEER_NONE, 0), op);
    bool was_posted = op->flags & FR_COMPLETES && request_of(loader, op)->kind == FR_OP_POST + 1;
    uint32_t start = was_posted ? request_of(loader, op)->index : in->event;
    if (op->request)
        request_of(loader, op)->kind = 0;
    if (!op->scope || number == FR_NUMBER_UNKNOWN)
        return;
    uint32_t *known = fr_collective_slot(loader, op->scope, number);
    bool first = !*known;
    if (first) {
        FR_PUSH(trace->collectives,
                (fr_collective){.root = FR_PEER_NONE, .pattern = FR_PATTERN_LOOSE});
        *known = (uint32_t)trace->collectives.count;
        if (loader->is_piece)
            FR_PUSH(loader->collective_names, (fr_collective_name){op->scope, number, false});
    }
    uint32_t id = *known;
    if (in->pending) {
        FR_PUSH(loader->awaited, (fr_awaited_collective){in->location, id - 1, op->scope});
    } else {
        fr_describe_collective(&trace->collectives.at[id - 1], op->peer, op->detail, op->bytes);
        if (loader->is_piece)
            loader->collective_names.at[id - 1].is_described = true;
        if (first)
            trace->collectives.at[id - 1].synchronises = synchronises(in, op);
    }
    bool stays_open = op->request && !(op->flags & FR_COMPLETES);
    if (stays_open)
        open_request(in, op, trace->parts.count);
    FR_PUSH(trace->parts,
            (fr_part){id - 1, (uint32_t)in->rank, start, stays_open ? FR_NONE : in->event});
}

/* For FR_OP_DONE, FR_OP_CANCELLED, and what a pending call awaits. */
static void close_request(const call *in, const fr_op *op)
{
    fr_loader *loader = in->loader;
    fr_open_request *request = request_of(loader, op);
    uint32_t done = op->flags & FR_FREED ? FR_NONE : in->event;
    if (request->kind == FR_OP_SEND + 1) {
        fr_complete_end(&loader->sends, request->index, done,
                        op->kind == FR_OP_CANCELLED ? FR_END_CANCELLED
                        : in->pending               ? FR_END_AWAITED
                                                    : 0);
    } else if (request->kind == FR_OP_COLLECTIVE + 1) {
        fr_part *part = &loader->trace->parts.at[request->index];
        part->done = done;
        if (in->pending)
            FR_PUSH(loader->awaited,
                    (fr_awaited_collective){in->location, part->collective, op->scope});
    }
    request->kind = 0;
}

static void add_lock(const call *in, const fr_op *op)
{
    fr_loader *loader = in->loader;
    uint64_t target = fr_hash_word(fr_hash_word(3, op->scope), (uint32_t)op->peer),
             key = fr_hash_word(target, loader->process);
    if (op->kind == FR_OP_LOCK)
        FR_PUSH(loader->epochs, (fr_epoch){target, in->event, FR_NONE, op->flags & FR_EXCLUSIVE});
    uint32_t open = fr_map_set(&loader->open_epochs, key,
                               op->kind == FR_OP_LOCK ? (uint32_t)loader->epochs.count : 0);
    if (open && op->kind == FR_OP_UNLOCK)
        loader->epochs.at[open - 1].unlock = in->event;
}

void fr_add_operations(fr_loader *loader, const fr_event *input, uint32_t location, uint32_t event)
{
    call in = {loader,
               location,
               event,
               (int32_t)loader->trace->locations.at[location].rank,
               input->kind == FR_EVENT_PENDING,
               input->id};
    for (const fr_op *op = input->ops; op < input->ops + input->op_count; op++) {
        if ((op->kind == FR_OP_COLLECTIVE || op->kind == FR_OP_ACCESS) && !op->request &&
            op->bytes && op->bytes <= FR_SMALL_BYTES && !in.pending)
            FR_PUSH(loader->trace->small_calls, event);
        if (op->kind >= FR_OP_SIGNAL) {
            FR_PUSH(loader->syncs,
                    (fr_sync_op){0, op->scope, op->bytes, loader->process, event,
                                 (uint32_t)loader->syncs.count, op->kind, op->detail});
        } else if (op->kind == FR_OP_RECEIVE) {
            add_receive(&in, op);
        } else if (op->kind >= FR_OP_DONE || op->flags & FR_AWAITED) {
            close_request(&in, op);
        } else if (op->kind == FR_OP_SEND) {
            add_send(&in, op);
        } else if (op->kind == FR_OP_POST) {
            open_request(&in, op, event);
        } else if (op->kind == FR_OP_COLLECTIVE) {
            add_part(&in, op);
        } else if (op->kind == FR_OP_PROBE) {
            add_probe(&in, op);
        } else if (op->kind == FR_OP_ACCESS) {
            loader->trace->sums.access_count += !loader->past_head;
            loader->trace->sums.access_bytes += loader->past_head ? 0 : (double)op->bytes;
        } else {
            add_lock(&in, op);
        }
    }
}

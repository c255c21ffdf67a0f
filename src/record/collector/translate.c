#include "record/collector/translate.h"

#include "base/containers/hash.h"

/* Neighbour collectives and window epochs become signals, on channels of their own. */
typedef enum { NEIGHBOUR_DATA, WINDOW_EXPOSED, ACCESS_DONE } signal_tag;
enum { SIGNAL_CHANNELS = 1, PARTITIONED_CHANNELS };

/* Matched messages share the table of requests, under keys that no handle has. */
static uint64_t message_key(uint64_t handle)
{
    return ~handle;
}

static uint64_t side_channels(const fr_scope *scope, uint64_t purpose)
{
    return scope->id ? fr_hash_word(scope->id, purpose) : 0;
}

static fr_op op_for(fr_op_kind kind, const fr_scope *scope, const fr_slot *slot)
{
    return (fr_op){.kind = (uint8_t)kind,
                   .flags = slot->flags & FR_RING_EVENT_FLAGS,
                   .peer = fr_rank_in(scope->peers, slot->op.peer),
                   .tag = slot->op.tag,
                   .scope = scope->id,
                   .bytes = slot->op.bytes};
}

/* Emits the operation, or files it under the slot's request. */
static void issue(fr_translator *translator, const fr_slot *slot, bool further, fr_request *request)
{
    request->persistent = slot->flags & FR_RING_PERSISTENT;
    if (slot->flags & FR_RING_REQUEST)
        fr_requests_open(&translator->requests, slot->op.request, further, request,
                         &translator->ops);
    else if (request->op.kind != FR_OP_NOTHING)
        FR_PUSH(translator->ops, request->op);
}

static void transfer(fr_translator *translator, const fr_slot *slot, const fr_scope *scope,
                     int64_t call_ns)
{
    fr_request request = {
        .op = op_for(slot->detail == FR_RING_SEND ? FR_OP_SEND : FR_OP_RECEIVE, scope, slot),
        .posted_ns = call_ns};
    if (request.op.peer == FR_PEER_NONE)
        request.op.kind = FR_OP_NOTHING;
    if (slot->flags & FR_RING_PARTITIONED)
        request.op.scope = side_channels(scope, PARTITIONED_CHANNELS);
    /* MPICH leaves the statuses of these two unset. */
    if (!(slot->flags & (FR_RING_PARTITIONED | FR_RING_PAIRED)))
        request.peers = scope->peers;
    issue(translator, slot, slot->flags & FR_RING_PAIRED, &request);
}

static void collective(fr_translator *translator, const fr_slot *slot, fr_scope *scope,
                       int64_t call_ns)
{
    fr_request request = {.op = op_for(FR_OP_COLLECTIVE, scope, slot), .posted_ns = call_ns};
    request.op.detail = (uint8_t)(slot->id < FR_PATTERN_COUNT ? slot->id : FR_PATTERN_LOOSE);
    /* Persistent collectives may be started in any order. */
    if (slot->flags & FR_RING_PERSISTENT)
        request.op.scope = fr_scopes_derive(&translator->scopes, scope);
    else
        scope->collectives++;
    issue(translator, slot, false, &request);
}

static void signal_each(fr_ops *out, fr_op_kind kind, const fr_scope *scope, signal_tag tag,
                        fr_rank_list peers)
{
    uint16_t flags = FR_SIGNAL | (kind == FR_OP_SEND && tag != NEIGHBOUR_DATA ? FR_BUFFERED : 0);
    for (uint32_t i = 0; i < peers.count; i++)
        if (peers.ranks[i] >= 0)
            FR_PUSH(*out, (fr_op){.kind = (uint8_t)kind,
                                  .flags = flags,
                                  .peer = peers.ranks[i],
                                  .tag = (int32_t)tag,
                                  .scope = side_channels(scope, SIGNAL_CHANNELS)});
}

static void neighbours(fr_translator *translator, const fr_slot *slot, const fr_scope *scope,
                       int64_t call_ns)
{
    FR_AUTO fr_ops signals = {0};
    signal_each(&signals, FR_OP_SEND, scope, NEIGHBOUR_DATA, scope->destinations);
    FR_EACH (signal, signals)
        signal->bytes = slot->op.bytes / scope->destinations.count;
    signal_each(&signals, FR_OP_RECEIVE, scope, NEIGHBOUR_DATA, scope->sources);
    for (size_t i = 0; i < signals.count; i++)
        issue(translator, slot, i > 0, &(fr_request){.op = signals.at[i], .posted_ns = call_ns});
}

static void probe(fr_translator *translator, const fr_slot *slot, const fr_scope *scope,
                  int64_t call_ns)
{
    fr_op found = op_for(FR_OP_PROBE, scope, slot);
    if (found.peer == FR_PEER_NONE)
        return;
    FR_PUSH(translator->ops, found);
    found.kind = FR_OP_RECEIVE;
    if (slot->detail == FR_RING_MATCH)
        fr_requests_open(&translator->requests, message_key(slot->op.request), false,
                         &(fr_request){.op = found, .posted_ns = call_ns}, &translator->ops);
}

static void take(fr_translator *translator, const fr_slot *slot, int64_t call_ns)
{
    uint64_t key = message_key(slot->op.scope);
    if (slot->flags & FR_RING_REQUEST)
        fr_requests_rename(&translator->requests, key, slot->op.request);
    else
        fr_requests_complete(&translator->requests,
                             &(fr_slot){.detail = FR_RING_COMPLETE, .op.request = key}, call_ns,
                             &translator->ops);
}

static void one_sided(fr_translator *translator, const fr_slot *slot, fr_scope *scope,
                      const void *data, size_t size)
{
    fr_ops *out = &translator->ops;
    if (slot->detail == FR_RING_EXPOSE) {
        scope->sources = fr_scopes_group(&translator->scopes, data, size);
        signal_each(out, FR_OP_SEND, scope, WINDOW_EXPOSED, scope->sources);
    } else if (slot->detail == FR_RING_EXPOSED) {
        signal_each(out, FR_OP_RECEIVE, scope, ACCESS_DONE, scope->sources);
    } else if (slot->detail == FR_RING_APPROACH) {
        /* Some libraries wait for the targets here, and others when the epoch ends. */
        scope->destinations = fr_scopes_group(&translator->scopes, data, size);
        signal_each(out, FR_OP_PROBE, scope, WINDOW_EXPOSED, scope->destinations);
    } else if (slot->detail == FR_RING_APPROACHED) {
        signal_each(out, FR_OP_RECEIVE, scope, WINDOW_EXPOSED, scope->destinations);
        signal_each(out, FR_OP_SEND, scope, ACCESS_DONE, scope->destinations);
    } else if (slot->op.peer >= 0) {
        FR_PUSH(*out, op_for(slot->detail == FR_RING_ACCESS ? FR_OP_ACCESS
                             : slot->detail == FR_RING_LOCK ? FR_OP_LOCK
                                                            : FR_OP_UNLOCK,
                             scope, slot));
    }
}

void fr_translate_plain(fr_translator *translator, const fr_slot *slot, int64_t call_ns)
{
    fr_scopes *scopes = &translator->scopes;
    switch (slot->detail) {
    case FR_RING_SEND:
    case FR_RING_RECEIVE:
        transfer(translator, slot, fr_scopes_find(scopes, slot->op.scope), call_ns);
        break;
    case FR_RING_COLLECTIVE:
        collective(translator, slot, fr_scopes_find(scopes, slot->op.scope), call_ns);
        break;
    case FR_RING_NEIGHBOURS:
        neighbours(translator, slot, fr_scopes_find(scopes, slot->op.scope), call_ns);
        break;
    case FR_RING_PROBE:
    case FR_RING_MATCH:
        probe(translator, slot, fr_scopes_find(scopes, slot->op.scope), call_ns);
        break;
    case FR_RING_TAKE:
        take(translator, slot, call_ns);
        break;
    case FR_RING_START:
        fr_requests_start(&translator->requests, slot->op.request, &translator->ops);
        break;
    case FR_RING_COMPLETE:
    case FR_RING_FREE:
        fr_requests_complete(&translator->requests, slot, call_ns, &translator->ops);
        break;
    case FR_RING_CANCEL:
        fr_requests_cancel(&translator->requests, slot->op.request);
        break;
    default:
        break;
    }
}

void fr_translate(fr_translator *translator, const fr_slot *slot, const void *data, size_t size,
                  int64_t call_ns)
{
    fr_scopes *scopes = &translator->scopes;
    switch (slot->detail) {
    case FR_RING_DEFINE:
        fr_scopes_define(scopes, slot, data, size);
        break;
    case FR_RING_ALIAS:
        fr_scopes_alias(scopes, slot);
        break;
    case FR_RING_FORGET:
        fr_scopes_forget(scopes, slot->op.scope);
        break;
    default:
        if (slot->detail >= FR_RING_ACCESS && slot->detail <= FR_RING_APPROACHED)
            one_sided(translator, slot, fr_scopes_find(scopes, slot->op.scope), data, size);
        else
            fr_translate_plain(translator, slot, call_ns);
    }
}

static void pending_peer(fr_ops *out, fr_op_kind kind, const fr_scope *scope, int32_t peer,
                         int32_t tag)
{
    if (peer != FR_PEER_NONE)
        FR_PUSH(*out, op_for(kind, scope, &(fr_slot){.op = {.peer = peer, .tag = tag}}));
}

void fr_translate_pending(fr_translator *translator, const fr_ring_call *call,
                          const uint64_t *requests)
{
    const fr_scope *scope = fr_scopes_find(&translator->scopes, call->scope);
    fr_ops *out = &translator->ops;
    switch (call->awaits) {
    case FR_AWAITS_PEERS:
        pending_peer(out, FR_OP_SEND, scope, call->destination, call->destination_tag);
        pending_peer(out, FR_OP_RECEIVE, scope, call->source, call->source_tag);
        break;
    case FR_AWAITS_COLLECTIVE:
        FR_PUSH(*out, (fr_op){.kind = FR_OP_COLLECTIVE,
                              .detail = FR_PATTERN_LOOSE,
                              .peer = FR_PEER_NONE,
                              .scope = scope->id});
        break;
    case FR_AWAITS_NEIGHBOURS:
        signal_each(out, FR_OP_SEND, scope, NEIGHBOUR_DATA, scope->destinations);
        signal_each(out, FR_OP_RECEIVE, scope, NEIGHBOUR_DATA, scope->sources);
        break;
    case FR_AWAITS_REQUESTS:
        for (uint32_t i = 0; i < call->request_count && i < FR_RING_REQUESTS; i++)
            fr_requests_describe(&translator->requests, requests[i], out);
        break;
    case FR_AWAITS_TEAM:
        FR_PUSH(*out, (fr_op){.kind = FR_OP_GATHER, .detail = FR_SYNC_TEAM, .scope = call->scope});
        break;
    case FR_AWAITS_ORIGINS:
        signal_each(out, FR_OP_RECEIVE, scope, ACCESS_DONE, scope->sources);
        break;
    case FR_AWAITS_TARGETS:
        signal_each(out, FR_OP_RECEIVE, scope, WINDOW_EXPOSED, scope->destinations);
        break;
    default:
        break;
    }
}

void fr_translator_free(fr_translator *translator)
{
    fr_scopes_free(&translator->scopes);
    fr_requests_free(&translator->requests);
    free(translator->ops.at);
}

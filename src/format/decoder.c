#include "format/codec.h"

#include "format/layout.h"

typedef struct {
    uint64_t scope, number;
    int32_t peer, tag;
} channel;

typedef struct {
    fr_cursor shape, times, values;
    int64_t last_ns;
    FR_VEC(channel) channels;
    FR_VEC(fr_op) ops;
    fr_file_op file;
    uint32_t last_file;
    uint64_t file_ends[FR_RECENT_FILES], last_sync[FR_SYNC_COUNT][2];
} decoder;

static bool has_failed(const decoder *in)
{
    return in->shape.failed || in->times.failed || in->values.failed;
}

static int32_t get_peer(fr_cursor *cursor)
{
    int64_t peer = fr_get_signed(cursor);
    return peer >= FR_PEER_OUTSIDE && peer < FR_MAX_RANKS ? (int32_t)peer
                                                          : (int32_t)fr_cursor_fail(cursor);
}

static channel *get_channel(decoder *in)
{
    uint64_t local = fr_get_below(&in->shape, in->channels.count + 1);
    if (local)
        return &in->channels.at[local - 1];
    channel defined = {.scope = fr_get(&in->shape)};
    defined.peer = get_peer(&in->shape);
    defined.tag = (int32_t)fr_get_signed(&in->shape);
    defined.number = fr_get(&in->values) - 1; /* 0 wraps to FR_NUMBER_UNKNOWN */
    FR_PUSH(in->channels, defined);
    return &FR_LAST(in->channels);
}

static fr_op get_op(decoder *in, const fr_event *event)
{
    fr_op op = {.kind = (uint8_t)fr_get_below(&in->shape, FR_OP_KIND_COUNT)};
    if (fr_op_is_sync(&op)) {
        op.detail = (uint8_t)fr_get_below(&in->shape, FR_SYNC_COUNT);
        op.scope = in->last_sync[op.detail][0] += (uint64_t)fr_get_signed(&in->values);
        op.bytes = in->last_sync[op.detail][1] += (uint64_t)fr_get_signed(&in->values);
        return op;
    }
    op.flags = (uint16_t)fr_get(&in->shape);
    op.request = (uint32_t)fr_get_below(&in->shape, FR_MAX_REQUESTS);
    if (!fr_op_has_channel(&op))
        return op;
    channel *used = get_channel(in);
    op.scope = used->scope;
    op.peer = used->peer;
    op.tag = used->tag;
    op.number = used->number;
    if (used->number != FR_NUMBER_UNKNOWN)
        used->number += fr_op_is_counted(event, &op);
    op.bytes = fr_get(&in->values);
    if (op.kind == FR_OP_COLLECTIVE) {
        op.detail = (uint8_t)fr_get_below(&in->shape, FR_PATTERN_COUNT);
        op.peer = get_peer(&in->shape);
    }
    return op;
}

static fr_file_op get_file_op(decoder *in)
{
    fr_file_op op = {.action = (uint8_t)fr_get_below(&in->shape, FR_FILE_ACTION_COUNT),
                     .offset = FR_OFFSET_UNKNOWN};
    op.flags = (uint16_t)fr_get_below(&in->shape, FR_FILE_FLAGS + 1);
    op.error = (uint8_t)fr_get_below(&in->shape, UINT8_MAX + 1);
    op.file = in->last_file += (uint32_t)fr_get_signed(&in->shape);
    uint64_t *end = &in->file_ends[op.file % FR_RECENT_FILES];
    bool placed = fr_get_below(&in->shape, 2);
    if (placed)
        op.offset = *end + (uint64_t)fr_get_signed(&in->values);
    op.bytes = fr_get_below(&in->values, FR_MAX_TIME_NS);
    op.moved = op.bytes + (uint64_t)fr_get_signed(&in->values);
    if (placed)
        *end = op.offset + op.bytes;
    return op;
}

static void get_event(decoder *in, fr_event *event)
{
    *event = (fr_event){.kind = (uint8_t)fr_get_below(&in->shape, FR_EVENT_KIND_COUNT)};
    event->thread = (uint32_t)fr_get_below(&in->shape, FR_MAX_THREADS);
    unsigned fields = fr_event_fields[event->kind];
    int64_t step_ns = fr_get_signed(&in->times);
    if (step_ns < -in->last_ns || step_ns >= FR_MAX_TIME_NS - in->last_ns)
        step_ns = (int64_t)fr_cursor_fail(&in->times);
    event->begin_ns = event->end_ns = in->last_ns + step_ns;
    if (fields & FR_HAS_ID)
        event->id = (uint32_t)fr_get(event->kind == FR_EVENT_SAMPLE ? &in->values : &in->shape);
    if (fields & FR_HAS_DURATION)
        event->end_ns +=
            (int64_t)fr_get_below(&in->times, (uint64_t)(FR_MAX_TIME_NS - event->begin_ns));
    in->last_ns = event->end_ns;
    if (fields & FR_HAS_COUNT)
        event->count = fr_get_below(&in->values, FR_MAX_TIME_NS);
    if (fields & FR_HAS_AMOUNT)
        event->amount_ns = (int64_t)fr_get_below(&in->times, FR_MAX_TIME_NS);
    if (fields & FR_HAS_FILE) {
        in->file = get_file_op(in);
        event->file = &in->file;
        event->kind = event->kind == FR_EVENT_FILE_CALL ? FR_EVENT_CALL : event->kind;
    }
    if (fields & FR_HAS_OPS) {
        in->ops.count = 0;
        for (uint64_t left = fr_get_below(&in->shape, FR_MAX_REQUESTS); left && !has_failed(in);
             left--)
            FR_PUSH(in->ops, get_op(in, event));
        event->ops = in->ops.at;
        event->op_count = (uint32_t)in->ops.count;
    }
}

bool fr_decode_events(fr_cursor payload, fr_event_sink *sink, void *context)
{
    decoder in = {.shape = fr_get_block(&payload)};
    in.times = fr_get_block(&payload);
    in.values = fr_get_block(&payload);
    while (in.shape.at < in.shape.end && !has_failed(&in)) {
        fr_event event;
        get_event(&in, &event);
        if (!has_failed(&in))
            sink(context, &event);
    }
    FR_FREE(in.channels.at, in.ops.at);
    return !has_failed(&in);
}

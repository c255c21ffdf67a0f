/* Events go into three columns: their shape, their times, and their other values. A program's
 * loops make the first repeat exactly, so zstd all but removes it. */
#include "format/codec.h"

#include "base/index.h"
#include "format/layout.h"

enum { CHUNK_TARGET_BYTES = 1 << 18, RECENT_CHANNELS = 1 << 8 };

typedef struct {
    uint64_t scope;
    int32_t peer, tag;
    uint64_t kind;
} channel_key;

typedef struct {
    channel_key key;
    uint64_t count;
    uint32_t chunk; /* serial + 1 of the chunk in which `local` holds, or 0 */
    uint32_t local;
} channel;

struct fr_encoder {
    fr_chunk_writer *writer;
    fr_chunk_header header;
    fr_bytes shape, times, values, payload;
    int64_t last_ns;
    fr_index channel_index;
    FR_VEC(channel) channels;
    uint32_t local_count;
    bool counts_known;
    void (*hook)(void *);
    void *hook_context;
    uint32_t recent[RECENT_CHANNELS]; /* by a cheap hash: a channel + 1 */
};

fr_encoder *fr_encoder_new(fr_chunk_writer *writer, uint32_t process)
{
    fr_encoder *encoder = FR_NEW(fr_encoder, 1);
    encoder->writer = writer;
    encoder->header = (fr_chunk_header){.type = FR_CHUNK_EVENTS, .process = process};
    encoder->counts_known = true;
    return encoder;
}

void fr_encoder_before_writing(fr_encoder *encoder, void (*hook)(void *), void *context)
{
    encoder->hook = hook;
    encoder->hook_context = context;
}

static channel_key key_of(const fr_op *op)
{
    if (op->kind == FR_OP_COLLECTIVE)
        return (channel_key){op->scope, FR_PEER_NONE, 0, op->kind};
    return (channel_key){op->scope, op->peer, op->tag, op->kind};
}

/* NULL for a channel past the limit. */
static channel *find_channel(fr_encoder *encoder, const channel_key *key)
{
    uint32_t *recent = &encoder->recent[(key->scope + (uint32_t)key->peer * UINT64_C(29) +
                                         (uint32_t)key->tag * UINT64_C(4) + key->kind) %
                                        RECENT_CHANNELS];
    channel *guess = *recent ? &encoder->channels.at[*recent - 1] : NULL;
    if (guess && guess->key.scope == key->scope && guess->key.peer == key->peer &&
        guess->key.tag == key->tag && guess->key.kind == key->kind)
        return guess;
    uint32_t number = encoder->channels.count < FR_MAX_COUNTED_CHANNELS
                          ? fr_index_add(&encoder->channel_index, key, sizeof *key)
                          : fr_index_find(&encoder->channel_index, key, sizeof *key);
    if (number == FR_NONE)
        return NULL;
    FR_EXTEND(encoder->channels, (size_t)number + 1);
    *recent = number + 1;
    encoder->channels.at[number].key = *key;
    return &encoder->channels.at[number];
}

/* Refers to the channel by its position in this chunk, or by 0 and its definition. */
static void put_channel(fr_encoder *encoder, const fr_op *op, bool counted)
{
    channel_key key = key_of(op);
    channel *known = find_channel(encoder, &key);
    if (known && known->chunk == encoder->header.serial + 1) {
        fr_put(&encoder->shape, known->local);
    } else {
        fr_put(&encoder->shape, 0);
        fr_put(&encoder->shape, key.scope);
        fr_put_signed(&encoder->shape, key.peer);
        fr_put_signed(&encoder->shape, key.tag);
        fr_put(&encoder->values, known && encoder->counts_known ? known->count + 1 : 0);
        encoder->local_count++;
        if (known)
            *known = (channel){key, known->count, encoder->header.serial + 1, encoder->local_count};
    }
    if (known)
        known->count += counted;
}

static void put_op(fr_encoder *encoder, const fr_event *event, const fr_op *op)
{
    fr_put(&encoder->shape, op->kind);
    fr_put(&encoder->shape, op->flags);
    fr_put(&encoder->shape, op->request);
    if (!fr_op_has_channel(op))
        return;
    put_channel(encoder, op, fr_op_is_counted(event, op));
    fr_put(&encoder->values, op->bytes);
    if (op->kind == FR_OP_COLLECTIVE) {
        fr_put(&encoder->shape, op->detail);
        fr_put_signed(&encoder->shape, op->peer);
    }
}

void fr_encoder_add(fr_encoder *encoder, const fr_event *event)
{
    fr_chunk_header *header = &encoder->header;
    unsigned fields = fr_event_fields[event->kind];
    int64_t end_ns = fields & FR_HAS_DURATION ? event->end_ns : event->begin_ns;
    bool first = encoder->shape.count == 0;
    header->begin_ns = first ? event->begin_ns : fr_min(header->begin_ns, event->begin_ns);
    header->end_ns = first ? end_ns : fr_max(header->end_ns, end_ns);
    if (event->kind >= FR_EVENT_CALL && event->kind <= FR_EVENT_MORE_POLLS)
        header->calls += event->kind == FR_EVENT_CALL ? 1 : event->count;

    fr_put(&encoder->shape, event->kind);
    fr_put(&encoder->shape, event->thread);
    fr_put_signed(&encoder->times, event->begin_ns - encoder->last_ns);
    encoder->last_ns = end_ns;
    if (fields & FR_HAS_ID)
        fr_put(event->kind == FR_EVENT_SAMPLE ? &encoder->values : &encoder->shape, event->id);
    if (fields & FR_HAS_DURATION)
        fr_put(&encoder->times, (uint64_t)(end_ns - event->begin_ns));
    if (fields & FR_HAS_COUNT)
        fr_put(&encoder->values, event->count);
    if (fields & FR_HAS_AMOUNT)
        fr_put(&encoder->times, (uint64_t)event->amount_ns);
    if (fields & FR_HAS_OPS) {
        fr_put(&encoder->shape, event->op_count);
        for (uint32_t i = 0; i < event->op_count; i++)
            put_op(encoder, event, &event->ops[i]);
    }
    if (encoder->shape.count + encoder->times.count + encoder->values.count >= CHUNK_TARGET_BYTES)
        fr_encoder_flush(encoder);
}

void fr_encoder_skip(fr_encoder *encoder, const fr_event *event)
{
    for (uint32_t i = 0; i < event->op_count; i++) {
        if (!fr_op_is_counted(event, &event->ops[i]))
            continue;
        channel_key key = key_of(&event->ops[i]);
        channel *known = find_channel(encoder, &key);
        /* Its next use defines it afresh, with the count that the decoder could not follow. */
        if (known)
            *known = (channel){.key = key, .count = known->count + 1};
    }
}

void fr_encoder_forget_counts(fr_encoder *encoder)
{
    encoder->counts_known = false;
    for (size_t i = 0; i < encoder->channels.count; i++)
        encoder->channels.at[i].chunk = 0;
}

void fr_encoder_flush(fr_encoder *encoder)
{
    if (encoder->shape.count == 0)
        return;
    fr_bytes *columns[] = {&encoder->shape, &encoder->times, &encoder->values};
    encoder->payload.count = 0;
    for (size_t i = 0; i < FR_COUNT(columns); i++) {
        fr_put_block(&encoder->payload, columns[i]->at, columns[i]->count);
        columns[i]->count = 0;
    }
    if (encoder->hook)
        encoder->hook(encoder->hook_context);
    fr_chunk_write(encoder->writer, encoder->header, &encoder->payload);
    encoder->header.serial++;
    encoder->header.calls = 0;
    encoder->last_ns = 0;
    encoder->local_count = 0;
}

void fr_encoder_free(fr_encoder *encoder)
{
    if (!encoder)
        return;
    free(encoder->shape.at);
    free(encoder->times.at);
    free(encoder->values.at);
    free(encoder->payload.at);
    free(encoder->channels.at);
    fr_index_free(&encoder->channel_index);
    free(encoder);
}

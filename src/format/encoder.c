/* Events go into three columns: their shape, their times, and their other values. A program's
 * loops make the first repeat exactly, so zstd all but removes it. */
#include "format/codec.h"

#include <string.h>

#include "base/containers/index.h"
#include "format/layout.h"

enum {
    CHUNK_TARGET_BYTES = 1 << 18,
    RECENT_CHANNELS = 1 << 8,
    ROUND_CHANNELS = 64,
    NUMBERS_IN_A_COLUMN = 10 /* for an event or an operation */
};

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

typedef struct {
    uint32_t serial, local_count; /* as they were at its beginning */
    size_t shape[2], values[2]; /* where it begins and ends */
    size_t counted;
    uint32_t channels[ROUND_CHANNELS]; /* whose counts it has raised */
} encoded_round;

struct fr_encoder {
    fr_chunk_writer *writer;
    fr_chunk_header header;
    fr_bytes shape, times, values, payload;
    size_t chunk_bytes;
    size_t used, room; /* in all columns together; in each */
    int64_t last_ns;
    uint32_t last_file;
    uint64_t file_ends[FR_RECENT_FILES], last_sync[FR_SYNC_COUNT][2];
    fr_index channel_index;
    FR_VEC(channel) channels;
    uint32_t local_count;
    bool counts_known;
    encoded_round round;
    fr_writer_choice *choose;
    void *choice_context;
    uint32_t recent[RECENT_CHANNELS]; /* by a cheap hash: a channel + 1 */
};

fr_encoder *fr_encoder_new(fr_chunk_writer *writer, uint32_t process)
{
    fr_encoder *encoder = FR_NEW(fr_encoder, 1);
    encoder->writer = writer;
    encoder->header =
        (fr_chunk_header){.type = FR_CHUNK_EVENTS, .process = process, .begin_ns = INT64_MAX};
    encoder->counts_known = true;
    encoder->chunk_bytes = CHUNK_TARGET_BYTES;
    return encoder;
}

void fr_encoder_limit_chunks(fr_encoder *encoder, size_t bytes)
{
    encoder->chunk_bytes =
        (size_t)fr_clamp((int64_t)bytes, CHUNK_TARGET_BYTES / 64, CHUNK_TARGET_BYTES);
}

void fr_encoder_route(fr_encoder *encoder, fr_writer_choice *choose, void *context)
{
    encoder->choose = choose;
    encoder->choice_context = context;
}

static channel_key key_of(const fr_op *op)
{
    if (op->kind == FR_OP_COLLECTIVE)
        return (channel_key){op->scope, FR_PEER_NONE, 0, op->kind};
    return (channel_key){op->scope, op->peer, op->tag, op->kind};
}

static uint32_t look_up_channel(fr_encoder *encoder, channel_key key)
{
    uint32_t number = encoder->channels.count < FR_MAX_COUNTED_CHANNELS
                          ? fr_index_add(&encoder->channel_index, &key, sizeof key)
                          : fr_index_find(&encoder->channel_index, &key, sizeof key);
    if (number == encoder->channels.count)
        FR_PUSH(encoder->channels, (channel){.key = key});
    return number;
}

/* NULL for a channel past the limit. */
static inline channel *find_channel(fr_encoder *encoder, channel_key key)
{
    uint32_t *recent = &encoder->recent[(key.scope + (uint32_t)key.peer * UINT64_C(29) +
                                         (uint32_t)key.tag * UINT64_C(4) + key.kind) %
                                        RECENT_CHANNELS];
    channel *guess = *recent ? &encoder->channels.at[*recent - 1] : NULL;
    if (guess && guess->key.scope == key.scope && guess->key.peer == key.peer &&
        guess->key.tag == key.tag && guess->key.kind == key.kind)
        return guess;
    *recent = look_up_channel(encoder, key) + 1;
    return *recent ? &encoder->channels.at[*recent - 1] : NULL;
}

/* Where the next byte of each column goes. */
typedef struct {
    uint8_t *shape, *times, *values;
} pens;

/* Refers to the channel by its position in this chunk, or by 0 and its definition. */
static inline void put_channel(fr_encoder *encoder, pens *to, const fr_op *op, bool counted)
{
    channel_key key = key_of(op);
    channel *known = find_channel(encoder, key);
    if (known && known->chunk == encoder->header.serial + 1) {
        to->shape = fr_write(to->shape, known->local);
    } else {
        to->shape = fr_write_signed(
            fr_write_signed(fr_write(fr_write(to->shape, 0), key.scope), key.peer), key.tag);
        to->values = fr_write(to->values, known && encoder->counts_known ? known->count + 1 : 0);
        encoder->local_count++;
        if (known)
            *known = (channel){key, known->count, encoder->header.serial + 1, encoder->local_count};
    }
    if (known && counted) {
        known->count++;
        encoder->round.channels[encoder->round.counted++ % ROUND_CHANNELS] =
            (uint32_t)(known - encoder->channels.at);
    }
}

static inline __attribute__((always_inline)) void put_op(fr_encoder *encoder, pens *to,
                                                         const fr_event *event, const fr_op *op)
{
    if (fr_op_is_sync(op)) {
        uint64_t *last = encoder->last_sync[op->detail];
        to->shape = fr_write(fr_write(to->shape, op->kind), op->detail);
        to->values = fr_write_signed(fr_write_signed(to->values, (int64_t)(op->scope - last[0])),
                                     (int64_t)(op->bytes - last[1]));
        last[0] = op->scope;
        last[1] = op->bytes;
        encoder->round.counted = ROUND_CHANNELS + 1; /* differences cannot be repeated */
        return;
    }
    to->shape = fr_write(fr_write(fr_write(to->shape, op->kind), op->flags), op->request);
    if (!fr_op_has_channel(op))
        return;
    put_channel(encoder, to, op, fr_op_is_counted(event, op));
    to->values = fr_write(to->values, op->bytes);
    if (op->kind == FR_OP_COLLECTIVE)
        to->shape = fr_write_signed(fr_write(to->shape, op->detail), op->peer);
}

static void put_file_op(fr_encoder *encoder, pens *to, const fr_file_op *op)
{
    to->shape = fr_write(fr_write(fr_write(to->shape, op->action), op->flags), op->error);
    to->shape = fr_write_signed(to->shape, (int64_t)op->file - encoder->last_file);
    encoder->last_file = op->file;
    uint64_t *end = &encoder->file_ends[op->file % FR_RECENT_FILES];
    bool placed = op->offset != FR_OFFSET_UNKNOWN;
    to->shape = fr_write(to->shape, placed);
    if (placed) {
        to->values = fr_write_signed(to->values, (int64_t)(op->offset - *end));
        *end = op->offset + op->bytes;
    }
    to->values = fr_write_signed(fr_write(to->values, op->bytes), (int64_t)(op->moved - op->bytes));
}

static inline __attribute__((always_inline)) void put_event(fr_encoder *encoder, pens *to,
                                                            const fr_event *event, unsigned fields)
{
    fr_chunk_header *header = &encoder->header;
    int64_t begin_ns = event->begin_ns,
            end_ns = fields & FR_HAS_DURATION ? event->end_ns : begin_ns,
            step_ns = begin_ns - encoder->last_ns;
    header->begin_ns = fr_min(header->begin_ns, begin_ns);
    header->end_ns = fr_max(header->end_ns, end_ns);
    if (event->kind >= FR_EVENT_CALL && event->kind <= FR_EVENT_MORE_POLLS)
        header->calls += fields & FR_HAS_COUNT ? event->count : 1;
    else if (event->kind == FR_EVENT_TOTAL_CALLS ||
             (event->kind == FR_EVENT_FILE && event->file->flags & FR_FILE_BUFFERED))
        header->calls += event->count;
    encoder->last_ns = end_ns;

    to->shape = fr_write(fr_write(to->shape, fields == fr_event_fields[FR_EVENT_FILE_CALL]
                                                 ? FR_EVENT_FILE_CALL
                                                 : event->kind),
                         event->thread);
    to->times = fr_write_signed(to->times, step_ns);
    if (fields == FR_HAS_ID && event->kind == FR_EVENT_SAMPLE)
        to->values = fr_write(to->values, event->id);
    else if (fields & FR_HAS_ID)
        to->shape = fr_write(to->shape, event->id);
    if (fields & FR_HAS_DURATION)
        to->times = fr_write(to->times, (uint64_t)(end_ns - begin_ns));
    if (fields & FR_HAS_COUNT)
        to->values = fr_write(to->values, event->count);
    if (fields & FR_HAS_AMOUNT)
        to->times = fr_write(to->times, (uint64_t)event->amount_ns);
    if (fields & FR_HAS_FILE)
        put_file_op(encoder, to, event->file);
    if (fields & FR_HAS_OPS) {
        to->shape = fr_write(to->shape, event->op_count);
        for (const fr_op *op = event->ops, *end = op + event->op_count; op < end; op++)
            put_op(encoder, to, event, op);
    }
}

static inline pens make_room(fr_encoder *encoder, size_t bytes)
{
    fr_bytes *shape = &encoder->shape, *times = &encoder->times, *values = &encoder->values;
    size_t room = encoder->used + bytes;
    if (room > encoder->room) {
        encoder->room = room + room / 2;
        FR_RESERVE(*shape, encoder->room);
        FR_RESERVE(*times, encoder->room);
        FR_RESERVE(*values, encoder->room);
    }
    return (pens){shape->at + shape->count, times->at + times->count, values->at + values->count};
}

static inline void put_down(fr_encoder *encoder, pens to)
{
    encoder->shape.count = (size_t)(to.shape - encoder->shape.at);
    encoder->times.count = (size_t)(to.times - encoder->times.at);
    encoder->values.count = (size_t)(to.values - encoder->values.at);
    encoder->used = encoder->shape.count + encoder->times.count + encoder->values.count;
    if (encoder->used >= encoder->chunk_bytes)
        fr_encoder_flush(encoder);
}

void fr_encoder_add(fr_encoder *encoder, const fr_event *event)
{
    pens to = make_room(encoder,
                        (1 + (size_t)event->op_count) * NUMBERS_IN_A_COLUMN * FR_MAX_VARINT_BYTES);
    /* Nearly all events are calls, and with their fields known the compiler drops the tests. */
    if (event->kind == FR_EVENT_CALL && !event->file)
        put_event(encoder, &to, event, fr_event_fields[FR_EVENT_CALL]);
    else
        put_event(encoder, &to, event,
                  fr_event_fields[event->kind == FR_EVENT_CALL ? FR_EVENT_FILE_CALL : event->kind]);
    put_down(encoder, to);
}

void fr_encoder_begin_round(fr_encoder *encoder)
{
    encoded_round *round = &encoder->round;
    round->serial = encoder->header.serial;
    round->local_count = encoder->local_count;
    round->shape[0] = encoder->shape.count;
    round->values[0] = encoder->values.count;
    round->counted = 0;
}

void fr_encoder_end_round(fr_encoder *encoder)
{
    encoder->round.shape[1] = encoder->shape.count;
    encoder->round.values[1] = encoder->values.count;
}

bool fr_encoder_repeat(fr_encoder *encoder, const int64_t *times_ns, size_t calls)
{
    const encoded_round *round = &encoder->round;
    if (round->serial != encoder->header.serial || round->local_count != encoder->local_count ||
        round->counted > ROUND_CHANNELS || !calls)
        return false;
    size_t shape_bytes = round->shape[1] - round->shape[0],
           value_bytes = round->values[1] - round->values[0];
    pens to = make_room(encoder, shape_bytes + value_bytes + 2 * calls * FR_MAX_VARINT_BYTES);
    to.shape = mempcpy(to.shape, encoder->shape.at + round->shape[0], shape_bytes);
    to.values = mempcpy(to.values, encoder->values.at + round->values[0], value_bytes);
    int64_t last_ns = encoder->last_ns;
    for (const int64_t *ns = times_ns; ns < times_ns + 2 * calls; last_ns = ns[1], ns += 2)
        to.times = fr_write(fr_write_signed(to.times, ns[0] - last_ns), (uint64_t)(ns[1] - ns[0]));
    encoder->last_ns = last_ns;
    encoder->header.end_ns = fr_max(encoder->header.end_ns, last_ns);
    encoder->header.calls += calls;
    for (size_t i = 0; i < round->counted; i++)
        encoder->channels.at[round->channels[i]].count++;
    put_down(encoder, to);
    return true;
}

void fr_encoder_skip(fr_encoder *encoder, const fr_event *event)
{
    for (uint32_t i = 0; i < event->op_count; i++) {
        if (!fr_op_is_counted(event, &event->ops[i]))
            continue;
        channel_key key = key_of(&event->ops[i]);
        channel *known = find_channel(encoder, key);
        /* Its next use defines it afresh, with the count that the decoder could not follow. */
        if (known)
            *known = (channel){.key = key, .count = known->count + 1};
    }
}

void fr_encoder_forget_counts(fr_encoder *encoder)
{
    encoder->counts_known = false;
    FR_EACH (each, encoder->channels)
        each->chunk = 0;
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
    fr_chunk_write(encoder->choose ? encoder->choose(encoder->choice_context) : encoder->writer,
                   encoder->header, &encoder->payload);
    encoder->header.serial++;
    encoder->header.calls = encoder->used = 0;
    encoder->header.begin_ns = INT64_MAX;
    encoder->header.end_ns = 0;
    encoder->last_ns = 0;
    encoder->local_count = encoder->last_file = 0;
    memset(encoder->last_sync, 0, sizeof encoder->last_sync);
    memset(encoder->file_ends, 0, sizeof encoder->file_ends);
}

void fr_encoder_free(fr_encoder *encoder)
{
    if (!encoder)
        return;
    FR_FREE(encoder->shape.at, encoder->times.at, encoder->values.at, encoder->payload.at,
            encoder->channels.at);
    fr_index_free(&encoder->channel_index);
    free(encoder);
}

/* Encodes one process's events into chunks that can each be decoded alone. */
#ifndef FR_FORMAT_CODEC_H
#define FR_FORMAT_CODEC_H

#include "format/chunk.h"
#include "format/event.h"

/* Past this many channels in one process, further ones are stored without numbers. */
enum { FR_MAX_COUNTED_CHANNELS = 1 << 16 };

typedef struct fr_encoder fr_encoder;

/* Borrows `writer`, to which it sends each chunk as it fills. */
fr_encoder *fr_encoder_new(fr_chunk_writer *writer, uint32_t process);
/* Has `choose` name the writer for each chunk. It may first write what the chunk refers to. */
typedef fr_chunk_writer *fr_writer_choice(void *context);
void fr_encoder_route(fr_encoder *encoder, fr_writer_choice *choose, void *context);
/* Ends chunks at about that size before compression, within limits. */
void fr_encoder_limit_chunks(fr_encoder *encoder, size_t bytes);
/* Numbers the event's operations itself; their `number` is ignored. */
void fr_encoder_add(fr_encoder *encoder, const fr_event *event);
/* Marks the calls that are added between these two as a round, which can then be added again with
 * other times: a start and an end for each call. Repeating fails, and adds nothing, if the round
 * has used a channel for the first time or a new chunk has begun. */
void fr_encoder_begin_round(fr_encoder *encoder);
void fr_encoder_end_round(fr_encoder *encoder);
bool fr_encoder_repeat(fr_encoder *encoder, const int64_t *times_ns, size_t calls);
/* Leaves the event out, but counts its operations, so that later ones keep their numbers. */
void fr_encoder_skip(fr_encoder *encoder, const fr_event *event);
/* Operations were lost uncounted: from now on none has a number. */
void fr_encoder_forget_counts(fr_encoder *encoder);
/* Writes the current chunk, if it holds anything. */
void fr_encoder_flush(fr_encoder *encoder);
void fr_encoder_free(fr_encoder *encoder);

/* Sends a chunk's events to `sink`. Returns false, perhaps after some, if it is malformed. */
bool fr_decode_events(fr_cursor payload, fr_event_sink *sink, void *context);

#endif

/* The reading end of one thread's ring and of its samples. Nothing in them is trusted. */
#ifndef FR_RECORD_COLLECTOR_FEED_H
#define FR_RECORD_COLLECTOR_FEED_H

#include "format/link.h"
#include "format/ring.h"
#include "format/varint.h"
#include "record/collector/python_notes.h"
#include "record/collector/rate.h"

typedef struct {
    int64_t ns;
    uint64_t address;
    /* Either may be NULL. The feed owns them. */
    fr_ring_stack *stack;
    fr_python_stack *python;
    fr_mode mode;
    uint32_t repeats; /* it stands for that many more samples */
} fr_raw_sample;

typedef struct {
    fr_slot slot;
    uint32_t data_begin, data_end;
} fr_staged_slot;

typedef struct {
    fr_ring *ring;
    fr_slot *slots;
    uint64_t base, slot_count, most_slots; /* see fr_ring_shape */
    uint64_t head, tail;
    void *perf; /* NULL without a perf event */
    size_t perf_bytes;
    int stack_event; /* writes to the same memory; or -1 */
    int64_t perf_offset_ns;
    int64_t period_ns, tick_ns; /* that a sample of the run, and one of the timer, stands for */
    int64_t owed_ns; /* of the timer's, what has made no sample yet */
    fr_python_notes python;
    bool broken; /* the ring made no sense, and is no longer read */

    /* The record being read. Once it is whole, its last slot is the timed one. */
    FR_VEC(fr_staged_slot) record;
    fr_bytes data;
    uint32_t data_used;

    FR_VEC(fr_raw_sample) samples;
    size_t next_sample;
    uint64_t lost_samples;
} fr_feed;

static inline size_t fr_feed_index(const fr_feed *feed, uint64_t position)
{
    return (position - feed->base) & (feed->slot_count - 1);
}

/* Maps what a thread has sent, and answers it. Borrows the descriptors. */
bool fr_feed_open(fr_feed *feed, const fr_link_message *hello, const int fds[FR_LINK_FDS],
                  const fr_sample_rate *rate, bool can_write);
/* Takes note of how far the thread has written, and fetches its samples. */
void fr_feed_look(fr_feed *feed);
/* Reads on to the end of a record, or to a site's definition or FR_SLOT_LOST. Returns that slot,
 * or NULL if there is none yet. Returns the same one until it is consumed. */
const fr_staged_slot *fr_feed_peek(fr_feed *feed);
void fr_feed_consume(fr_feed *feed);
/* Copies the call that the thread is in. Returns false if the feed has not caught up with it. */
bool fr_feed_current_call(const fr_feed *feed, fr_ring_call *call, uint64_t *requests);
/* Leaves the `ring` itself mapped, for fr_ring_close. */
void fr_feed_close(fr_feed *feed);

void fr_ring_acknowledge(fr_ring *ring);
void fr_ring_close(fr_ring *ring);

#endif

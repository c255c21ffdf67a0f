/* Which fields each event and operation stores. Shared by the encoder and the decoder alone. */
#ifndef FR_FORMAT_LAYOUT_H
#define FR_FORMAT_LAYOUT_H

#include "format/event.h"

enum {
    FR_HAS_ID = 1,
    FR_HAS_DURATION = 2,
    FR_HAS_COUNT = 4,
    FR_HAS_AMOUNT = 8,
    FR_HAS_OPS = 16,
    FR_HAS_FILE = 32,
    FR_HAS_POLLS = FR_HAS_ID | FR_HAS_DURATION | FR_HAS_COUNT | FR_HAS_AMOUNT,
};

static const uint8_t fr_event_fields[FR_EVENT_KIND_COUNT] = {
    [FR_EVENT_THREAD_END] = FR_HAS_COUNT,
    [FR_EVENT_CALL] = FR_HAS_ID | FR_HAS_DURATION | FR_HAS_OPS,
    [FR_EVENT_POLLS] = FR_HAS_POLLS,
    [FR_EVENT_BUSY_POLLS] = FR_HAS_POLLS,
    [FR_EVENT_MORE_POLLS] = FR_HAS_ID | FR_HAS_COUNT,
    [FR_EVENT_SAMPLE] = FR_HAS_ID,
    [FR_EVENT_BURST_OFF_CPU] = FR_HAS_COUNT | FR_HAS_AMOUNT,
    [FR_EVENT_CALL_OFF_CPU] = FR_HAS_COUNT | FR_HAS_AMOUNT,
    [FR_EVENT_CPU] = FR_HAS_ID,
    [FR_EVENT_REGION_BEGIN] = FR_HAS_ID,
    [FR_EVENT_REGION_END] = FR_HAS_ID,
    [FR_EVENT_LOST] = FR_HAS_COUNT,
    [FR_EVENT_LOST_SAMPLES] = FR_HAS_COUNT,
    [FR_EVENT_STALL] = FR_HAS_AMOUNT,
    [FR_EVENT_OPEN_REGION] = FR_HAS_ID,
    [FR_EVENT_TOTAL_BURSTS] = FR_HAS_COUNT | FR_HAS_AMOUNT,
    [FR_EVENT_TOTAL_CALLS] = FR_HAS_ID | FR_HAS_COUNT | FR_HAS_AMOUNT,
    [FR_EVENT_TOTAL_SAMPLES] = FR_HAS_ID | FR_HAS_COUNT,
    [FR_EVENT_TOTAL_MESSAGES] = FR_HAS_ID | FR_HAS_COUNT | FR_HAS_AMOUNT,
    [FR_EVENT_TOTAL_ACCESSES] = FR_HAS_COUNT | FR_HAS_AMOUNT,
    [FR_EVENT_PENDING] = FR_HAS_ID | FR_HAS_DURATION | FR_HAS_OPS,
    [FR_EVENT_STACK] = FR_HAS_ID | FR_HAS_COUNT,
    [FR_EVENT_FILE] = FR_HAS_ID | FR_HAS_COUNT | FR_HAS_AMOUNT | FR_HAS_FILE,
    [FR_EVENT_FILE_CALL] = FR_HAS_ID | FR_HAS_DURATION | FR_HAS_OPS | FR_HAS_FILE,
};

/* Offsets are stored as the distance from the end of the transfer before, on the same file. */
enum { FR_RECENT_FILES = 16 };

static inline bool fr_op_is_sync(const fr_op *op)
{
    return op->kind >= FR_OP_SIGNAL;
}

/* The other operations of MPI refer to a request alone. */
static inline bool fr_op_has_channel(const fr_op *op)
{
    return op->kind <= FR_OP_UNLOCK;
}

/* A pending call shows the number that its operation will get, and does not use it up. */
static inline bool fr_op_is_counted(const fr_event *event, const fr_op *op)
{
    return event->kind == FR_EVENT_CALL && op->kind <= FR_OP_COLLECTIVE;
}

#endif

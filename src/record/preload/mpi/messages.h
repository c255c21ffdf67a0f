/* Sends, receives and probes. Compiled into the wrappers: see wrappers.c. */
#ifndef FR_RECORD_PRELOAD_MPI_MESSAGES_H
#define FR_RECORD_PRELOAD_MPI_MESSAGES_H

#include "record/preload/mpi/wrapper.h"

static inline void announce_peers(const fr_mpi_call *call)
{
    fr_ring_call *current = fr_mpi_awaits(call, FR_AWAITS_PEERS, fr_handle_of(call, 'm'));
    current->source = fr_has(call, 's') ? fr_peer(fr_int(call, 's')) : FR_PEER_NONE;
    current->destination = fr_has(call, 'd') ? fr_peer(fr_int(call, 'd')) : FR_PEER_NONE;
    if (fr_has(call, 's'))
        current->source_tag = (int32_t)fr_max(fr_int(call, 'G'), FR_TAG_ANY);
    if (fr_has(call, 'd'))
        current->destination_tag = fr_int(call, 'g');
}

/* Passing on what was just received, or the reverse, proves that the two cannot overlap. */
static inline uint16_t note_buffer(const fr_mpi_call *call, bool sent, uint64_t bytes)
{
    if (!fr_has(call, 'b'))
        return 0;
    fr_thread *thread = call->thread;
    uintptr_t begin = *fr_argument(call, 'b'), end = begin + bytes;
    bool reused =
        thread->buffer.sent != sent && begin < thread->buffer.end && thread->buffer.begin < end;
    thread->buffer.begin = begin;
    thread->buffer.end = end;
    thread->buffer.sent = sent;
    return reused ? FR_SAME_BUFFER : 0;
}

static inline void write_send(const fr_mpi_call *call)
{
    int64_t partitions = fr_has(call, 'p') ? fr_int(call, 'p') : 1;
    uint64_t bytes =
        fr_bytes_of(partitions * fr_count_argument(call, 'c'), fr_handle_of(call, 't'));
    fr_slot *slot = fr_mpi_started(call, FR_RING_SEND, fr_handle_of(call, 'm'));
    slot->flags |= note_buffer(call, true, bytes);
    slot->op.peer = fr_peer(fr_int(call, 'd'));
    slot->op.tag = fr_int(call, 'g');
    slot->op.bytes = bytes;
}

static inline void write_receive(const fr_mpi_call *call, const void *status)
{
    fr_slot *slot = fr_mpi_started(call, FR_RING_RECEIVE, fr_handle_of(call, 'm'));
    slot->op.peer = fr_peer(fr_int(call, 's'));
    slot->op.tag = (int32_t)fr_max(fr_int(call, 'G'), FR_TAG_ANY);
    if (slot->op.peer == FR_PEER_ANY)
        slot->flags |= FR_WILDCARD;
    if (status) {
        fr_mpi_copy_status(slot, status);
        slot->flags |= note_buffer(call, false, slot->op.bytes);
    } else if (fr_has(call, 'd')) {
        slot->flags |= FR_RING_PAIRED;
    }
}

/* A message that was too long for its buffer has still been received. */
static inline bool run_receive(fr_mpi_call *call)
{
    return fr_mpi_run(call) || fr_mpi_error_is(call->result, fr_mpi.abi.error_truncate);
}

static inline void record_transfer(fr_mpi_call *call)
{
    fr_mpi_status spare = {{0}};
    const void *status = fr_has(call, 'x') ? fr_mpi_keep_status(call, &spare) : NULL;
    announce_peers(call);
    if (run_receive(call)) {
        if (fr_has(call, 'd'))
            write_send(call);
        if (fr_has(call, 's'))
            write_receive(call, status);
    }
    fr_call_close(call->thread);
}

static inline void record_probe(fr_mpi_call *call)
{
    fr_mpi_status spare = {{0}};
    const void *status = fr_mpi_keep_status(call, &spare);
    announce_peers(call);
    bool succeeded = fr_mpi_run(call);
    if (succeeded && fr_has(call, 'f') && !*(const int *)fr_pointer(call, 'f')) {
        fr_polls_add(call->thread);
        return;
    }
    fr_polls_close(call->thread);
    if (succeeded) {
        fr_slot *slot = fr_mpi_op(call, fr_has(call, 'e') ? FR_RING_MATCH : FR_RING_PROBE,
                                  fr_handle_of(call, 'm'));
        fr_mpi_copy_status(slot, status);
        slot->flags = fr_int(call, 's') == fr_mpi.abi.any_source ? FR_WILDCARD : 0;
        slot->op.request = fr_has(call, 'e') ? fr_handle_at(call, 'e') : 0;
    }
    fr_call_close(call->thread);
}

static inline void record_take(fr_mpi_call *call)
{
    fr_handle message = fr_handle_at(call, 'e');
    if (run_receive(call) && message != fr_mpi.handles[FR_MESSAGE_NO_PROC])
        fr_mpi_started(call, FR_RING_TAKE, message);
    fr_call_close(call->thread);
}

static const fr_mpi_handler fr_mpi_transfer = {FR_CLASS_POINT_TO_POINT, record_transfer};
static const fr_mpi_handler fr_mpi_probe = {FR_CLASS_POINT_TO_POINT, record_probe};
static const fr_mpi_handler fr_mpi_iprobe = {FR_CLASS_POLL, record_probe};
static const fr_mpi_handler fr_mpi_take = {FR_CLASS_POINT_TO_POINT, record_take};

#endif

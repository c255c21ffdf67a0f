/* POSIX asynchronous I/O. A write counts when it is submitted, and a read when its result is
 * fetched, since only then is its size known. */
#include <aio.h>

#include "record/preload/io/io.h"
#include "record/preload/timer.h"

static void put_request(const fr_io_call *call, uint32_t handle, const struct aiocb *request,
                        fr_file_action action, uint64_t bytes)
{
    fr_slot *slot = fr_io_op(call, handle);
    slot->detail = (uint8_t)action;
    if (!request || (action != FR_FILE_READ && action != FR_FILE_WRITE))
        return;
    slot->flags |= FR_RING_AT;
    slot->file.offset = (uint64_t)request->aio_offset;
    slot->file.bytes = slot->file.moved = call->error ? 0 : bytes;
}

static uint32_t handle_of(const fr_io_call *call, const struct aiocb *request)
{
    return request ? fr_io_handle(call, request->aio_fildes) : 0;
}

/* Works on a copy: the request may be finished and freed before the call returns. */
void fr_io_submit(fr_io_call *call)
{
    const struct aiocb *given = fr_io_pointer(call, 'a');
    uint32_t handle = handle_of(call, given);
    struct aiocb request = {0};
    if (handle && fr_io_begin(call))
        request = *given;
    bool is_recorded = fr_io_run(call);
    fr_timer_reclaim(); /* it may have started the process's first thread */
    if (!is_recorded)
        return;
    put_request(call, handle, &request,
                call->row->action == FR_FILE_READ ? FR_FILE_OTHER : call->row->action,
                request.aio_nbytes);
    fr_io_close(call);
}

/* The handle of the first request that has one. */
static uint32_t first_handle(const fr_io_call *call)
{
    const struct aiocb *const *requests = fr_io_pointer(call, 'A');
    uint32_t handle = 0;
    for (int i = 0; requests && i < fr_io_int(call, 'n') && !handle; i++)
        handle = handle_of(call, requests[i]);
    return handle;
}

void fr_io_suspend(fr_io_call *call)
{
    uint32_t handle = first_handle(call);
    if (handle)
        fr_io_begin(call);
    if (!fr_io_run(call))
        return;
    /* Running out of time is how a program polls. */
    call->error = call->error == EAGAIN ? 0 : call->error;
    fr_io_op(call, handle);
    fr_io_close(call);
}

void fr_io_submit_list(fr_io_call *call)
{
    const struct aiocb *const *requests = fr_io_pointer(call, 'A');
    for (int i = 0; requests && i < fr_io_int(call, 'n'); i++) {
        uint32_t handle = requests[i] && requests[i]->aio_lio_opcode == LIO_WRITE
                              ? handle_of(call, requests[i])
                              : 0;
        if (!handle || !fr_io_begin(call))
            continue;
        put_request(call, handle, requests[i], FR_FILE_WRITE, requests[i]->aio_nbytes);
        fr_io_put_aside(call, 1);
        fr_io_abandon(call);
    }
    fr_io_suspend(call);
}

void fr_io_collect(fr_io_call *call)
{
    enum { OPCODE_BITS = 127 }; /* glibc marks the 64-bit forms above these */
    const struct aiocb *request = fr_io_pointer(call, 'a');
    uint32_t handle = request && (request->aio_lio_opcode & OPCODE_BITS) == LIO_READ
                          ? handle_of(call, request)
                          : 0;
    int error = handle ? aio_error(request) : 0;
    if (handle && error != EINPROGRESS)
        fr_io_begin(call);
    if (!fr_io_run(call))
        return;
    call->error = (uint8_t)error;
    put_request(call, handle, request, FR_FILE_READ, fr_io_amount(call));
    fr_io_close(call);
}

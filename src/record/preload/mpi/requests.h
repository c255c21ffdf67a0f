/* Starting, completing, cancelling and freeing requests. Compiled into the wrappers: see
 * wrappers.c. */
#ifndef FR_RECORD_PRELOAD_MPI_REQUESTS_H
#define FR_RECORD_PRELOAD_MPI_REQUESTS_H

#include "record/preload/mpi/wrapper.h"

typedef struct {
    size_t count;
    const uint64_t *handles; /* as they were before the call, which resets them */
    const char *statuses;
    uint64_t only_handle;
} request_list;

static inline size_t request_count(const fr_mpi_call *call)
{
    if (fr_has(call, 'Q') && !fr_pointer(call, 'Q'))
        return 0;
    return fr_has(call, 'k') ? (size_t)fr_max(fr_int(call, 'k'), 0) : 1;
}

/* Returns false if there is no memory for a list this long. */
static inline bool copy_requests(fr_mpi_call *call, request_list *list, fr_mpi_status *spare)
{
    fr_ring *ring = call->thread->ring;
    size_t count = request_count(call), status_bytes = count * FR_MPI_LARGEST_STATUS;
    char *scratch = count > 1
                        ? fr_thread_scratch(call->thread, status_bytes + count * sizeof(uint64_t))
                        : (char *)spare;
    if (!scratch)
        return false;
    uint64_t *handles = count > 1 ? (uint64_t *)(scratch + status_bytes) : &list->only_handle;
    for (size_t i = 0; i < count; i++) {
        handles[i] =
            fr_has(call, 'R') ? fr_handle_of(call, 'R') : fr_handle_in(fr_pointer(call, 'Q'), i);
        /* The collector reads this copy, should the call never return. */
        if (i < FR_RING_REQUESTS)
            ring->requests[i] = handles[i];
    }
    fr_mpi_awaits(call, FR_AWAITS_REQUESTS, 0)->request_count =
        (uint32_t)fr_min((int64_t)count, FR_RING_REQUESTS);
    list->count = count;
    list->handles = handles;
    list->statuses = fr_mpi_keep_status(call, scratch);
    return true;
}

/* Returns whether there was such a request. */
static inline bool complete(const fr_mpi_call *call, const request_list *list, size_t request,
                            size_t status_index)
{
    if (request >= list->count || list->handles[request] == fr_mpi.handles[FR_REQUEST_NULL])
        return false;
    const void *status = list->statuses + status_index * fr_mpi.abi.status_bytes;
    bool several = fr_has(call, 'k') && !fr_has(call, 'i');
    if (call->result && several &&
        fr_mpi_status_field(status, fr_mpi.abi.status_error) == fr_mpi.abi.error_pending)
        return false;
    fr_polls_close(call->thread);
    fr_slot *slot = fr_mpi_op(call, FR_RING_COMPLETE, 0);
    fr_mpi_copy_status(slot, status);
    slot->op.request = list->handles[request];
    slot->flags = (uint16_t)((call->row->options & FR_MPI_FLAGS) |
                             (fr_mpi_was_cancelled(status) ? FR_RING_CANCELLED : 0));
    return true;
}

/* Returns whether any request has completed. */
static inline bool write_completions(const fr_mpi_call *call, const request_list *list)
{
    if (fr_has(call, 'f') && !*(const int *)fr_pointer(call, 'f'))
        return false;
    if (fr_has(call, 'i'))
        return complete(call, list, (size_t) * (const int *)fr_pointer(call, 'i'), 0);
    const int *indices = fr_has(call, 'I') ? fr_pointer(call, 'I') : NULL;
    size_t count = indices ? (size_t)fr_max(*(const int *)fr_pointer(call, 'o'), 0) : list->count;
    bool any = false;
    for (size_t i = 0; i < count; i++)
        any |= complete(call, list, indices ? (size_t)indices[i] : i, i);
    return any;
}

static inline void record_completion(fr_mpi_call *call)
{
    fr_mpi_status spare = {{0}};
    request_list list = {0};
    bool copied = copy_requests(call, &list, &spare);
    bool told = fr_mpi_run(call) || fr_mpi_error_is(call->result, fr_mpi.abi.error_in_status) ||
                fr_mpi_error_is(call->result, fr_mpi.abi.error_truncate);
    bool any = copied && told && write_completions(call, &list);
    if (!any && call->row->handler->class == FR_CLASS_POLL)
        fr_polls_add(call->thread);
    else
        fr_call_close(call->thread);
}

static inline void record_start(fr_mpi_call *call)
{
    if (fr_mpi_run(call))
        for (size_t i = 0, count = request_count(call); i < count; i++)
            fr_mpi_op(call, FR_RING_START, 0)->op.request = fr_handle_in(fr_pointer(call, 'Q'), i);
    fr_call_close(call->thread);
}

static inline void record_request(fr_mpi_call *call)
{
    fr_handle request = fr_handle_at(call, 'Q');
    if (fr_mpi_run(call))
        fr_mpi_op(call, (fr_ring_op)fr_detail(call), 0)->op.request = request;
    fr_call_close(call->thread);
}

static const fr_mpi_handler fr_mpi_wait = {FR_CLASS_POINT_TO_POINT, record_completion};
static const fr_mpi_handler fr_mpi_test = {FR_CLASS_POLL, record_completion};
static const fr_mpi_handler fr_mpi_start = {FR_CLASS_POINT_TO_POINT, record_start};
static const fr_mpi_handler fr_mpi_request = {FR_CLASS_POINT_TO_POINT, record_request};

#endif

/* One-sided transfers, and the epochs around them. Fences are in collectives.c. */
#include "record/preload/mpi/wrapper.h"

static void record_access(fr_mpi_call *call)
{
    if (fr_mpi_run(call) && fr_has(call, 'd')) {
        uint64_t bytes = fr_bytes_of(fr_has(call, 'c') ? fr_count_argument(call, 'c') : 1,
                                     fr_handle_of(call, 't'));
        fr_slot *slot = fr_mpi_op(call, FR_RING_ACCESS, fr_handle_of(call, 'm'));
        slot->op.peer = fr_peer(fr_int(call, 'd'));
        slot->op.bytes = bytes;
    }
    fr_call_close(call->thread);
}

static void record_epoch(fr_mpi_call *call)
{
    fr_ring_op op = (fr_ring_op)fr_detail(call);
    fr_handle window = fr_handle_of(call, 'm');
    if (op == FR_RING_EXPOSED || op == FR_RING_APPROACHED)
        fr_mpi_awaits(call, op == FR_RING_EXPOSED ? FR_AWAITS_ORIGINS : FR_AWAITS_TARGETS, window);
    bool succeeded = fr_mpi_run(call);
    if (succeeded && fr_has(call, 'f') && !*(const int *)fr_pointer(call, 'f')) {
        fr_polls_add(call->thread);
        return;
    }
    fr_polls_close(call->thread);
    if (succeeded) {
        if (fr_has(call, 'u'))
            fr_mpi_write_group(call->thread, fr_handle_of(call, 'u'));
        fr_slot *slot = fr_mpi_op(call, op, window);
        if (fr_has(call, 'd'))
            slot->op.peer = fr_peer(fr_int(call, 'd'));
        if (fr_has(call, 'l') && fr_int(call, 'l') == fr_mpi.abi.lock_exclusive)
            slot->flags = FR_EXCLUSIVE;
    }
    fr_call_close(call->thread);
}

const fr_mpi_handler fr_mpi_access = {FR_CLASS_ONE_SIDED, record_access};
const fr_mpi_handler fr_mpi_epoch = {FR_CLASS_ONE_SIDED, record_epoch};
const fr_mpi_handler fr_mpi_epoch_test = {FR_CLASS_POLL, record_epoch};

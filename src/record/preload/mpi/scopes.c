/* Creating and freeing communicators and windows. The collector gives each an identity that
 * all its ranks agree on, so no message is needed here. */
#include "record/preload/mpi/wrapper.h"

/* The new handle has the members of its parent. It is never queried, since after MPI_Comm_idup it
 * is not ready for that. */
static void record_copy(fr_mpi_call *call)
{
    fr_handle parent = fr_handle_of(call, 'm');
    if (fr_mpi_run_collective(call, parent, FR_PATTERN_MANAGEMENT))
        fr_mpi_op(call, FR_RING_ALIAS, parent)->op.bytes = fr_handle_at(call, 'n');
    fr_call_close(call->thread);
}

static void record_create(fr_mpi_call *call)
{
    if (fr_detail(call) == FR_RING_ALIAS) {
        record_copy(call);
        return;
    }
    /* Without a common parent, the call is collective over the communicator that it creates. */
    bool has_parent = fr_has(call, 'm');
    fr_handle parent = has_parent ? fr_handle_of(call, 'm') : 0;
    bool succeeded =
        has_parent ? fr_mpi_run_collective(call, parent, FR_PATTERN_MANAGEMENT) : fr_mpi_run(call);
    fr_handle created = succeeded ? fr_handle_at(call, 'n') : 0;
    if (created && created != fr_mpi.handles[FR_COMM_NULL]) {
        fr_mpi_write_members(call->thread, created);
        fr_slot *slot = fr_mpi_op(call, FR_RING_DEFINE, parent);
        slot->flags = has_parent ? 0 : FR_RING_NO_PARENT;
        slot->op.tag = fr_has(call, 'g') ? fr_int(call, 'g') : 0;
        slot->op.bytes = created;
        if (!has_parent)
            fr_mpi_op(call, FR_RING_COLLECTIVE, created)->id = FR_PATTERN_MANAGEMENT;
    }
    fr_call_close(call->thread);
}

static void record_free(fr_mpi_call *call)
{
    fr_handle scope = fr_handle_at(call, 'h');
    if (fr_mpi_run_collective(call, scope, (fr_pattern)fr_detail(call)))
        fr_mpi_op(call, FR_RING_FORGET, scope);
    fr_call_close(call->thread);
}

const fr_mpi_handler fr_mpi_create = {FR_CLASS_COLLECTIVE, record_create};
const fr_mpi_handler fr_mpi_free = {FR_CLASS_COLLECTIVE, record_free};
const fr_mpi_handler fr_mpi_window = {FR_CLASS_ONE_SIDED, record_copy};
const fr_mpi_handler fr_mpi_window_free = {FR_CLASS_ONE_SIDED, record_free};

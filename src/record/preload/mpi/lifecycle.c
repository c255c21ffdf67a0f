/* Starting, pausing and ending MPI. */
#include "record/preload/mpi/wrapper.h"

#include <errno.h>
#include <string.h>

#include "record/preload/process.h"

static void join(fr_mpi_call *call, fr_handle world_group)
{
    if (!fr_mpi_set_world(world_group))
        return;
    int rank = 0, size = 0;
    fr_mpi.Group_rank(world_group, &rank);
    fr_mpi.Group_size(world_group, &size);
    fr_ring_data(call->thread, fr_mpi.abi.family, strlen(fr_mpi.abi.family));
    fr_slot *slot = fr_mpi_op(call, FR_RING_JOIN, fr_mpi.handles[FR_COMM_WORLD]);
    slot->op.peer = rank;
    slot->op.tag = size;
    slot->op.bytes = fr_process_launch_key();
    slot->op.request = fr_mpi.handles[FR_COMM_SELF];
}

static void record_init(fr_mpi_call *call)
{
    fr_handle world = fr_mpi.handles[FR_COMM_WORLD], group = 0;
    fr_process_note_init();
    bool started = fr_mpi_run(call);
    int saved = errno;
    if (started && fr_mpi.Comm_group(world, &group) == 0) {
        join(call, group);
        fr_mpi_op(call, FR_RING_COLLECTIVE, world)->id = FR_PATTERN_MANAGEMENT;
    }
    fr_call_close(call->thread);
    /* The rank should be on disk early, and the libraries that MPI has opened should be seen. */
    fr_process_notify(false);
    errno = saved;
}

static void record_session(fr_mpi_call *call)
{
    if (fr_mpi_run(call)) {
        int saved = errno;
        int (*group_of_set)(fr_handle, const char *, fr_handle *);
        *(void **)&group_of_set = fr_lookup("PMPI_Group_from_session_pset");
        fr_handle group = 0;
        if (group_of_set && group_of_set(fr_handle_at(call, 'n'), "mpi://WORLD", &group) == 0)
            join(call, group);
        errno = saved;
    }
    fr_call_close(call->thread);
}

static void record_finalize(fr_mpi_call *call)
{
    /* A session has an argument, and no communicator in common with the other ranks. */
    if (fr_has(call, 'h'))
        fr_mpi_run(call);
    else
        fr_mpi_run_collective(call, fr_mpi.handles[FR_COMM_WORLD], FR_PATTERN_MANAGEMENT);
    fr_call_close(call->thread);
    if (!fr_has(call, 'h'))
        fr_process_note_finalize();
}

static void record_control(fr_mpi_call *call)
{
    fr_mpi_run(call);
    fr_mpi_op(call, FR_RING_CONTROL, 0)->op.tag = fr_int(call, 'l');
    fr_call_close(call->thread);
}

const fr_mpi_handler fr_mpi_init = {FR_CLASS_INIT, record_init};
const fr_mpi_handler fr_mpi_session = {FR_CLASS_INIT, record_session};
const fr_mpi_handler fr_mpi_finalize = {FR_CLASS_FINALIZE, record_finalize};
const fr_mpi_handler fr_mpi_control = {FR_CLASS_LOCAL, record_control};

/* MPI-IO. What MPI does to the file beneath these calls is recorded by the wrappers in io/. */
#include <fcntl.h>
#include <string.h>

#include "record/preload/io/io.h"
#include "record/preload/mpi/wrapper.h"

/* Without a driver's name, such as ufs: or lustre:. */
static const char *path_of(const fr_mpi_call *call)
{
    const char *name = fr_pointer(call, 'N'),
               *colon = name ? name + strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789") : "";
    return *colon == ':' && colon > name + 1 ? colon + 1 : name;
}

static void put_operation(const fr_mpi_call *call, fr_handle file, bool collective)
{
    call->thread->runs_mpi_io = false;
    uint64_t bytes = !call->result && fr_has(call, 'c')
                         ? fr_bytes_of(fr_count_argument(call, 'c'), fr_handle_of(call, 't'))
                         : 0;
    /* MPI's error classes are no errno. */
    const fr_io_row row = {.action = (uint8_t)fr_detail(call),
                           .options = FR_FILE_MPI | (collective ? FR_FILE_COLLECTIVE : 0)};
    const fr_io_call io = {
        .row = &row, .thread = call->thread, .error = call->result ? FR_MPI_FILE_ERROR : 0};
    const char *path = fr_has(call, 'N') ? path_of(call) : NULL;
    fr_slot *slot = path ? fr_io_named_op(&io, AT_FDCWD, path, -1) : fr_io_op(&io, file);
    if (slot) {
        slot->file.handle = file;
        slot->file.bytes = bytes;
    }
}

static void prepare(const fr_mpi_call *call)
{
    call->thread->in_file_call = call->thread->is_writing_aside = false;
    call->thread->runs_mpi_io = true;
    if (fr_has(call, 'N') && path_of(call))
        fr_io_expect_from_mpi(path_of(call));
}

static void record_open(fr_mpi_call *call)
{
    fr_handle parent = fr_handle_of(call, 'm'), file = 0;
    prepare(call);
    if (fr_mpi_run_collective(call, parent, FR_PATTERN_MANAGEMENT))
        fr_mpi_op(call, FR_RING_ALIAS, parent)->op.bytes = file =
            *(const fr_handle *)fr_pointer(call, 'n');
    put_operation(call, file, true);
    fr_call_close(call->thread);
}

static void record_close(fr_mpi_call *call)
{
    fr_handle file = fr_pointer(call, 'h') ? *(const fr_handle *)fr_pointer(call, 'h') : 0;
    prepare(call);
    if (fr_mpi_run_collective(call, file, FR_PATTERN_LOOSE))
        fr_mpi_op(call, FR_RING_FORGET, file);
    put_operation(call, file, true);
    fr_call_close(call->thread);
}

static void record_collective(fr_mpi_call *call)
{
    prepare(call);
    fr_mpi_run_collective(call, fr_scope_of(call), FR_PATTERN_LOOSE);
    put_operation(call, fr_scope_of(call), true);
    fr_call_close(call->thread);
}

static void record_independent(fr_mpi_call *call)
{
    prepare(call);
    fr_mpi_run(call);
    put_operation(call, fr_has(call, 'F') ? fr_scope_of(call) : 0, false);
    fr_call_close(call->thread);
}

const fr_mpi_handler fr_mpi_file_open = {FR_CLASS_FILE, record_open};
const fr_mpi_handler fr_mpi_file_close = {FR_CLASS_FILE, record_close};
const fr_mpi_handler fr_mpi_file_all = {FR_CLASS_FILE, record_collective};
const fr_mpi_handler fr_mpi_file = {FR_CLASS_FILE, record_independent};

/* The process's table of descriptors. One that was not seen to be opened, because it was inherited
 * or is a socket, is looked at on its first use. */
#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "record/preload/io/io.h"
#include "record/preload/process.h"

enum { STREAM_HAS_FILE = 0x2000 }; /* glibc's _IO_IS_FILEBUF, which is part of its interface */

fr_io_descriptor fr_io_descriptors[FR_IO_DESCRIPTORS];
static _Atomic uint32_t last_handle = FR_IO_IGNORED, descriptors_used;

void fr_io_forget_descriptors(void)
{
    memset(fr_io_descriptors, 0, descriptors_used * sizeof *fr_io_descriptors);
}

uint32_t fr_io_new_handle(void)
{
    uint32_t handle;
    do
        handle = ++last_handle;
    while (handle <= FR_IO_IGNORED);
    return handle;
}

bool fr_io_is_file(int fd)
{
    /* Asking for the type alone spares a network file system a request. */
    int saved = errno;
    struct statx brief = {0};
    struct stat whole = {0};
    if (syscall(SYS_statx, fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_TYPE, &brief) != 0)
        syscall(SYS_fstat, fd, &whole);
    errno = saved;
    mode_t mode = brief.stx_mode | whole.st_mode;
    return S_ISREG(mode) || S_ISDIR(mode) || S_ISBLK(mode);
}

uint16_t fr_io_mode(int flags)
{
    return (uint16_t)((flags & O_APPEND ? FR_FILE_APPEND : 0) |
                      (flags & O_TRUNC ? FR_FILE_TRUNCATE : 0) |
                      (flags & O_DSYNC ? FR_FILE_SYNCHRONOUS : 0));
}

void fr_io_assign(const fr_io_call *call, int fd, uint32_t handle)
{
    if ((unsigned)fd >= FR_IO_DESCRIPTORS)
        return;
    for (uint32_t used = descriptors_used; used <= (uint32_t)fd;)
        atomic_compare_exchange_weak(&descriptors_used, &used, (uint32_t)fd + 1);
    fr_io_descriptor *entry = &fr_io_descriptors[fd];
    entry->owner = entry->unflushed = entry->unread = 0;
    uint32_t old = atomic_exchange(&entry->handle, handle);
    if (old > FR_IO_IGNORED)
        fr_io_tell(call, FR_RING_RELEASE, old);
}

uint32_t fr_io_take(int fd)
{
    if ((unsigned)fd >= FR_IO_DESCRIPTORS || fr_io_descriptors[fd].handle == FR_IO_UNSEEN ||
        fr_process_is_borrowed())
        return 0;
    uint32_t handle = atomic_exchange(&fr_io_descriptors[fd].handle, FR_IO_UNSEEN);
    return handle > FR_IO_IGNORED ? handle : 0;
}

static uint32_t describe(fr_io_call *call, int fd, int flags)
{
    fr_slot *slot = fr_io_named_op(call, AT_FDCWD, NULL, fd);
    if (!slot)
        return FR_IO_IGNORED;
    uint32_t handle = fr_io_new_handle();
    slot->detail = FR_RING_ADOPT;
    slot->flags |= fr_io_mode(flags);
    slot->file.handle = handle;
    slot->file.offset = (uint64_t)fr_max(syscall(SYS_lseek, fd, 0L, SEEK_CUR), 0);
    fr_io_put_aside(call, 0);
    return handle;
}

uint32_t fr_io_adopt(const fr_io_call *call, int fd)
{
    if ((!fr_self && !fr_process_wants_files(true)) || fr_process_is_borrowed())
        return 0;
    int saved = errno, flags = (int)syscall(SYS_fcntl, fd, F_GETFL);
    uint32_t handle = flags < 0 ? FR_IO_UNSEEN : FR_IO_IGNORED;
    fr_io_call adopting = *call;
    /* MPI gets files of its own from calls that are not wrapped, such as shm_open. */
    bool is_mpi = fd > STDERR_FILENO &&
                  ((fr_self && !fr_self->in_file_call && fr_io_is_foreign(call, fr_self)) ||
                   fr_is_runtime_code(call->caller));
    if (flags >= 0 && !is_mpi && fr_io_is_file(fd))
        handle = fr_io_begin(&adopting) ? describe(&adopting, fd, flags) : FR_IO_UNSEEN;
    if (adopting.thread)
        fr_io_abandon(&adopting);
    /* Only now, so that no other thread's use of it can reach the collector first. */
    if (handle != FR_IO_UNSEEN)
        fr_io_assign(call, fd, handle);
    errno = saved;
    return handle > FR_IO_IGNORED ? handle : 0;
}

void fr_io_count_other(fr_file_action action, uint64_t bytes)
{
    fr_ring *ring = fr_process_first_ring();
    if (ring && bytes && (action == FR_FILE_READ || action == FR_FILE_WRITE))
        atomic_fetch_add_explicit(&ring->other_bytes[action == FR_FILE_WRITE], bytes,
                                  memory_order_relaxed);
}

int fr_io_stream_descriptor(const FILE *stream)
{
    return stream && stream->_flags & STREAM_HAS_FILE ? stream->_fileno : -1;
}

int fr_io_descriptor_of(const fr_io_call *call)
{
    if (fr_io_has(call, 'f'))
        return fr_io_int(call, 'f');
    if (fr_io_has(call, 'S'))
        return fr_io_stream_descriptor(fr_io_pointer(call, 'S'));
    return fr_io_has(call, 'D') && fr_io_word(call, 'D') ? dirfd(fr_io_pointer(call, 'D')) : -1;
}

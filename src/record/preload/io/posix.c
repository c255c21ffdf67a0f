/* Calls on descriptors and paths. A path is read only after the kernel has accepted its address. */
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "record/preload/connection.h"
#include "record/preload/io/io.h"
#include "record/preload/process.h"

static void set_range(fr_slot *slot, int64_t offset, uint64_t bytes)
{
    slot->flags |= offset >= 0 ? FR_RING_AT : 0;
    slot->file.offset = (uint64_t)offset;
    slot->file.bytes = slot->file.moved = bytes;
}

/* Inlined, it slows the calls on files. */
__attribute__((noinline)) static void use_other_descriptor(fr_io_call *call)
{
    int64_t begin_ns = fr_io_prints(call->row->action, fr_io_int(call, 'f')) ? fr_now_ns() : 0;
    fr_io_forward(call);
    if (begin_ns)
        fr_io_count_printed(fr_io_amount(call), begin_ns, false);
    else
        fr_io_count_other(call->row->action, fr_io_amount(call));
}

void fr_io_on_descriptor(fr_io_call *call)
{
    uint8_t action = call->row->action;
    uint32_t handle = fr_io_handle(call, fr_io_int(call, 'f'));
    if (!handle) {
        use_other_descriptor(call);
    } else if (!fr_io_begin(call)) {
        fr_io_forward(call);
    } else if (fr_io_run(call)) {
        fr_slot *slot = fr_io_op(call, handle);
        if (action == FR_FILE_SEEK)
            set_range(slot, (int64_t)call->result, 0);
        else if (action == FR_FILE_READ || action == FR_FILE_WRITE)
            set_range(slot, fr_io_has(call, 'o') ? (int64_t)fr_io_word(call, 'o') : -1,
                      fr_io_amount(call));
        fr_io_close(call);
    }
}

void fr_io_map(fr_io_call *call)
{
    uint32_t handle =
        fr_io_int(call, 'F') & MAP_ANONYMOUS ? 0 : fr_io_handle(call, fr_io_int(call, 'f'));
    if (handle)
        fr_io_begin(call);
    if (!fr_io_run(call))
        return;
    fr_slot *slot = fr_io_op(call, handle);
    set_range(slot, (int64_t)fr_io_word(call, 'o'), call->error ? 0 : fr_io_word(call, 'n'));
    slot->file.moved = 0;
    fr_io_close(call);
}

static void put_side(const fr_io_call *call, fr_file_action action, uint32_t handle, char offset)
{
    uint64_t bytes = fr_io_amount(call);
    const int64_t *end =
        !call->error && fr_io_has(call, offset) ? fr_io_pointer(call, offset) : NULL;
    fr_slot *slot = fr_io_op(call, handle);
    slot->detail = (uint8_t)action;
    set_range(slot, end ? *end - (int64_t)bytes : -1, bytes);
}

/* A copy within the kernel reads one file and writes another, which is given the time. */
void fr_io_copy(fr_io_call *call)
{
    uint32_t from = fr_io_handle(call, fr_io_int(call, 'f')),
             to = fr_io_handle(call, fr_io_int(call, 'g'));
    if (from || to)
        fr_io_begin(call);
    bool recorded = fr_io_run(call);
    fr_io_count_other(FR_FILE_READ, from ? 0 : fr_io_amount(call));
    fr_io_count_other(FR_FILE_WRITE, to ? 0 : fr_io_amount(call));
    if (recorded && from)
        put_side(call, FR_FILE_READ, from, 'i');
    if (recorded && from && to)
        fr_io_put_aside(call, !call->error);
    if (recorded && to)
        put_side(call, FR_FILE_WRITE, to, 'j');
    if (recorded)
        fr_io_close(call);
}

static int directory_of(const fr_io_call *call, char letter)
{
    return fr_io_has(call, letter) ? fr_io_int(call, letter) : AT_FDCWD;
}

/* After these errors, the kernel may not have looked at the path. */
static bool path_is_readable(const fr_io_call *call)
{
    return call->error != EFAULT && call->error != EINVAL && call->error != ENOSYS &&
           call->error != EPERM;
}

/* The same question for the kernel itself, where those errors or a second path leave a doubt. */
static const char *checked_path(const fr_io_call *call, char letter)
{
    const char *path = fr_io_has(call, letter) ? fr_io_pointer(call, letter) : NULL;
    if (!path || !call->error ||
        (path_is_readable(call) &&
         (call->row->action == FR_FILE_LOOKUP || !strpbrk(call->row->signature, "P."))))
        return path;
    int saved = errno;
    bool readable =
        call->error != EFAULT && (syscall(SYS_faccessat, -1, path, F_OK) == 0 || errno != EFAULT);
    errno = saved;
    return readable ? path : NULL;
}

void fr_io_on_path(fr_io_call *call)
{
    int directory = directory_of(call, 'd');
    uint32_t handle = fr_io_handle(call, directory);
    fr_io_begin(call);
    bool recorded = fr_io_run(call);
    if (call->row->options & FR_IO_LINKS && !call->error)
        fr_io_note_new_link();
    if (!recorded)
        return;
    const char *path = checked_path(call, 'p'),
               *target = call->error ? NULL : checked_path(call, 'P');
    fr_slot *slot = target ? fr_io_named_op(call, directory_of(call, 'e'), target, -1) : NULL;
    if (slot) {
        slot->detail = FR_FILE_CHANGE;
        fr_io_put_aside(call, 0);
    }
    /* With no name, it means the descriptor itself. */
    if (path && *path ? fr_io_named_op(call, directory, path, -1)
        : handle      ? fr_io_op(call, handle)
                      : NULL)
        fr_io_close(call);
    else
        fr_io_abandon(call);
}

static int opened_descriptor(const fr_io_call *call)
{
    if (!(call->row->options & FR_IO_POINTER))
        return (int)call->result;
    if (!call->result)
        return -1;
    return call->row->options & FR_FILE_STDIO ? fr_io_stream_descriptor((FILE *)call->result)
                                              : dirfd((DIR *)call->result);
}

static uint16_t opening_mode(const fr_io_call *call)
{
    const char *mode = fr_io_has(call, 'm') ? fr_io_pointer(call, 'm') : "";
    return fr_io_mode(fr_io_has(call, 'F') ? fr_io_int(call, 'F')
                      : *mode == 'a'       ? O_APPEND
                      : *mode == 'w'       ? O_TRUNC
                                           : 0);
}

static _Atomic bool has_listed_descriptors;

void fr_io_open(fr_io_call *call)
{
    if ((!fr_self && !fr_process_wants_files(true)) || fr_process_is_borrowed()) {
        fr_io_forward(call);
        return;
    }
    uint32_t replaced = fr_io_take(fr_io_descriptor_of(call));
    if (replaced)
        fr_io_tell(call, FR_RING_RELEASE, replaced);
    fr_io_begin(call);
    bool recorded = fr_io_run(call);
    int fd = opened_descriptor(call);
    uint32_t handle = recorded || fr_is_runtime_code(call->caller) ? FR_IO_IGNORED : FR_IO_UNSEEN;
    const char *path = recorded ? checked_path(call, 'p') : NULL;
    if (path && fd >= 0 && fr_name_fits(path, "/{dev,proc/*}/fd{,/}"))
        has_listed_descriptors = true;
    fr_slot *slot = recorded && fd < FR_IO_DESCRIPTORS && (path || (fd >= 0 && !call->is_foreign))
                        ? fr_io_named_op(call, directory_of(call, 'd'), path, fd)
                        : NULL;
    if (slot) {
        slot->file.handle = handle = fd >= 0 ? fr_io_new_handle() : 0;
        slot->flags |= opening_mode(call);
        fr_io_close(call);
    } else if (recorded) {
        fr_io_abandon(call);
    }
    fr_io_assign(call, fd, handle);
    fr_process_note_descriptor(fd);
}

/* Of these, only the number of descriptors matters. */
void fr_io_create(fr_io_call *call)
{
    fr_io_forward(call);
    int fd = (int)call->result;
    fr_process_note_descriptor(
        fd == 0 && fr_io_has(call, 'A') ? ((int *)fr_io_pointer(call, 'A'))[1] : fd);
}

void fr_io_shut(fr_io_call *call)
{
    int fd = fr_io_descriptor_of(call);
    /* A program that tries every number would have found none here. One that has seen ours in
     * /proc/self/fd expects to succeed. */
    if (fr_io_has(call, 'f') && fr_connection_owns(fd)) {
        errno = has_listed_descriptors ? errno : EBADF;
        call->result = has_listed_descriptors ? 0 : (fr_word)-1;
        return;
    }
    FILE *stream = fr_io_has(call, 'S') ? fr_io_pointer(call, 'S') : NULL;
    uint32_t handle = fr_io_take(fd);
    uint64_t unflushed = 0;
    if (handle && stream) {
        fr_io_catch_up(call, stream, handle);
        unflushed = (uint64_t)fr_max(stream->_IO_write_ptr - stream->_IO_write_base, 0);
    }
    if (handle)
        fr_io_begin(call);
    if (!fr_io_run(call))
        return;
    fr_io_op(call, handle)->file.moved = call->error ? 0 : unflushed;
    fr_io_close(call);
}

void fr_io_shut_range(fr_io_call *call)
{
    unsigned first = (unsigned)fr_io_int(call, 'f'),
             last = fr_io_has(call, 'g') ? (unsigned)fr_io_int(call, 'g') : UINT_MAX;
    unsigned flags = fr_io_has(call, 'F') ? (unsigned)fr_io_int(call, 'F') : 0;
    int own = fr_connection_socket();
    for (unsigned fd = first; fd <= last && fd < FR_IO_DESCRIPTORS && !flags && fr_self; fd++) {
        uint32_t handle = fr_io_take((int)fd);
        if (handle)
            fr_io_tell(call, FR_RING_RELEASE, handle);
    }
    if (flags || (unsigned)own < first || (unsigned)own > last || !fr_connection_owns(own)) {
        fr_io_forward(call);
        return;
    }
    for (unsigned fd = first; fd < (unsigned)own; fd++)
        if (syscall(SYS_fcntl, fd, F_GETFD) >= 0)
            syscall(SYS_close, fd);
    fr_io_call rest = *call;
    rest.arguments = (fr_word[6]){(fr_word)own + 1, last};
    if ((unsigned)own < last)
        fr_io_forward(&rest);
    call->result = rest.result;
}

void fr_io_duplicate(fr_io_call *call)
{
    int old = fr_io_int(call, 'f');
    if (fr_io_has(call, 'g'))
        fr_connection_vacate(fr_io_int(call, 'g'));
    fr_io_forward(call);
    int copy = (int)call->result;
    if (!fr_io_has(call, 'g') && (!fr_io_has(call, 'n') || copy > fr_io_int(call, 'n')))
        fr_process_note_descriptor(copy);
    if (copy < 0 || copy == old || fr_process_is_borrowed())
        return;
    uint32_t handle = old < FR_IO_DESCRIPTORS ? fr_io_descriptors[old].handle : FR_IO_UNSEEN;
    if (handle > FR_IO_IGNORED && copy < FR_IO_DESCRIPTORS)
        fr_io_tell(call, FR_RING_SHARE, handle);
    fr_io_assign(call, copy, handle);
}

void fr_io_control(fr_io_call *call)
{
    int command = fr_io_int(call, 'c');
    if (command == F_DUPFD || command == F_DUPFD_CLOEXEC)
        fr_io_duplicate(call);
    else if (command == F_SETLK || command == F_SETLKW || command == F_OFD_SETLK ||
             command == F_OFD_SETLKW)
        fr_io_on_descriptor(call);
    else
        fr_io_forward(call);
}

void fr_io_move(fr_io_call *call)
{
    fr_io_forward(call);
    fr_io_note_new_directory();
}

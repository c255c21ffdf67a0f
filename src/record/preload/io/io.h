/* What the wrappers of the C library's file functions share. functions.def explains the table.
 *
 * A handler goes through fr_io_begin, fr_io_run, fr_io_op and fr_io_close. The recorder knows an
 * open file by a handle, a number that is never reused; the collector keeps its name and position.
 */
#ifndef FR_RECORD_PRELOAD_IO_IO_H
#define FR_RECORD_PRELOAD_IO_IO_H
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "record/preload/call.h"
#include "record/preload/modules.h"

typedef struct fr_io_call fr_io_call;

/* A row's options: flags of file_op.h in the low 16 bits, and these. */
enum {
    FR_IO_LONG = 1 << 16, /* the result is 64 bits wide, and -1 is failure */
    FR_IO_POINTER = 1 << 17, /* NULL is failure */
    FR_IO_CODE = 1 << 18, /* the result is the error number */
    FR_IO_VOID = 1 << 19,
    FR_IO_CHARACTER = 1 << 20, /* it moves one byte */
    FR_IO_NEWLINE = 1 << 21, /* it adds one */
    FR_IO_SCANS = 1 << 22, /* only the buffer tells how much it took */
    FR_IO_LINKS = 1 << 23, /* it may put a symbolic link or a folder in the place of another */
};

typedef struct {
    fr_entry *entry;
    const char *name, *signature;
    void (*record)(fr_io_call *call);
    uint8_t action;
    uint32_t options;
    fr_code *_Atomic real;
    uint8_t position['z' - 'A' + 1]; /* for each letter: its argument + 1, or 0 */
} fr_io_row;

enum {
#define FR_IO(symbol, ...) FR_IO_ROW_##symbol,
#include "record/preload/io/functions.def"
#undef FR_IO
    FR_IO_ROWS
};
extern fr_io_row fr_io_rows[FR_IO_ROWS];
#define FR_IO(symbol, ...) extern fr_entry fr_entry_##symbol;
#include "record/preload/io/functions.def"
#undef FR_IO

struct fr_io_call {
    const fr_io_row *row;
    const fr_word *arguments; /* six, however many the function takes */
    uintptr_t caller, anchor;
    fr_word result;
    fr_thread *thread; /* NULL unless the call is being recorded */
    bool inner; /* it is made inside another call, and is a record of its own */
    bool is_foreign; /* by MPI or a driver, and not by a callback or signal handler of the program's
                      */
    bool was_in_file_call;
    uint8_t error;
    int64_t begin, end;
};

/* wrappers.c: the body of every wrapper. */
fr_word fr_io_enter(fr_io_row *row, const fr_word *arguments, void *caller, void *anchor);

static inline bool fr_io_has(const fr_io_call *call, char letter)
{
    return call->row->position[letter - 'A'];
}

static inline fr_word fr_io_word(const fr_io_call *call, char letter)
{
    return call->arguments[call->row->position[letter - 'A'] - 1];
}

static inline int fr_io_int(const fr_io_call *call, char letter)
{
    return (int)fr_io_word(call, letter);
}

static inline void *fr_io_pointer(const fr_io_call *call, char letter)
{
    return (void *)fr_io_word(call, letter);
}

/* The result as a number; 0 if the call has failed. */
static inline uint64_t fr_io_amount(const fr_io_call *call)
{
    int64_t amount = call->row->options & FR_IO_LONG ? (int64_t)call->result : (int)call->result;
    return (uint64_t)fr_max(amount, 0);
}

/* Calls the real function, and does nothing else. */
static inline void fr_io_forward(fr_io_call *call)
{
    typedef fr_word function(fr_word, ...);
    const fr_word *a = call->arguments;
    call->result = ((function *)atomic_load_explicit(&call->row->real, memory_order_relaxed))(
        a[0], a[1], a[2], a[3], a[4], a[5]);
}

/* enter.c */

/* The calling thread, attached now if its process is to be recorded for this call; or NULL. */
fr_thread *fr_io_thread(const fr_io_call *call);
/* Whether the call is made for MPI or a driver, from inside one of their calls. */
bool fr_io_is_foreign(const fr_io_call *call, const fr_thread *thread);
/* Finds the call's site. Returns false if it cannot be recorded. */
bool fr_io_locate(fr_io_call *call);
/* The same, and starts its clock. */
bool fr_io_begin(fr_io_call *call);
/* Stops the clock, and reads the error from the result. */
void fr_io_end(fr_io_call *call);
/* Forwards the call and ends it. Returns whether it is being recorded. */
static inline __attribute__((always_inline)) bool fr_io_run(fr_io_call *call)
{
    fr_io_forward(call);
    if (call->thread)
        fr_io_end(call);
    return call->thread;
}
/* Starts the slot of the call's operation, with its row's action and flags. */
fr_slot *fr_io_op(const fr_io_call *call, uint64_t handle);
void fr_io_close(fr_io_call *call);
/* Instead of an operation and fr_io_close. */
void fr_io_abandon(fr_io_call *call);
/* Follows a slot from fr_io_op, and makes it a record of its own that stands for `calls` calls and
 * takes no time. The call goes on. */
void fr_io_put_aside(const fr_io_call *call, uint64_t calls);
/* Tells the collector of a handle, between calls. */
void fr_io_tell(const fr_io_call *call, fr_ring_file_action what, uint32_t handle);

/* descriptors.c */

enum { FR_IO_DESCRIPTORS = 1 << 16, FR_IO_UNSEEN = 0, FR_IO_IGNORED = 1 };

typedef struct {
    _Atomic uint32_t handle; /* or one of the two values above */
    /* Of a stream on it: the one thread that uses it, and its buffer after that thread's last call.
     */
    uint32_t owner, unflushed, unread;
} fr_io_descriptor;
extern fr_io_descriptor fr_io_descriptors[FR_IO_DESCRIPTORS];

uint32_t fr_io_adopt(const fr_io_call *call, int fd);

/* 0 if the descriptor is no file of the program's. */
static inline uint32_t fr_io_handle(const fr_io_call *call, int fd)
{
    if ((unsigned)fd >= FR_IO_DESCRIPTORS)
        return 0;
    uint32_t handle = atomic_load_explicit(&fr_io_descriptors[fd].handle, memory_order_acquire);
    return handle > FR_IO_IGNORED ? handle : handle == FR_IO_UNSEEN ? fr_io_adopt(call, fd) : 0;
}

/* A forked child is another process to the collector, and adopts them afresh. */
void fr_io_forget_descriptors(void);
uint32_t fr_io_new_handle(void);
/* Whether it is a regular file, a directory or a block device. */
bool fr_io_is_file(int fd);
/* Releases the handle that the descriptor had. */
void fr_io_assign(const fr_io_call *call, int fd, uint32_t handle);
/* Before the descriptor is closed. Returns its handle, which the caller must release, or 0. */
uint32_t fr_io_take(int fd);
/* The flags of file_op.h for those of open(). */
uint16_t fr_io_mode(int flags);
/* Counts a transfer that is no file's, to explain the kernel's counters. */
void fr_io_count_other(fr_file_action action, uint64_t bytes);
/* The descriptor of argument f, S or D, or -1. */
int fr_io_descriptor_of(const fr_io_call *call);
/* That of a stream, or -1 if it has none. */
int fr_io_stream_descriptor(const FILE *stream);

/* printing.c */

/* For a descriptor that is no file. */
static inline bool fr_io_prints(fr_file_action action, int fd)
{
    return action == FR_FILE_WRITE && (fd == STDOUT_FILENO || fd == STDERR_FILENO);
}

/* Takes the place of fr_io_count_other. `begin_ns` is 0 if it is not timed. */
void fr_io_count_printed(uint64_t bytes, int64_t begin_ns, bool has_formatted);

/* names.c */

/* MPI's calls on a file of this name are made for the program. */
void fr_io_expect_from_mpi(const char *path);
void fr_io_note_new_directory(void);
/* Any path may now lead elsewhere. */
void fr_io_note_new_link(void);
/* Starts the slot of an operation on `path`, which is relative to `directory`. If the call has
 * opened it, `fd` is its descriptor, and otherwise -1; the path may then be NULL. Returns NULL if
 * it is no file of the program's. */
fr_slot *fr_io_named_op(const fr_io_call *call, int directory, const char *path, int fd);

/* streams.c: accounts for what inlined getc and putc have done to the buffer. */
void fr_io_catch_up(fr_io_call *call, FILE *stream, uint32_t handle);

/* The handlers. */
void fr_io_on_descriptor(fr_io_call *call), fr_io_on_path(fr_io_call *call),
    fr_io_open(fr_io_call *call), fr_io_shut(fr_io_call *call), fr_io_shut_range(fr_io_call *call),
    fr_io_duplicate(fr_io_call *call), fr_io_control(fr_io_call *call), fr_io_map(fr_io_call *call),
    fr_io_copy(fr_io_call *call), fr_io_move(fr_io_call *call), fr_io_create(fr_io_call *call);
void fr_io_stream(fr_io_call *call), fr_io_flush(fr_io_call *call), fr_io_seek(fr_io_call *call),
    fr_io_list(fr_io_call *call);
void fr_io_submit(fr_io_call *call), fr_io_submit_list(fr_io_call *call),
    fr_io_suspend(fr_io_call *call), fr_io_collect(fr_io_call *call);

#endif

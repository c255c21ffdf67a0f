/* stdio and directory streams. The C library's own calls to the kernel cannot be wrapped, but its
 * buffer pointers are public: they tell whether a call reached the kernel, and with how much. A
 * call that did is timed, and the others are only counted. */
#include <string.h>

#include "record/preload/io/io.h"

/* The room that a call of unknown length must have to be taken for one that stays in the buffer. */
enum { USUAL_TEXT_BYTES = 256, SLOW_LISTING_US = 1 };
#define SHARED_STREAM UINT32_MAX

static int64_t unflushed(const FILE *stream)
{
    return fr_max(stream->_IO_write_ptr - stream->_IO_write_base, 0);
}

static int64_t unread(const FILE *stream)
{
    return fr_max(stream->_IO_read_end - stream->_IO_read_ptr, 0);
}

static void fold(fr_io_call *call, fr_file_action action, uint32_t handle, uint64_t calls,
                 int64_t bytes)
{
    fr_thread *thread = fr_self;
    size_t place =
        (call->caller ^ call->caller >> 6 ^ call->anchor >> 4 ^ handle ^ action) % FR_RING_FOLDS;
    fr_ring_fold *entry = thread ? &thread->ring->folds[place] : NULL;
    if (!entry || !(thread->open_folds >> place & 1) || entry->caller != call->caller ||
        entry->anchor != call->anchor || entry->handle != handle || entry->action != action) {
        if (!fr_io_locate(call))
            return;
        thread = call->thread;
        entry = &thread->ring->folds[place];
        if (thread->open_folds >> place & 1)
            fr_fold_write(thread, place, fr_ticks(thread->uses_counter));
        *entry = (fr_ring_fold){.caller = call->caller,
                                .anchor = call->anchor,
                                .handle = handle,
                                .site = thread->site,
                                .action = action};
        thread->open_folds |= UINT64_C(1) << place;
        fr_io_abandon(call);
    }
    entry->calls += calls;
    entry->bytes += bytes;
}

static fr_stream_state state_of(const FILE *stream)
{
    return (fr_stream_state){stream->_fileno, (uint32_t)unflushed(stream), (uint32_t)unread(stream),
                             0};
}

static void note_buffer(fr_stream_state now)
{
    fr_io_descriptor *entry = &fr_io_descriptors[(unsigned)now.fd % FR_IO_DESCRIPTORS];
    entry->unflushed = now.unflushed;
    entry->unread = now.unread;
}

/* Where threads share a stream, a change in its buffer may be another one's call. */
static void catch_up(fr_io_call *call, fr_stream_state now, uint32_t handle)
{
    fr_io_descriptor *entry = &fr_io_descriptors[(unsigned)now.fd % FR_IO_DESCRIPTORS];
    uint32_t self = (uint32_t)((uintptr_t)&fr_self >> 4) | 1;
    bool known = entry->owner;
    if (entry->owner != self)
        entry->owner = known ? SHARED_STREAM : self;
    if (entry->owner != self)
        return;
    if (now.unflushed > entry->unflushed)
        fold(call, FR_FILE_WRITE, handle, 0, now.unflushed - entry->unflushed);
    /* Negative after ungetc. */
    if (known && now.unread != entry->unread)
        fold(call, FR_FILE_READ, handle, 0, (int64_t)entry->unread - now.unread);
}

void fr_io_catch_up(fr_io_call *call, FILE *stream, uint32_t handle)
{
    catch_up(call, state_of(stream), handle);
}

/* The most that the call can move, or -1 if that is not known beforehand. */
static int64_t bytes_wanted(const fr_io_call *call)
{
    uint32_t options = call->row->options;
    if (options & FR_IO_CHARACTER)
        return 1;
    if (fr_io_has(call, 'z'))
        return (int64_t)(fr_io_word(call, 'z') * fr_io_word(call, 'n'));
    if (fr_io_has(call, 't'))
        return (int64_t)strlen(fr_io_pointer(call, 't')) + !!(options & FR_IO_NEWLINE);
    return -1;
}

static int64_t bytes_done(const fr_io_call *call, int64_t wanted)
{
    uint32_t options = call->row->options;
    if (fr_io_has(call, 'z'))
        return (int64_t)(fr_io_word(call, 'z') * call->result);
    if (options & FR_IO_POINTER)
        return call->result ? (int64_t)strlen((const char *)call->result) : 0;
    if (wanted >= 0)
        return (int)call->result < 0 ? 0 : wanted;
    return options & FR_IO_SCANS ? 0 : (int64_t)fr_io_amount(call);
}

static void put_transfer(fr_io_call *call, const FILE *stream, uint32_t handle, int64_t bytes,
                         int64_t moved)
{
    /* The end of the file is no error, and a short count may be one. */
    call->error = stream->_flags & _IO_ERR_SEEN && (call->error || fr_io_has(call, 'z')) &&
                          bytes != bytes_wanted(call)
                      ? (uint8_t)errno
                      : 0;
    fr_slot *slot = fr_io_op(call, handle);
    slot->flags |= FR_FILE_STDIO;
    slot->file.bytes = (uint64_t)fr_max(bytes, 0);
    slot->file.moved = call->error ? 0 : (uint64_t)fr_max(moved, 0);
    fr_io_close(call);
}

/* A newline empties the buffer of a terminal, but no other single character does. */
static bool may_reach_kernel(const fr_io_call *call, const FILE *stream, int64_t wanted)
{
    if (call->row->options & FR_IO_CHARACTER && (int)call->arguments[0] != '\n')
        return stream->_IO_buf_end - stream->_IO_write_ptr <= 1;
    return stream->_IO_write_end - stream->_IO_write_ptr < (wanted < 0 ? USUAL_TEXT_BYTES : wanted);
}

static void use_other_stream(fr_io_call *call, const FILE *stream, int64_t wanted)
{
    bool prints = fr_io_prints(call->row->action, stream->_fileno);
    int64_t begin_ns = prints && may_reach_kernel(call, stream, wanted) ? fr_now_ns() : 0;
    fr_io_forward(call);
    uint64_t bytes = (uint64_t)bytes_done(call, wanted);
    if (prints)
        fr_io_count_printed(bytes, begin_ns, wanted < 0);
    else
        fr_io_count_other(call->row->action, bytes);
}

void fr_io_stream(fr_io_call *call)
{
    fr_file_action action = call->row->action;
    bool writes = action == FR_FILE_WRITE;
    FILE *stream = fr_io_has(call, 'S') ? fr_io_pointer(call, 'S') : writes ? stdout : stdin;
    int fd = fr_io_stream_descriptor(stream);
    uint32_t handle = fr_io_handle(call, fd);
    if (fd < 0 || (handle && !fr_io_thread(call))) {
        fr_io_forward(call);
        return;
    }
    int64_t wanted = bytes_wanted(call);
    if (!handle) {
        use_other_stream(call, stream, wanted);
        return;
    }
    fr_io_catch_up(call, stream, handle);
    int64_t before = writes ? unflushed(stream) : unread(stream),
            room = writes ? stream->_IO_write_end - stream->_IO_write_ptr : before;
    bool timed = room < (wanted < 0 ? USUAL_TEXT_BYTES : wanted) && fr_io_begin(call);
    int64_t begin = timed || wanted >= 0 ? 0 : fr_ticks(fr_self->uses_counter);
    fr_io_forward(call);
    int64_t after = writes ? unflushed(stream) : unread(stream), bytes = bytes_done(call, wanted);
    if (call->row->options & FR_IO_SCANS)
        bytes = after <= before ? before - after
                                : before + (stream->_IO_read_ptr - stream->_IO_read_base);
    int64_t moved = writes ? before + bytes - after : after + bytes - before;
    note_buffer(state_of(stream));
    if (!moved && (bytes || !timed)) {
        if (timed)
            fr_io_abandon(call);
        fold(call, action, handle, 1, bytes);
        return;
    }
    if (!timed && fr_io_begin(call) && begin)
        *(call->inner ? &call->begin : &call->thread->begin) = begin;
    if (call->thread)
        fr_io_end(call);
    if (call->thread)
        put_transfer(call, stream, handle, bytes, moved);
}

static void put_position(const fr_io_call *call, fr_slot *slot, FILE *stream)
{
    int whence = fr_io_has(call, 'w') ? fr_io_int(call, 'w') : SEEK_END, saved = errno;
    int64_t offset = whence == SEEK_SET ? (int64_t)fr_io_word(call, 'o') : ftello(stream);
    errno = saved;
    slot->flags |= offset >= 0 ? FR_RING_AT : 0;
    slot->file.offset = (uint64_t)offset;
}

/* glibc exports its list of streams, but no longer declares it. */
extern FILE *first_stream __asm__("_IO_list_all") __attribute__((weak));
void lock_streams(void) __asm__("_IO_list_lock");
void unlock_streams(void) __asm__("_IO_list_unlock");

/* fflush(NULL) takes the same lock. */
static size_t find_unflushed(fr_stream_state *found)
{
    size_t count = 0;
    lock_streams();
    for (const FILE *stream = first_stream; stream && count < FR_FLUSHED_STREAMS;
         stream = stream->_chain)
        if (fr_io_stream_descriptor(stream) >= 0 && unflushed(stream))
            found[count++] = state_of(stream);
    unlock_streams();
    return count;
}

/* Each stream that holds something gets its bytes, and the first of them the time. */
static void flush_all(fr_io_call *call)
{
    fr_stream_state *streams = fr_self && !fr_self->in_file_call ? fr_self->flushed : NULL;
    size_t count = 0;
    for (size_t i = 0, found = streams ? find_unflushed(streams) : 0; i < found; i++) {
        streams[i].handle = fr_io_handle(call, streams[i].fd);
        if (!streams[i].handle)
            continue;
        catch_up(call, streams[i], streams[i].handle);
        note_buffer((fr_stream_state){.fd = streams[i].fd});
        streams[count++] = streams[i];
    }
    if (!count || !fr_io_begin(call)) {
        fr_io_forward(call);
    } else if (fr_io_run(call)) {
        while (count--) {
            fr_io_op(call, streams[count].handle)->file.moved =
                call->error ? 0 : streams[count].unflushed;
            if (count)
                fr_io_put_aside(call, 1);
        }
        fr_io_close(call);
    }
}

void fr_io_flush(fr_io_call *call)
{
    FILE *stream = fr_io_pointer(call, 'S');
    uint32_t handle = fr_io_handle(call, fr_io_stream_descriptor(stream));
    if (!handle) {
        bool prints = fr_io_prints(FR_FILE_WRITE, fr_io_stream_descriptor(stream));
        int64_t begin_ns = prints && unflushed(stream) ? fr_now_ns() : 0;
        (stream ? fr_io_forward : flush_all)(call);
        if (begin_ns)
            fr_io_count_printed(0, begin_ns, false);
        return;
    }
    fr_stream_state before = state_of(stream);
    catch_up(call, before, handle);
    /* A stream of wide characters has a buffer that cannot be seen. */
    if (before.unflushed || before.unread || stream->_mode > 0)
        fr_io_begin(call);
    else
        fold(call, FR_FILE_FLUSH, handle, 1, 0);
    bool recorded = fr_io_run(call);
    note_buffer(state_of(stream));
    if (!recorded)
        return;
    fr_io_op(call, handle)->file.moved = call->error ? 0 : before.unflushed;
    fr_io_close(call);
}

/* A seek writes what the buffer holds, and if it leaves the buffer, may fill it anew. */
void fr_io_seek(fr_io_call *call)
{
    FILE *stream = fr_io_pointer(call, 'S');
    uint32_t handle = fr_io_handle(call, fr_io_stream_descriptor(stream));
    if (!handle) {
        fr_io_forward(call);
        return;
    }
    int64_t written = unflushed(stream), old_offset = stream->_offset;
    const char *old_end = stream->_IO_read_end;
    fr_io_catch_up(call, stream, handle);
    fr_io_begin(call);
    bool recorded = fr_io_run(call);
    note_buffer(state_of(stream));
    if (!recorded)
        return;
    int64_t held = stream->_IO_read_end - stream->_IO_buf_base;
    if (!call->error && held > 0 && stream->_IO_read_end <= stream->_IO_buf_end &&
        (written || stream->_offset != old_offset || stream->_IO_read_end != old_end)) {
        fr_slot *refill = fr_io_op(call, handle);
        refill->detail = FR_FILE_READ;
        refill->file.moved = (uint64_t)held;
        fr_io_put_aside(call, 0);
    }
    fr_slot *slot = fr_io_op(call, handle);
    slot->file.moved = call->error ? 0 : (uint64_t)written;
    if (!call->error)
        put_position(call, slot, stream);
    fr_io_close(call);
}

/* A directory's buffer is private, so here the clock tells which calls reached the kernel. */
void fr_io_list(fr_io_call *call)
{
    uint32_t handle = fr_io_handle(call, fr_io_descriptor_of(call));
    if (handle)
        fr_io_begin(call);
    fr_io_forward(call);
    if (!call->thread)
        return;
    if (fr_ticks(call->thread->uses_counter) - call->begin <
        SLOW_LISTING_US * call->thread->ticks_per_us) {
        fr_io_abandon(call);
        fold(call, FR_FILE_LIST, handle, 1, 0);
        return;
    }
    fr_io_end(call);
    if (call->thread) {
        fr_io_op(call, handle);
        fr_io_close(call);
    }
}

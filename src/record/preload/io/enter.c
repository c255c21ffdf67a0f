/* Times a file call. One that MPI makes becomes a record of its own, ahead of the MPI call's. */
#include "record/preload/io/io.h"
#include "record/preload/process.h"

enum { FIRST_CALLEE = 1 << 24 }; /* above those of MPI */

fr_thread *fr_io_thread(const fr_io_call *call)
{
    if (fr_self)
        return fr_self;
    bool transfers = call->row->action == FR_FILE_READ || call->row->action == FR_FILE_WRITE;
    return fr_process_wants_files(transfers) && !fr_is_runtime_code(call->caller)
               ? fr_thread_attach_quietly()
               : NULL;
}

bool fr_io_is_foreign(const fr_io_call *call, const fr_thread *thread)
{
    return fr_call_is_nested(thread, call->anchor) &&
           !fr_call_is_from_program(thread, call->row->entry->name, call->caller, call->anchor);
}

bool fr_io_locate(fr_io_call *call)
{
    fr_thread *thread = fr_io_thread(call);
    if (!thread || thread->runtime.state.open)
        return false;
    call->inner = fr_call_is_nested(thread, call->anchor);
    call->is_foreign = call->inner && fr_io_is_foreign(call, thread);
    /* A library beneath the C library's function has been recorded with that. */
    if (call->is_foreign && thread->in_file_call)
        return false;
    if (call->inner && (!fr_call_is_running(thread) || thread->is_writing_aside)) {
        thread->ring->lost_events += !call->is_foreign;
        return false;
    }
    call->was_in_file_call = call->inner && thread->in_file_call;
    thread->in_file_call = true;
    thread->is_writing_aside = call->inner;
    call->thread = thread;
    if (!call->inner) {
        const fr_callee callee = {call->row->name,
                                  FIRST_CALLEE + (uint32_t)(call->row - fr_io_rows), FR_CLASS_IO};
        fr_call_open(thread, callee, call->caller, call->anchor);
    }
    return true;
}

bool fr_io_begin(fr_io_call *call)
{
    if (!fr_io_locate(call))
        return false;
    if (!call->inner)
        fr_call_begin(call->thread);
    call->end = call->begin =
        call->inner ? fr_ticks(call->thread->uses_counter) : call->thread->begin;
    return true;
}

static int error_of(const fr_io_call *call)
{
    uint32_t options = call->row->options;
    if (options & (FR_IO_CODE | FR_IO_VOID))
        return options & FR_IO_CODE ? (int)call->result : 0;
    bool failed = options & FR_IO_POINTER ? !call->result
                  : options & FR_IO_LONG  ? call->result == (fr_word)-1
                                          : (int)call->result < 0;
    return failed ? errno : 0;
}

void fr_io_end(fr_io_call *call)
{
    /* A signal handler or a callback may have forked. */
    if (call->thread != fr_self) {
        call->thread = NULL;
        return;
    }
    if (!call->inner)
        fr_call_end(call->thread);
    call->end = call->inner ? fr_ticks(call->thread->uses_counter) : call->thread->end;
    call->error = (uint8_t)fr_clamp(error_of(call), 0, UINT8_MAX);
    fr_folds_close(call->thread, call->begin);
}

fr_slot *fr_io_op(const fr_io_call *call, uint64_t handle)
{
    fr_slot *slot = fr_ring_slot(call->thread);
    *slot = (fr_slot){.type = FR_SLOT_FILE,
                      .detail = call->row->action,
                      .flags = (uint16_t)((call->row->options & FR_FILE_FLAGS) |
                                          (call->is_foreign ? FR_FILE_INNER : 0)),
                      .id = call->error,
                      .file.handle = handle};
    return slot;
}

void fr_io_put_aside(const fr_io_call *call, uint64_t calls)
{
    fr_ring_aside(call->thread, call->thread->site, call->end, call->end, calls);
}

static void leave(fr_io_call *call)
{
    call->thread->in_file_call = call->was_in_file_call;
    call->thread->is_writing_aside = false;
    call->thread = NULL;
}

void fr_io_close(fr_io_call *call)
{
    if (call->inner)
        fr_ring_aside(call->thread, call->thread->site, call->begin, call->end, 1);
    else
        fr_call_close(call->thread);
    leave(call);
}

void fr_io_abandon(fr_io_call *call)
{
    if (!call->inner) {
        call->thread->end = call->thread->begin;
        atomic_store_explicit(&call->thread->ring->call.since, 0, memory_order_release);
        fr_call_abandon(call->thread);
    }
    leave(call);
}

void fr_io_tell(const fr_io_call *call, fr_ring_file_action what, uint32_t handle)
{
    fr_io_call told = *call;
    if (!fr_self || !fr_io_begin(&told))
        return;
    fr_io_op(&told, handle)->detail = (uint8_t)what;
    fr_io_put_aside(&told, 0);
    fr_io_abandon(&told);
}

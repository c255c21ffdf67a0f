#include "record/preload/devices/device.h"

#include <string.h>

#include "record/preload/connection.h"
#include "record/preload/devices/cupti.h"
#include "record/preload/threads/sync.h"

enum { FIRST_CALLEE = 1 << 27 };

static _Thread_local unsigned depth;
static _Thread_local fr_thread *recording;

void fr_device_put(fr_thread *thread, const fr_device_record *done)
{
    if (thread->dropping)
        fr_ring_recover(thread);
    fr_polls_close(thread);
    fr_ring_data(thread, &done->work, sizeof done->work);
    fr_ring_data(thread, done->name, strnlen(done->name, FR_MAX_NAME_BYTES));
    int64_t now = fr_ticks(thread->uses_counter);
    *fr_ring_slot(thread) = (fr_slot){.type = FR_SLOT_DEVICE, .time = {.begin = now, .end = now}};
    fr_ring_publish(thread, 1);
}

/* The driver calls this from a callback, whose frame is gone before the call ends. */
static void begin_call(const char *name, uint32_t id)
{
    fr_thread *thread = depth++ ? NULL : fr_sync_thread();
    uintptr_t anchor = (uintptr_t)__builtin_dwarf_cfa();
    if (!thread || thread->runtime.state.open || fr_call_is_nested(thread, anchor))
        return;
    fr_call_open(thread, (fr_callee){name, FIRST_CALLEE + id, FR_CLASS_DEVICE},
                 (uintptr_t)__builtin_return_address(0), anchor);
    fr_call_abandon(thread);
    fr_call_begin(thread);
    thread->runtime.site = thread->site;
    thread->runtime.begin = thread->begin;
    thread->runtime.state.open = true;
    thread->runtime.state.construct = FR_THREAD_START;
    recording = thread;
}

static void end_call(uint64_t key, bool waited)
{
    if (!depth || --depth || !recording)
        return;
    if (key)
        fr_runtime_note(recording, FR_OP_SIGNAL, FR_SYNC_SUBMIT, key, 0);
    if (waited)
        fr_runtime_note(recording, FR_OP_AWAIT, FR_SYNC_ANY_WORK, 0, 0);
    fr_runtime_leave(recording);
    recording = NULL;
}

/* On a thread of the driver's, or within a call that flushes. */
static void put_finished(const fr_device_record *done)
{
    fr_thread *thread = fr_self ? fr_self : fr_thread_attach();
    if (thread)
        fr_device_put(thread, done);
}

static void count_lost(uint64_t count)
{
    fr_thread *thread = fr_self ? fr_self : fr_thread_attach();
    if (thread)
        thread->ring->lost_events += count;
}

static void warn(const char *reason)
{
    fr_report_gap(FR_GAP_CUDA, reason);
}

const fr_device_hooks forerun_device_hooks = {begin_call, end_call, put_finished,
                                              count_lost, warn,     fr_cupti_claim};

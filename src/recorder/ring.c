/* The writing end of a thread's ring. */
#include "recorder/call.h"

#include <errno.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "recorder/process.h"

enum { STALL_LIMIT_MS = 1000, STALL_NAP_US = 100, NAPS_PER_NOTICE = 100 };

static uint64_t free_slots(const fr_thread *thread)
{
    return thread->mask + 1 -
           (thread->head - atomic_load_explicit(&thread->ring->tail, memory_order_acquire));
}

static void wait_for_room(fr_thread *thread)
{
    int64_t begin_ns = fr_now_ns();
    /* However slow the collector stays, waiting for it takes a second and a tenth of the job. */
    int64_t allowed_ns = fr_min(STALL_LIMIT_MS * FR_MS,
                                STALL_LIMIT_MS * FR_MS + (begin_ns - fr_process_begin_ns()) / 10 -
                                    (int64_t)thread->ring->stall_ns);
    for (int nap = 1; !free_slots(thread) && fr_now_ns() - begin_ns < allowed_ns; nap++) {
        /* Unlike usleep, this is no cancellation point. */
        syscall(SYS_nanosleep, &(struct timespec){0, STALL_NAP_US * 1000L}, NULL);
        if (nap % NAPS_PER_NOTICE == 0 && !fr_process_notify())
            break;
    }
    thread->ring->stall_ns += (uint64_t)(fr_now_ns() - begin_ns);
}

fr_slot *fr_ring_make_room(fr_thread *thread)
{
    if (thread->dropping)
        return &thread->spare;
    int saved = errno;
    /* One record may be larger than the ring, so its first slots are handed over unfinished. */
    atomic_store_explicit(&thread->ring->head, thread->head, memory_order_release);
    if (fr_process_notify() && !free_slots(thread))
        wait_for_room(thread);
    uint64_t room = (uint64_t)fr_min((int64_t)free_slots(thread), (int64_t)(thread->mask + 1) / 4);
    thread->limit = thread->head + room;
    thread->dropping = room == 0;
    if (thread->dropping && thread->ring->state != FR_RING_CLOSED)
        fr_process_warn("the collector is gone or too slow, so events are being dropped");
    errno = saved;
    return thread->dropping ? &thread->spare : &thread->ring->slots[thread->head++ & thread->mask];
}

void fr_ring_recover(fr_thread *thread)
{
    uint64_t quarter = (thread->mask + 1) / 4;
    if (free_slots(thread) < quarter)
        return;
    thread->dropping = false;
    thread->limit = thread->head + quarter;
    *fr_ring_slot(thread) = (fr_slot){.type = FR_SLOT_LOST};
    /* Definitions of sites may have been dropped too, and folded polls may refer to them. */
    fr_sites_forget(thread);
    thread->polls.site_count = 0;
}

void fr_ring_data(fr_thread *thread, const void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        fr_slot *slot = fr_ring_slot(thread);
        slot->type = FR_SLOT_DATA;
        size_t part = (size_t)fr_min((int64_t)(size - done), sizeof slot->data);
        slot->id = (uint32_t)part;
        memcpy(slot->data, (const char *)data + done, part);
        done += part;
    }
}

void fr_ring_aside(fr_thread *thread, uint32_t site, int64_t begin, int64_t end, uint64_t calls)
{
    *fr_ring_slot(thread) = (fr_slot){
        .type = FR_SLOT_ASIDE, .id = site, .time = {.begin = begin, .end = end, .count = calls}};
    fr_ring_publish(thread, calls);
}

void fr_fold_write(fr_thread *thread, size_t place, int64_t now)
{

    fr_ring_fold fold = thread->ring->folds[place];
    thread->ring->folds[place].handle = 0;
    thread->open_folds &= ~(UINT64_C(1) << place);
    *fr_ring_slot(thread) = fr_fold_slot(&fold);
    fr_ring_aside(thread, fold.site, now, now, fold.calls);
}

void fr_call_mark(fr_thread *thread, fr_slot_type type, const void *data, size_t size)
{
    fr_polls_close(thread);
    if (thread->dropping)
        fr_ring_recover(thread);
    thread->begin = thread->end = fr_ticks(thread->uses_counter);
    if (type != FR_SLOT_PARAMETER && thread->begin > thread->checked.due)
        fr_usage_check(thread, thread->begin, false);
    /* Data belongs to the slot that follows it. */
    if (thread->usage.changed)
        fr_usage_write(thread, &thread->usage);
    fr_ring_data(thread, data, size);
    fr_call_close_as(thread, type);
}

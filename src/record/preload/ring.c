/* The writing end of a thread's ring. */
#include "record/preload/call.h"

#include <errno.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "record/preload/connection.h"
#include "record/preload/memory.h"
#include "record/preload/process.h"

/* A thread that fills a quarter of its ring sooner than this would wake the collector too often. */
#define QUICK_QUARTER_NS (50 * FR_MS)
#define SHORTEST_NAP_NS (100 * FR_US)
enum {
    /* The threads of a process share this many slots, 30 MiB. Those that came early may have taken
     * more than their part, but never twice as much in all. */
    SHARED_SLOTS = 6 * FR_RING_MOST_SLOTS,
    NAPS_PER_NOTICE = 16,
    POPULATE_FOR_WRITING = 23 /* MADV_POPULATE_WRITE */
};

static _Atomic uint64_t grown_slots;
static _Atomic uint32_t busy_threads;

bool fr_ring_open(fr_thread *thread, int fd)
{
    thread->slots =
        fr_memory_share(fd, FR_RING_SLOTS_OFFSET, FR_RING_FIRST_SLOTS * sizeof(fr_slot));
    thread->mask = FR_RING_FIRST_SLOTS - 1;
    thread->limit = FR_RING_FIRST_SLOTS / 4;
    thread->ring->shape = (fr_ring_shape){0, FR_RING_FIRST_SLOTS};
    thread->growth.last_ns = fr_now_ns();
    return thread->slots;
}

void fr_ring_release(fr_thread *thread)
{
    if (thread->slots)
        grown_slots -= thread->mask + 1 - FR_RING_FIRST_SLOTS;
    busy_threads -= thread->growth.is_busy;
    fr_memory_free(thread->slots, (thread->mask + 1) * sizeof(fr_slot));
}

static uint64_t free_slots(const fr_thread *thread)
{
    uint64_t tail = atomic_load_explicit(&thread->ring->tail, memory_order_acquire),
             count = thread->mask + 1, room = count - (thread->head - tail);
    /* Going round would write over slots that the collector may look for in their old places. */
    uint64_t until_end = (thread->base - thread->head) & thread->mask;
    return tail < thread->growth.moved_until && until_end < room ? until_end : room;
}

/* Slots of the last round stay where they are, and those of this round are copied behind them. */
static bool grow(fr_thread *thread)
{
    uint64_t count = thread->mask + 1, this_round = (thread->head - thread->base) & thread->mask;
    if (count >= thread->growth.most_slots || 2 * count * busy_threads > SHARED_SLOTS ||
        grown_slots + count > UINT64_C(2) * SHARED_SLOTS)
        return false;
    uint64_t signals = fr_signals_hold();
    fr_slot *slots = fr_memory_double(thread->slots, count * sizeof *slots);
    if (!slots) {
        fr_signals_restore(signals);
        return false;
    }
    /* A page fault in a later call would count as the program's time. */
    syscall(SYS_madvise, slots + count, count * sizeof *slots, POPULATE_FOR_WRITING);
    memcpy(slots + count, slots, this_round * sizeof *slots);
    grown_slots += count;
    thread->slots = slots;
    thread->base = thread->head - this_round - count;
    thread->mask = 2 * count - 1;
    thread->growth.moved_until = this_round ? thread->head : thread->growth.moved_until;
    thread->ring->shape = (fr_ring_shape){(uint32_t)thread->base, (uint32_t)(2 * count)};
    fr_signals_restore(signals);
    return true;
}

/* However slow the collector stays, waiting for it takes a second and a tenth of the job. Threads
 * that outnumber the CPUs would have waited for one anyway. The board decides about a collector
 * that is stuck. */
static void wait_for_room(fr_thread *thread, int64_t begin_ns)
{
    static _Atomic long cpus;
    cpus = cpus ? cpus : fr_max(sysconf(_SC_NPROCESSORS_ONLN), 1);
    int64_t allowed_ns = (FR_SECOND + (begin_ns - fr_process_begin_ns()) / 10) *
                             fr_max((busy_threads + cpus - 1) / cpus, 1) -
                         (int64_t)thread->ring->stall_ns;
    int64_t since_ns = begin_ns;
    for (int nap = 1; !free_slots(thread) && fr_connection_allows_wait(&since_ns) &&
                      since_ns - begin_ns < allowed_ns;
         nap++) {
        fr_nap(fr_clamp((since_ns - begin_ns) / 2, SHORTEST_NAP_NS, FR_BOARD_NAP_NS));
        if (nap % NAPS_PER_NOTICE == 0 && !fr_process_notify(true))
            break;
    }
}

fr_slot *fr_ring_make_room(fr_thread *thread)
{
    if (thread->dropping)
        return &thread->spare;
    int saved = errno;
    /* One record may be larger than the ring, so its first slots are handed over unfinished. */
    atomic_store_explicit(&thread->ring->head, thread->head, memory_order_release);
    int64_t begin_ns = fr_now_ns();
    bool is_full = !free_slots(thread), is_served = fr_process_notify(is_full);
    if (is_served && (is_full || begin_ns - thread->growth.last_ns < QUICK_QUARTER_NS)) {
        busy_threads += !thread->growth.is_busy;
        thread->growth.is_busy = true;
        bool has_grown = grow(thread);
        if (!has_grown && is_full)
            wait_for_room(thread, begin_ns);
        if (has_grown || is_full)
            thread->ring->stall_ns += (uint64_t)(fr_now_ns() - begin_ns);
    }
    thread->growth.last_ns = begin_ns;
    uint64_t room = (uint64_t)fr_min((int64_t)free_slots(thread), (int64_t)(thread->mask + 1) / 4);
    thread->limit = thread->head + room;
    thread->ring->is_dropping = thread->dropping = room == 0;
    errno = saved;
    return thread->dropping ? &thread->spare
                            : &thread->slots[(thread->head++ - thread->base) & thread->mask];
}

void fr_ring_recover(fr_thread *thread)
{
    uint64_t quarter = (thread->mask + 1) / 4;
    if (!thread->slots || free_slots(thread) < quarter)
        return;
    thread->ring->is_dropping = thread->dropping = false;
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

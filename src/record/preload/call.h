/* Records one call of the program's. A wrapper goes through
 *
 *     fr_call_open, fr_call_begin, the real function, fr_call_end, fr_ring_slot..., fr_call_close
 *
 * and ends in fr_polls_add instead if it was a poll that found nothing. */
#ifndef FR_RECORD_PRELOAD_CALL_H
#define FR_RECORD_PRELOAD_CALL_H

#include "record/preload/modules.h"
#include "record/preload/thread.h"

/* ring.c */

/* Maps the first slots from the ring's file. */
bool fr_ring_open(fr_thread *thread, int fd);
void fr_ring_release(fr_thread *thread);
fr_slot *fr_ring_make_room(fr_thread *thread);
/* Ends a spell of dropping, if the collector has caught up. Only between records. */
void fr_ring_recover(fr_thread *thread);
void fr_ring_data(fr_thread *thread, const void *data, size_t size);

/* The next slot, which must be filled before another is taken. */
static inline fr_slot *fr_ring_slot(fr_thread *thread)
{
    if (__builtin_expect(thread->head == thread->limit, 0))
        return fr_ring_make_room(thread);
    /* The collector's core holds these lines, and fetching one back takes longer than a call. */
    uint64_t position = thread->head++ - thread->base;
    __builtin_prefetch(&thread->slots[(position + 24) & thread->mask], 1);
    return &thread->slots[position & thread->mask];
}

/* Shows the collector a finished record, which stands for `events` events. */
static inline void fr_ring_publish(fr_thread *thread, uint64_t events)
{
    if (__builtin_expect(thread->dropping, 0))
        thread->ring->lost_events += events;
    atomic_store_explicit(&thread->ring->head, thread->head, memory_order_release);
}

/* Ends a record that stands apart from the call that the thread is in, if any. */
void fr_ring_aside(fr_thread *thread, uint32_t site, int64_t begin, int64_t end, uint64_t calls);
/* Writes one of the ring's folds, which must be open. */
void fr_fold_write(fr_thread *thread, size_t place, int64_t now);

/* Must precede the slots of a file operation. */
static inline void fr_folds_close(fr_thread *thread, int64_t now)
{
    while (thread->open_folds)
        fr_fold_write(thread, (size_t)__builtin_ctzll(thread->open_folds), now);
}

/* sites.c */

typedef struct {
    const char *name;
    uint32_t id; /* one for each name */
    fr_class class;
} fr_callee;

bool fr_sites_open(fr_thread *thread);
uint32_t fr_sites_search(fr_thread *thread, fr_callee callee, uintptr_t caller, uintptr_t anchor);

static inline fr_recent_site *fr_sites_recent(fr_thread *thread, uint32_t callee, uintptr_t caller)
{
    return &thread->recent_sites[(caller ^ caller >> 8 ^ callee) % FR_RECENT_SITES];
}

/* The site of this call, defined in the ring if it is new. `caller` is the wrapper's return
 * address, and `anchor` its caller's stack pointer, or 0 for a site of one frame. FR_NONE if the
 * call is not the program's own.
 */
static inline uint32_t fr_sites_find(fr_thread *thread, fr_callee callee, uintptr_t caller,
                                     uintptr_t anchor)
{
    const fr_recent_site *recent = fr_sites_recent(thread, callee.id, caller);
    bool same =
        recent->caller == caller && recent->anchor == anchor && recent->callee == callee.id &&
        recent->modules_gone == atomic_load_explicit(&fr_modules_gone, memory_order_relaxed);
#pragma GCC unroll 8
    for (size_t i = 0; i < FR_COUNT(recent->frames); i++)
        same = same && *recent->frames[i].at == recent->frames[i].value;
    return __builtin_expect(same, 1) ? recent->site
                                     : fr_sites_search(thread, callee, caller, anchor);
}

/* Also forgets the names of files. */
void fr_sites_forget(fr_thread *thread);

/* usage.c */

void fr_usage_start(fr_thread *thread);
/* Charges the time off the CPU since the last check to the burst or the call that just ended. */
void fr_usage_check(fr_thread *thread, int64_t now, bool inside_call);
void fr_usage_write(fr_thread *thread, fr_usage *usage);

/* polls.c */

/* Ends the call as a poll that found nothing, folded with its neighbours. */
void fr_polls_add(fr_thread *thread);
void fr_polls_write(fr_thread *thread);

/* Must precede the slots of any other record. */
static inline void fr_polls_close(fr_thread *thread)
{
    if (thread->polls.site_count)
        fr_polls_write(thread);
}

/* nesting.c */

static inline bool fr_is_on_own_stack(const fr_thread *thread, uintptr_t address)
{
    return address - thread->stack_begin < thread->stack_bytes;
}

/* A wrapper that still runs has its return address in place. */
static inline bool fr_wrapper_is_alive(const fr_thread *thread)
{
#ifdef __x86_64__
    return ((const uintptr_t *)thread->anchor)[-1] == thread->caller;
#else
    return thread->anchor;
#endif
}

bool fr_call_is_nested_across_stacks(const fr_thread *thread, uintptr_t anchor);

/* Whether a wrapper is running further up the stack, as when MPI calls itself. A flag would stay
 * set after an error handler has left by longjmp or an exception. */
static inline bool fr_call_is_nested(const fr_thread *thread, uintptr_t anchor)
{
    if (!thread->anchor)
        return false;
    if (anchor < thread->anchor && fr_is_on_own_stack(thread, anchor) &&
        fr_is_on_own_stack(thread, thread->anchor))
        return fr_wrapper_is_alive(thread);
    return fr_call_is_nested_across_stacks(thread, anchor);
}

/* Whether a nested call of `symbol` is the program's own, from a callback or a signal handler. */
bool fr_call_is_from_program(const fr_thread *thread, const char *symbol, uintptr_t caller,
                             uintptr_t anchor);

/* Whether the wrapped function itself runs. A signal may also come while its wrapper writes. */
static inline bool fr_call_is_running(const fr_thread *thread)
{
    return thread->begin > thread->end;
}

/* The call that the thread is in, while one from its callback is recorded. */
typedef struct {
    uintptr_t anchor, caller;
    void *scratch;
    size_t scratch_bytes;
    uint32_t site;
    bool in_file_call;
} fr_outer_call;

fr_outer_call fr_call_suspend(fr_thread *thread);
/* The call begins anew, so what it did before its callback counts as computing. */
void fr_call_resume(fr_thread *thread, const fr_outer_call *outer);

/* Returns false if the call is not to be recorded; it must then end in fr_call_abandon. */
static inline bool fr_call_open(fr_thread *thread, fr_callee callee, uintptr_t caller,
                                uintptr_t anchor)
{
    thread->anchor = anchor;
    thread->caller = caller;
    /* Every poll says what it awaits, and the collector may look between two of them. */
    if (callee.class != FR_CLASS_POLL) {
        fr_polls_close(thread);
        thread->ring->call.awaits = FR_AWAITS_UNKNOWN;
    }
    if (__builtin_expect(thread->dropping, 0))
        fr_ring_recover(thread);
    thread->ring->call.site = thread->site = fr_sites_find(thread, callee, caller, anchor);
    return thread->site != FR_NONE;
}

static inline void fr_call_abandon(fr_thread *thread)
{
    thread->anchor = 0;
}

static inline void fr_call_begin(fr_thread *thread)
{
    thread->begin = fr_ticks(thread->uses_counter);
    atomic_store_explicit(&thread->ring->call.since, thread->begin, memory_order_release);
    if (__builtin_expect(thread->begin > thread->checked.due, 0))
        fr_usage_check(thread, thread->begin, false);
}

static inline void fr_call_end(fr_thread *thread)
{
    thread->end = fr_ticks(thread->uses_counter);
    if (__builtin_expect(thread->end > thread->checked.due, 0))
        fr_usage_check(thread, thread->end, true);
}

static inline void fr_call_close_as(fr_thread *thread, fr_slot_type type)
{
    if (__builtin_expect(thread->usage.changed, 0))
        fr_usage_write(thread, &thread->usage);
    fr_slot *slot = fr_ring_slot(thread);
    slot->type = (uint8_t)type;
    slot->id = thread->site;
    slot->time.begin = thread->begin;
    slot->time.end = thread->end;
    fr_ring_publish(thread, 1);
    atomic_store_explicit(&thread->ring->call.polled, 0, memory_order_relaxed);
    atomic_store_explicit(&thread->ring->call.since, 0, memory_order_release);
    thread->anchor = 0;
}

static inline void fr_call_close(fr_thread *thread)
{
    fr_call_close_as(thread, FR_SLOT_CALL);
}

/* Records an instant, with its data. */
void fr_call_mark(fr_thread *thread, fr_slot_type type, const void *data, size_t size);

#endif

/* The short cut through calls that need no care, where nearly all of the collector's time goes. It
 * reads them where they lie in the ring, and is compiled as one piece.
 *
 * A tight loop makes the same calls with the same arguments again and again. If no request is open
 * between its rounds, each round encodes to the same bytes apart from its times, and is copied. */
#include <string.h>

#include "record/collector/process.h"

enum { SLOTS_AT_ONCE = 1 << 13, LONGEST_ROUND = 16 };

typedef struct {
    int64_t zero, zero_ns, scale; /* from ticks to ns */
    int64_t now, stop_ns, last_ns;
} call_clock;

/* The calls since the last moment without an open request. */
typedef struct {
    const fr_slot *begin, *end; /* `begin` is NULL if they cannot be repeated */
    size_t calls;
} loop_round;

static inline call_clock clock_for(const fr_tracked_process *process,
                                   const fr_tracked_thread *thread)
{
    const fr_feed *feed = &thread->feed;
    const fr_collector_output *output = process->output;
    int64_t stop_ns = feed->next_sample < feed->samples.count
                          ? feed->samples.at[feed->next_sample].ns
                          : output->now_ns;
    stop_ns = output->budget.sliced ? fr_min(stop_ns, process->slice_end_ns - 1) : stop_ns;
    if (thread->uses_counter)
        return (call_clock){output->first_ticks, output->first_ns, (int64_t)output->ns_per_tick,
                            output->now_ticks,   stop_ns,          thread->last_ns};
    return (call_clock){0, 0, INT64_C(1) << 48, output->now_ns, stop_ns, thread->last_ns};
}

/* Returns false if the times are odd, or a sample or a new slice comes first. */
static inline bool read_times(const call_clock *clock, const fr_slot *timed, int64_t after_ns,
                              int64_t ns[2])
{
    int64_t begin = timed->time.begin, end = timed->time.end;
    if (begin < clock->zero || begin > end || end > clock->now)
        return false;
    ns[0] = fr_max(clock->zero_ns + (int64_t)((__int128)(begin - clock->zero) * clock->scale >> 48),
                   after_ns);
    ns[1] = fr_max(clock->zero_ns + (int64_t)((__int128)(end - clock->zero) * clock->scale >> 48),
                   ns[0]);
    return ns[0] <= clock->stop_ns;
}

/* The timed slot of the record at `slots`, if that is a call whose operations have no data and it
 * lies whole before `end`; else NULL. */
static inline const fr_slot *find_timed(const fr_slot *slots, const fr_slot *end)
{
    for (; slots < end && slots->type == FR_SLOT_MPI && slots->detail <= FR_RING_CANCEL; slots++)
        __builtin_prefetch(slots + 48);
    __builtin_prefetch(slots + 48);
    return slots < end && slots->type == FR_SLOT_CALL ? slots : NULL;
}

/* If the slots repeat that round of a loop, encodes them and returns true. */
static inline bool repeat_round(fr_encoder *encoder, call_clock *clock, const loop_round *round,
                                const fr_slot *slots, const fr_slot *end)
{
    if (end - slots < round->end - round->begin)
        return false;
    int64_t times_ns[2 * LONGEST_ROUND], *next = times_ns, last_ns = clock->last_ns;
    for (const fr_slot *model = round->begin; model < round->end; model++, slots++) {
        __builtin_prefetch(slots + 48);
        if (model->type != FR_SLOT_CALL) {
            if (memcmp(model, slots, sizeof *model) != 0)
                return false;
            continue;
        }
        if (slots->type != FR_SLOT_CALL || slots->id != model->id ||
            next == times_ns + 2 * round->calls || !read_times(clock, slots, last_ns, next))
            return false;
        last_ns = next[1];
        next += 2;
    }
    if (next != times_ns + 2 * round->calls || !fr_encoder_repeat(encoder, times_ns, round->calls))
        return false;
    clock->last_ns = last_ns;
    return true;
}

static inline void take_call(fr_tracked_process *process, const fr_tracked_thread *thread,
                             const fr_slot *slots, const fr_slot *timed, fr_event *call,
                             loop_round *round)
{
    fr_ops *ops = &process->translator.ops;
    ops->count = 0;
    for (; slots < timed; slots++) {
        /* Collectives advance their communicator's count. */
        if (slots->detail == FR_RING_COLLECTIVE)
            round->begin = NULL;
        fr_translate_plain(&process->translator, slots, call->begin_ns);
    }
    call->thread = thread->id;
    call->ops = ops->at;
    call->op_count = (uint32_t)ops->count;
    fr_encoder_add(process->encoder, call);
    if (++round->calls > LONGEST_ROUND)
        round->begin = NULL;
}

/* Takes the next two slots if they are a file operation with no new name. */
static __attribute__((noinline, flatten)) bool take_file_call(fr_tracked_process *process,
                                                              fr_tracked_thread *thread,
                                                              call_clock *clock,
                                                              const fr_slot *slots)
{
    __builtin_prefetch(slots + 48);
    const fr_slot slot = slots[0], timed = slots[1];
    bool is_call = timed.type == FR_SLOT_CALL;
    uint32_t site = is_call || timed.type == FR_SLOT_ASIDE ? fr_known_site(thread, timed.id) : 0;
    int64_t ns[2];
    if (!site || !read_times(clock, &timed, clock->last_ns, ns) ||
        (!is_call && timed.time.count >> 56))
        return false;
    fr_file_op op;
    fr_event event = {.kind = is_call ? FR_EVENT_CALL : FR_EVENT_FILE,
                      .thread = thread->id,
                      .id = (site - 1) >> 1,
                      .begin_ns = ns[0],
                      .end_ns = is_call ? ns[1] : ns[0],
                      .amount_ns = ns[1] - ns[0],
                      .count = is_call ? 0 : timed.time.count};
    event.file = fr_tracked_translate_file(process, thread, &slot, NULL, &op) ? &op : NULL;
    if (is_call) {
        fr_tracked_note_file_call(thread, ns[1] - ns[0]);
        clock->last_ns = ns[1];
    }
    if (is_call || event.file)
        fr_encoder_add(process->encoder, &event);
    if ((is_call || event.file) && process->totals)
        fr_totals_add(process->totals, &event, &thread->regions);
    return true;
}

/* Takes a call with nothing but signals and awaits. Returns its timed slot, or NULL. */
static __attribute__((noinline, flatten)) const fr_slot *
take_sync_call(fr_tracked_process *process, fr_tracked_thread *thread, call_clock *clock,
               const fr_slot *slots, const fr_slot *end)
{
    fr_op ops[4];
    uint32_t count = 0;
    __builtin_prefetch(slots + 48);
    for (fr_slot slot; slots < end && count < FR_COUNT(ops) &&
                       (slot = *slots).type == FR_SLOT_SYNC && fr_is_sound_sync(&slot);
         slots++)
        ops[count++] = fr_sync_op_of(&slot);
    uint32_t site =
        slots < end && slots->type == FR_SLOT_CALL ? fr_known_site(thread, slots->id) : 0;
    int64_t ns[2];
    if (!site || !read_times(clock, slots, clock->last_ns, ns))
        return NULL;
    clock->last_ns = ns[1];
    fr_event call = {.kind = FR_EVENT_CALL,
                     .thread = thread->id,
                     .id = (site - 1) >> 1,
                     .op_count = count,
                     .begin_ns = ns[0],
                     .end_ns = ns[1],
                     .ops = ops};
    fr_encoder_add(process->encoder, &call);
    if (process->totals)
        fr_totals_add(process->totals, &call, &thread->regions);
    return slots;
}

static inline void take_calls(fr_tracked_process *process, fr_tracked_thread *thread, bool alone,
                              bool with_totals)
{
    fr_feed *feed = &thread->feed;
    call_clock clock = clock_for(process, thread);
    size_t at = fr_feed_index(feed, feed->tail);
    const fr_slot *first = &feed->slots[at], *slots = first;
    const fr_slot *end =
        first + fr_min(fr_min((int64_t)(feed->head - feed->tail), (int64_t)(feed->slot_count - at)),
                       SLOTS_AT_ONCE);
    loop_round round = {0};
    for (const fr_slot *timed;; slots = timed + 1) {
        if (!with_totals && !process->translator.requests.handles.count) {
            round.end = slots;
            if (round.begin)
                fr_encoder_end_round(process->encoder);
            while (round.begin && repeat_round(process->encoder, &clock, &round, slots, end))
                slots += round.end - round.begin;
            if (!round.begin || slots != round.end) {
                round = (loop_round){slots, slots, 0};
                fr_encoder_begin_round(process->encoder);
            }
        }
        if (slots < end && slots->type == FR_SLOT_SYNC) {
            round.begin = NULL;
            if ((timed = take_sync_call(process, thread, &clock, slots, end)))
                continue;
            break;
        }
        if (!alone)
            break;
        if (slots + 1 < end && slots->type == FR_SLOT_FILE) {
            round.begin = NULL;
            timed = slots + 1;
            if (take_file_call(process, thread, &clock, slots))
                continue;
            break;
        }
        int64_t ns[2];
        timed = find_timed(slots, end);
        uint32_t site = timed ? fr_known_site(thread, timed->id) : 0;
        if (!site || (site - 1) & 1 || !read_times(&clock, timed, clock.last_ns, ns))
            break;
        clock.last_ns = ns[1];
        fr_event call = {
            .kind = FR_EVENT_CALL, .id = (site - 1) >> 1, .begin_ns = ns[0], .end_ns = ns[1]};
        take_call(process, thread, slots, timed, &call, &round);
        if (with_totals)
            fr_totals_add(process->totals, &call, &thread->regions);
    }
    thread->last_ns = clock.last_ns;
    thread->polled_last &= slots == first;
    feed->tail += (uint64_t)(slots - first);
    atomic_store_explicit(&feed->ring->tail, feed->tail, memory_order_release);
}

__attribute__((flatten)) void fr_tracked_take_plain_calls(fr_tracked_process *process,
                                                          fr_tracked_thread *thread, bool alone)
{
    if (!process->paused && process->totals)
        take_calls(process, thread, alone, true);
    else if (!process->paused)
        take_calls(process, thread, alone, false);
}

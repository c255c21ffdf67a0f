/* What the records of one thread mean: from slots and samples to events. */
#include "record/collector/process.h"

#include <string.h>

#include "record/collector/stacks.h"

/* Polls that lie further apart on average had work between them. The mean of a short series is less
 * sure, so it must be larger. */
enum { SPIN_GAP_NS = 1000, STEADY_SPIN_GAP_NS = 250, STEADY_POLLS = 16 };
/* So had those with this share of their samples in the program's code, given enough samples. */
enum { BUSY_PERCENT = 15, SAMPLES_TO_JUDGE = 8 };
#define STILL_POLLING_NS (200 * FR_MS)
#define FOLD_PATIENCE_NS (300 * FR_MS)

static int64_t to_ns(const fr_tracked_process *process, const fr_tracked_thread *thread,
                     int64_t ticks, int64_t earliest_ns)
{
    return fr_clamp(thread->uses_counter ? fr_output_counter_ns(process->output, ticks) : ticks,
                    earliest_ns, process->output->now_ns);
}

static uint64_t sane(uint64_t value)
{
    return value < (uint64_t)FR_MAX_TIME_NS >> 8 ? value : 0;
}

/* The low bit says that the site starts or ends MPI. */
static uint32_t site_entry(fr_tracked_process *process, fr_tracked_thread *thread, uint32_t number)
{
    uint32_t known = fr_known_site(thread, number);
    return known ? known - 1
                 : fr_output_site(process->output, "(unknown call)", FR_CLASS_LOCAL, NULL, 0) << 1;
}

static uint32_t site_of(fr_tracked_process *process, fr_tracked_thread *thread, uint32_t number)
{
    return site_entry(process, thread, number) >> 1;
}

static const uint8_t *data_of(const fr_feed *feed, const fr_staged_slot *staged)
{
    return feed->data.at ? feed->data.at + staged->data_begin : (const uint8_t *)"";
}

/* Copies the slot's data, cut to fit, with zeros after it. */
static void copy_data(const fr_feed *feed, const fr_staged_slot *staged, void *to, size_t size)
{
    memset(to, 0, size);
    memcpy(to, data_of(feed, staged),
           (size_t)fr_min(staged->data_end - staged->data_begin, (int64_t)size - 1));
}

static void define_site(fr_tracked_process *process, fr_tracked_thread *thread,
                        const fr_staged_slot *staged)
{
    fr_ring_site site;
    copy_data(&thread->feed, staged, &site, sizeof site);
    fr_class class = staged->slot.detail < FR_CLASS_COUNT ? staged->slot.detail : FR_CLASS_LOCAL;
    uint32_t id = fr_locate_site(process->places, &process->space, &site, class);
    uint16_t number = (uint16_t)staged->slot.id;
    FR_EXTEND(thread->sites, (size_t)number + 1);
    thread->sites.at[number] =
        (id << 1 | (class == FR_CLASS_INIT || class == FR_CLASS_FINALIZE)) + 1;
}

static const fr_raw_sample *sample_before(fr_feed *feed, int64_t ns)
{
    return feed->next_sample < feed->samples.count && feed->samples.at[feed->next_sample].ns < ns
               ? &feed->samples.at[feed->next_sample++]
               : NULL;
}

static void write_sample(fr_tracked_process *process, fr_tracked_thread *thread,
                         const fr_raw_sample *sample)
{
    fr_sample_position found = fr_locate_sample(process->places, &process->space, sample);
    fr_event event = {.kind = FR_EVENT_SAMPLE, .id = found.place, .begin_ns = sample->ns};
    for (uint32_t i = 0; i <= sample->repeats; i++)
        fr_tracked_emit(process, thread, &event);
    event.kind = FR_EVENT_STACK;
    event.count = found.frame;
    if (event.count || found.is_outermost)
        fr_tracked_emit(process, thread, &event);
}

static void write_samples(fr_tracked_process *process, fr_tracked_thread *thread, int64_t until_ns)
{
    for (const fr_raw_sample *sample; (sample = sample_before(&thread->feed, until_ns));)
        if (sample->ns >= thread->last_ns && !process->paused)
            write_sample(process, thread, sample);
}

/* Passes the samples inside a call. MPI_Finalize first runs the program's callbacks, and so begins
 * only after the last sample in those. */
static void pass_samples(fr_tracked_process *process, fr_tracked_thread *thread, uint32_t number,
                         int64_t until_ns)
{
    uint32_t site = fr_known_site(thread, number);
    bool finalizes = site && (site - 1) & 1 && process->rank >= 0 && !process->paused;
    for (const fr_raw_sample *sample; (sample = sample_before(&thread->feed, until_ns));) {
        if (finalizes && sample->ns >= thread->last_ns &&
            fr_address_is_in_mpi_caller(&process->space, sample->address)) {
            write_sample(process, thread, sample);
            thread->last_ns = sample->ns;
        }
    }
}

static void write_usage(fr_tracked_process *process, fr_tracked_thread *thread, const fr_slot *slot,
                        int64_t ns)
{
    if (slot->id != thread->cpu && !process->paused) {
        thread->cpu = slot->id;
        fr_tracked_emit(process, thread,
                        &(fr_event){.kind = FR_EVENT_CPU, .id = slot->id, .begin_ns = ns});
    }
    /* Time asleep in short file calls is only noticed later, which may be at the end of a burst of
     * computing. */
    int64_t blocked_ns = (int64_t)sane(slot->time.count), burst_ns = ns - thread->last_ns;
    if (thread->file_ns)
        blocked_ns -= fr_tracked_take_io_wait(process, thread, blocked_ns,
                                              slot->detail || blocked_ns > burst_ns ? 0 : burst_ns);
    thread->file_ns = slot->detail ? 0 : thread->file_ns;
    if (slot->time.amount || blocked_ns)
        fr_tracked_emit(
            process, thread,
            &(fr_event){.kind = slot->detail ? FR_EVENT_CALL_OFF_CPU : FR_EVENT_BURST_OFF_CPU,
                        .begin_ns = ns,
                        .amount_ns = (int64_t)sane((uint64_t)slot->time.amount),
                        .count = (uint64_t)blocked_ns});
}

static void join(fr_tracked_process *process, const fr_feed *feed, const fr_staged_slot *staged)
{
    const fr_slot *slot = &staged->slot;
    if (process->rank >= 0 || slot->op.peer < 0 || slot->op.peer >= slot->op.tag ||
        slot->op.tag > FR_MAX_RANKS)
        return;
    char family[32];
    copy_data(feed, staged, family, sizeof family);
    process->rank = slot->op.peer;
    fr_record_put(
        &process->output->records, FR_RECORD_RANK,
        FR_NUMBERS(process->id, slot->op.bytes, (uint64_t)slot->op.peer, (uint64_t)slot->op.tag),
        FR_TEXTS(family));
    fr_output_add_rank(process->output, slot->op.bytes, (uint32_t)slot->op.tag);
    fr_scopes_join(&process->translator.scopes, slot);
}

static void set_paused(fr_tracked_process *process, fr_tracked_thread *thread, bool paused,
                       int64_t ns)
{
    if (process->paused != paused)
        fr_tracked_emit(
            process, thread,
            &(fr_event){.kind = paused ? FR_EVENT_PAUSE : FR_EVENT_RESUME, .begin_ns = ns});
    process->paused = paused;
}

static void write_call(fr_tracked_process *process, fr_tracked_thread *thread, fr_event *event,
                       int32_t level)
{
    uint32_t site = site_entry(process, thread, event->id);
    event->kind = FR_EVENT_CALL;
    event->id = site >> 1;
    event->ops = process->translator.ops.at;
    event->op_count = (uint32_t)process->translator.ops.count;
    bool was_paused = process->paused;
    if (level == 1 || site & 1)
        set_paused(process, thread, false, event->begin_ns);
    fr_tracked_emit(process, thread, event);
    if (level == 0 || (was_paused && level != 1))
        set_paused(process, thread, true, event->end_ns);
}

/* Whether the program worked between its polls. In a tight loop the time outside the calls is
 * mostly the recorder's own, which samples can tell where the clock cannot. */
static bool worked_between(const fr_tracked_process *process, const fr_feed *feed,
                           const fr_event *polls, uint64_t total)
{
    size_t seen = 0, own = 0;
    for (size_t i = feed->next_sample;
         i < feed->samples.count && feed->samples.at[i].ns < polls->end_ns; i++, seen++)
        own += !feed->samples.at[i].mode &&
               !fr_address_is_in_mpi(&process->space, feed->samples.at[i].address);
    if (total > 1 &&
        (uint64_t)fr_max(polls->end_ns - polls->begin_ns - polls->amount_ns, 0) / (total - 1) >
            (total < STEADY_POLLS ? SPIN_GAP_NS : STEADY_SPIN_GAP_NS))
        return true;
    return seen >= SAMPLES_TO_JUDGE && own * 100 > seen * BUSY_PERCENT && own > 2;
}

static void write_polls(fr_tracked_process *process, fr_tracked_thread *thread, fr_event *event,
                        const fr_slot *slot, uint64_t more)
{
    int64_t inside = (int64_t)sane((uint64_t)slot->time.amount);
    event->id = site_of(process, thread, slot->id);
    event->count = sane(slot->time.count);
    event->amount_ns =
        fr_min(thread->uses_counter ? fr_output_length_ns(process->output, inside) : inside,
               event->end_ns - event->begin_ns);
    event->kind = worked_between(process, &thread->feed, event, event->count + more)
                      ? FR_EVENT_BUSY_POLLS
                      : FR_EVENT_POLLS;
    for (const fr_raw_sample *sample; (sample = sample_before(&thread->feed, event->end_ns));)
        if (event->kind == FR_EVENT_BUSY_POLLS && sample->ns >= event->begin_ns &&
            !fr_address_is_in_mpi(&process->space, sample->address))
            write_sample(process, thread, sample);
    fr_tracked_emit(process, thread, event);
}

static void write_annotation(fr_tracked_process *process, fr_tracked_thread *thread,
                             fr_event *event, const fr_staged_slot *staged)
{
    char text[2 * (FR_MAX_NAME_BYTES + 1) + 2] = "";
    copy_data(&thread->feed, staged, text, sizeof text - 1);
    if (staged->slot.type == FR_SLOT_PARAMETER) {
        fr_record_put(&process->output->records, FR_RECORD_PARAMETER, FR_NOTHING,
                      FR_TEXTS(text, text + strlen(text) + 1));
        return;
    }
    event->kind =
        staged->slot.type == FR_SLOT_REGION_BEGIN ? FR_EVENT_REGION_BEGIN : FR_EVENT_REGION_END;
    event->id = fr_output_name(process->output, text);
    fr_tracked_emit(process, thread, event);
}

static void write_losses(fr_tracked_process *process, fr_tracked_thread *thread)
{
    const fr_ring *ring = thread->feed.ring;
    uint64_t events = sane(ring->lost_events) + thread->feed.broken,
             stall_ns = sane(ring->stall_ns) + sane(ring->timer_ns) / FR_MS * FR_MS;
    uint64_t samples = sane(ring->lost_samples + thread->feed.lost_samples);
    if (events > thread->lost_events)
        fr_tracked_emit(process, thread,
                        &(fr_event){.kind = FR_EVENT_LOST,
                                    .begin_ns = thread->last_ns,
                                    .count = events - thread->lost_events});
    if (samples > thread->lost_samples)
        fr_tracked_emit(process, thread,
                        &(fr_event){.kind = FR_EVENT_LOST_SAMPLES,
                                    .begin_ns = thread->last_ns,
                                    .count = samples - thread->lost_samples});
    if (stall_ns > thread->stall_ns)
        fr_tracked_emit(process, thread,
                        &(fr_event){.kind = FR_EVENT_STALL,
                                    .begin_ns = thread->last_ns,
                                    .amount_ns = (int64_t)(stall_ns - thread->stall_ns)});
    thread->lost_events = events;
    thread->lost_samples = samples;
    thread->stall_ns = stall_ns;
}

void fr_tracked_mark_loss(fr_tracked_process *process, fr_tracked_thread *thread)
{
    write_losses(process, thread);
    fr_tracked_emit(process, thread,
                    &(fr_event){.kind = FR_EVENT_GAP, .begin_ns = thread->last_ns});
    fr_encoder_forget_counts(process->encoder);
    fr_requests_free(&process->translator.requests);
}

static bool has_file_slot(const fr_feed *feed)
{
    FR_EACH (staged, feed->record)
        if (staged->slot.type == FR_SLOT_FILE)
            return true;
    return false;
}

static void take_aside(fr_tracked_process *process, fr_tracked_thread *thread,
                       const fr_staged_slot *last)
{
    fr_file_op op;
    if (last == thread->feed.record.at || last[-1].slot.type != FR_SLOT_FILE ||
        !fr_tracked_file_op(process, thread, last - 1, &op))
        return;
    int64_t begin_ns = to_ns(process, thread, last->slot.time.begin, thread->last_ns);
    fr_tracked_emit(
        process, thread,
        &(fr_event){.kind = FR_EVENT_FILE,
                    .id = site_of(process, thread, last->slot.id),
                    .begin_ns = begin_ns,
                    .amount_ns = to_ns(process, thread, last->slot.time.end, begin_ns) - begin_ns,
                    .count = sane(last->slot.time.count),
                    .file = &op});
}

static void take_timed_record(fr_tracked_process *process, fr_tracked_thread *thread,
                              const fr_staged_slot *last)
{
    fr_feed *feed = &thread->feed;
    fr_event event = {.id = last->slot.id,
                      .begin_ns = to_ns(process, thread, last->slot.time.begin, thread->last_ns)};
    event.end_ns = to_ns(process, thread, last->slot.time.end, event.begin_ns);
    fr_tracked_keep_budget(process, event.begin_ns);
    write_samples(process, thread, event.begin_ns);
    if (last->slot.type == FR_SLOT_CALL) {
        pass_samples(process, thread, last->slot.id, event.end_ns);
        event.begin_ns = fr_max(event.begin_ns, thread->last_ns);
    }
    process->translator.ops.count = 0;
    int32_t level = -1;
    uint64_t more_polls = 0;
    fr_file_op file;
    if (last->slot.type == FR_SLOT_CALL && has_file_slot(feed))
        fr_tracked_note_file_call(thread, event.end_ns - event.begin_ns);
    for (const fr_staged_slot *staged = feed->record.at; staged < last; staged++) {
        const fr_slot *slot = &staged->slot;
        if (slot->type == FR_SLOT_USAGE) {
            write_usage(process, thread, slot, event.begin_ns);
        } else if (slot->type == FR_SLOT_SYNC) {
            if (fr_is_sound_sync(slot))
                FR_PUSH(process->translator.ops, fr_sync_op_of(slot));
        } else if (slot->type == FR_SLOT_FILE) {
            event.file = fr_tracked_file_op(process, thread, staged, &file) &&
                                 last->slot.type == FR_SLOT_CALL
                             ? &file
                             : NULL;
        } else if (slot->type == FR_SLOT_MORE_POLLS) {
            more_polls += sane(slot->time.count);
            fr_tracked_emit(process, thread,
                            &(fr_event){.kind = FR_EVENT_MORE_POLLS,
                                        .id = site_of(process, thread, slot->id),
                                        .begin_ns = event.begin_ns,
                                        .count = sane(slot->time.count)});
        } else if (slot->detail == FR_RING_JOIN) {
            join(process, feed, staged);
        } else if (slot->detail == FR_RING_CONTROL) {
            level = slot->op.tag;
        } else {
            fr_translate(&process->translator, slot, data_of(feed, staged),
                         staged->data_end - staged->data_begin, event.begin_ns);
        }
    }
    if (last->slot.type == FR_SLOT_CALL)
        write_call(process, thread, &event, level);
    else if (last->slot.type == FR_SLOT_POLLS)
        write_polls(process, thread, &event, &last->slot, more_polls);
    else if (last->slot.type < FR_SLOT_THREAD_END)
        write_annotation(process, thread, &event, last);
    thread->ended = last->slot.type == FR_SLOT_THREAD_END;
    thread->polled_last = last->slot.type == FR_SLOT_POLLS;
    thread->last_ns = event.end_ns;
}

void fr_tracked_take_record(fr_tracked_process *process, fr_tracked_thread *thread)
{
    const fr_staged_slot *last = &FR_LAST(thread->feed.record);
    if (last->slot.type == FR_SLOT_SITE)
        define_site(process, thread, last);
    else if (last->slot.type == FR_SLOT_LOST)
        fr_tracked_mark_loss(process, thread);
    else if (last->slot.type == FR_SLOT_DEVICE)
        fr_tracked_take_device_work(process, data_of(&thread->feed, last),
                                    last->data_end - last->data_begin);
    else if (last->slot.type == FR_SLOT_ASIDE)
        take_aside(process, thread, last);
    else
        take_timed_record(process, thread, last);
}

static void write_pending(fr_tracked_process *process, fr_tracked_thread *thread,
                          const fr_ring_call *call, const uint64_t *requests, int64_t since_ns)
{
    fr_ops *ops = &process->translator.ops;
    ops->count = 0;
    fr_translate_pending(&process->translator, call, requests);
    fr_tracked_emit(process, thread,
                    &(fr_event){.kind = FR_EVENT_PENDING,
                                .id = site_of(process, thread, call->site),
                                .begin_ns = since_ns,
                                .end_ns = process->output->now_ns,
                                .ops = ops->at,
                                .op_count = (uint32_t)ops->count});
}

void fr_tracked_catch_up(fr_tracked_process *process, fr_tracked_thread *thread,
                         int64_t pending_after_ns)
{
    write_losses(process, thread);
    fr_ring_call call;
    uint64_t requests[FR_RING_REQUESTS];
    if (thread->ended || !fr_feed_current_call(&thread->feed, &call, requests))
        return;
    int64_t now_ns = process->output->now_ns;
    int64_t since_ns = call.since ? to_ns(process, thread, call.since, thread->last_ns) : now_ns;
    int64_t polled_ns =
        call.polled ? to_ns(process, thread, call.polled, thread->last_ns) : thread->last_ns;
    /* A series of polls that is still being merged needs its samples, unless its last poll was long
     * ago. */
    if (!call.polled || now_ns - polled_ns > FOLD_PATIENCE_NS) {
        while (sample_before(&thread->feed, polled_ns))
            continue;
        write_samples(process, thread, since_ns);
        if (call.since)
            pass_samples(process, thread, call.site, now_ns);
        since_ns = fr_max(since_ns, thread->last_ns);
    }
    if (pending_after_ns < 0)
        return;
    bool polling = call.polled && thread->polled_last && now_ns - polled_ns < STILL_POLLING_NS;
    if (polling)
        write_pending(process, thread, &call, requests, thread->last_ns);
    else if (call.since && now_ns - since_ns >= pending_after_ns)
        write_pending(process, thread, &call, requests, since_ns);
}

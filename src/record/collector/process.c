#include "record/collector/process.h"

#include <limits.h>
#include <unistd.h>

#include "record/collector/proc.h"

#define PENDING_AFTER_NS (50 * FR_MS)
#define FOOTPRINT_EVERY_NS (900 * FR_MS)
/* No record can end this far ahead of the clock, in nanoseconds or in ticks. */
#define FAR_FUTURE (10 * FR_SECOND)

fr_tracked_process *fr_tracked_new(fr_places *places, pid_t pid, const char *program,
                                   fr_ring *first_ring, const fr_tracked_process *ancestor)
{
    fr_collector_output *output = places->output;
    /* Its id may be another program's by now. */
    if (first_ring->has_moved_on)
        pid = 0;
    fr_output_read_clocks(output);
    fr_tracked_process *process = FR_NEW(fr_tracked_process, 1);
    *process = (fr_tracked_process){.output = output,
                                    .places = places,
                                    .first_ring = first_ring,
                                    .space = {.pid = pid, .interpreter = first_ring->interpreter},
                                    .translator.scopes.output = output,
                                    .id = output->process_count++,
                                    .handles = {.catalog = &output->catalog, .pid = pid},
                                    .begin_ns = output->now_ns,
                                    .sampler = FR_NONE,
                                    .rank = -1};
    process->encoder = fr_encoder_new(output->writer, process->id);
    fr_encoder_route(process->encoder, fr_tracked_writer, process);
    char path[PATH_MAX] = "";
    (void)!readlink(fr_proc_path(pid, "exe").text, path, sizeof path - 1);
    fr_record_put(&output->records, FR_RECORD_PROCESS,
                  FR_NUMBERS(process->id, (uint64_t)pid, ancestor ? ancestor->id + 1 : 0),
                  FR_TEXTS(*path ? path : program));
    fr_put_settings(&output->records, &output->settings, process->id, pid);
    fr_address_space_read(&process->space);
    for (size_t i = 0; i < FR_COUNTERS; i++)
        process->counters[i] = pid ? fr_counter_open(pid, fr_hardware_counters[i]) : -1;
    if (process->counters[0] >= 0)
        process->overflows = fr_overflows_open(pid, fr_hardware_counters);
    process->handle = fr_proc_handle(pid);
    fr_tracked_note_load(process, true);
    fr_note_host_load(output, !process->id);
    return process;
}

void fr_tracked_add_thread(fr_tracked_process *process, const fr_link_message *hello,
                           const fr_feed *feed)
{
    fr_tracked_thread thread = {.id = process->free_ids.count ? FR_LAST(process->free_ids)
                                                              : process->thread_count,
                                .feed = *feed,
                                .cpu = FR_NONE,
                                .uses_counter = hello->thread.uses_counter};
    fr_output_read_clocks(process->output);
    thread.last_ns = fr_clamp(hello->thread.begin_ns, 0, process->output->now_ns);
    if (process->free_ids.count)
        process->free_ids.count--;
    else
        process->thread_count++;
    FR_PUSH(process->threads, thread);
    fr_tracked_emit(process, &thread,
                    &(fr_event){.kind = FR_EVENT_THREAD_BEGIN, .begin_ns = thread.last_ns});
}

static void end_thread(fr_tracked_process *process, fr_tracked_thread *thread, int64_t end_ns,
                       bool by_itself)
{
    fr_tracked_take_last_folds(process, thread, fr_max(end_ns, thread->last_ns));
    fr_tracked_emit(process, thread,
                    &(fr_event){.kind = FR_EVENT_THREAD_END,
                                .begin_ns = fr_max(end_ns, thread->last_ns),
                                .count = by_itself});
    process->has_lost_events |= thread->lost_events > 0;
    fr_feed_close(&thread->feed);
    if (thread->feed.ring != process->first_ring)
        fr_ring_close(thread->feed.ring);
    if (thread->id)
        FR_PUSH(process->free_ids, thread->id);
    FR_FREE(thread->sites.at, thread->regions.at);
}

/* The thread whose next record ended first. One that ended after the clocks were read must wait,
 * since an earlier record of another thread may not have been seen. */
static fr_tracked_thread *next_thread(fr_tracked_process *process)
{
    fr_tracked_thread *best = NULL;
    int64_t best_end = INT64_MAX;
    for (size_t i = process->busy.count; i--;) {
        fr_tracked_thread *thread = &process->threads.at[process->busy.at[i]];
        const fr_staged_slot *last = thread->ended ? NULL : fr_feed_peek(&thread->feed);
        if (!last) {
            process->busy.at[i] = process->busy.at[--process->busy.count];
            continue;
        }
        int64_t end = last->slot.type >= FR_SLOT_CALL ? last->slot.time.end : INT64_MIN;
        int64_t now = thread->uses_counter ? process->output->now_ticks : process->output->now_ns;
        /* A time far in the future is garbage, and must not block the ring. */
        if (end < best_end && (end <= now || end - now > FAR_FUTURE)) {
            best = thread;
            best_end = end;
        }
    }
    return best;
}

static void note_sampler(fr_tracked_process *process)
{
    const fr_ring *ring = process->first_ring;
    if (process->sampler == ring->sampler)
        return;
    process->sampler = ring->sampler;
    fr_record_put(
        &process->output->records, FR_RECORD_SAMPLER,
        FR_NUMBERS(process->id, process->sampler, ring->call_cost_ps,
                   process->sampler == FR_SAMPLER_PERF ? process->output->rate.cost_ns : 0),
        FR_NOTHING);
}

static void drain(fr_tracked_process *process, int64_t pending_after_ns)
{
    fr_output_read_clocks(process->output);
    fr_encoder_limit_chunks(process->encoder, fr_budget_chunk_bytes(&process->output->budget,
                                                                    process->output->local_ranks));
    process->busy.count = 0;
    process->first_ring->has_asked = false;
    for (uint32_t i = 0; i < process->threads.count; i++) {
        fr_feed_look(&process->threads.at[i].feed);
        fr_places_define_python(process->places, &process->threads.at[i].feed.python);
        FR_PUSH(process->busy, i);
    }
    /* This is read after the rings, so that any library that their records refer to is in the new
     * map. */
    uint32_t unloads = process->first_ring->unloads;
    if (process->unloads != unloads)
        fr_address_space_read(&process->space);
    process->unloads = unloads;
    unsigned taken = 0;
    for (fr_tracked_thread *thread; (thread = next_thread(process));) {
        fr_tracked_take_record(process, thread);
        fr_feed_consume(&thread->feed);
        if (!thread->ended)
            fr_tracked_take_plain_calls(process, thread, process->busy.count == 1);
        if (++taken % 16 == 0)
            fr_output_keep_budget(process->output);
    }
    note_sampler(process);
    fr_tracked_take_overflows(process);
    for (size_t i = 0; i < 2; i++)
        process->other_bytes[i] = process->first_ring->other_bytes[i];
    process->last_load[FR_LOAD_PRINTED_BYTES] = process->first_ring->printed.bytes;
    process->other_bytes[1] += process->last_load[FR_LOAD_PRINTED_BYTES];
    process->last_load[FR_LOAD_FORMATTED_BYTES] = process->first_ring->printed.formatted_bytes;
    process->last_load[FR_LOAD_PRINTING_NS] = process->first_ring->printed.ns;
    fr_output_keep_budget(process->output);
    /* Also a thread that computes or waits for long moves on from slice to slice. */
    if (pending_after_ns > 0)
        fr_tracked_keep_budget(process, process->output->now_ns - PENDING_AFTER_NS);
    size_t kept = 0;
    FR_EACH (thread, process->threads) {
        fr_tracked_catch_up(process, thread, pending_after_ns);
        if (thread->ended)
            end_thread(process, thread, thread->last_ns, true);
        else
            process->threads.at[kept++] = *thread;
    }
    process->threads.count = kept;
}

void fr_tracked_drain(fr_tracked_process *process)
{
    drain(process, -1);
}

void fr_tracked_flush(fr_tracked_process *process)
{
    drain(process, PENDING_AFTER_NS);
    if (process->threads.count)
        fr_tracked_emit(process, process->threads.at,
                        &(fr_event){.kind = FR_EVENT_ALIVE, .begin_ns = process->output->now_ns});
    fr_encoder_flush(process->encoder);
    if (!process->exit_ns)
        fr_tracked_note_load(process, false);
    if (!process->exit_ns && !process->limit.bytes)
        fr_tracked_note_limit(process);
    if (process->output->now_ns >= process->footprint_due_ns) {
        process->footprint_due_ns = process->output->now_ns + FOOTPRINT_EVERY_NS;
        fr_tracked_note_footprint(process, false);
    }
}

void fr_tracked_sync(fr_tracked_process *process, int64_t exit_ns)
{
    fr_output_read_clocks(process->output);
    process->exit_ns =
        exit_ns ? fr_clamp(exit_ns, 1, process->output->now_ns) : process->output->now_ns;
    fr_tracked_note_footprint(process, true);
    fr_tracked_drain(process);
    fr_tracked_note_load(process, true);
    fr_ring_acknowledge(process->first_ring);
}

void fr_tracked_prepare_unload(fr_tracked_process *process)
{
    fr_tracked_drain(process);
    fr_ring_acknowledge(process->first_ring);
}

bool fr_tracked_finish(fr_tracked_process *process)
{
    fr_tracked_note_end(process);
    drain(process, -1);
    /* The last events go to the tail, so that further thinning keeps how the process ended. */
    if (process->totals)
        fr_tracked_begin_slice(process, FR_TAIL, INT64_MAX);
    FR_EACH (thread, process->threads)
        if (thread->feed.ring->is_dropping)
            fr_tracked_mark_loss(process, thread);
    drain(process, 0);
    FR_EACH (thread, process->threads)
        end_thread(process, thread, process->exit_ns ? process->exit_ns : process->output->now_ns,
                   process->exit_ns != 0);
    FR_EACH (stream, process->streams)
        fr_tracked_emit(process, &stream->thread,
                        &(fr_event){.kind = FR_EVENT_THREAD_END,
                                    .begin_ns = stream->thread.last_ns,
                                    .count = 1});
    if (!process->exit_ns)
        fr_tracked_note_load(process, true);
    for (size_t i = 0; i < FR_COUNTERS; i++)
        if (process->counters[i] >= 0)
            close(process->counters[i]);
    fr_overflows_close(process->overflows);
    fr_tally_free(&process->counts);
    if (process->first_ring->has_moved_on)
        fr_output_gap(process->output, FR_GAP_STALL, NULL);
    bool is_whole = !process->has_lost_events;
    fr_ring_close(process->first_ring);
    fr_encoder_flush(process->encoder);
    fr_encoder_free(process->encoder);
    fr_address_space_free(&process->space);
    fr_translator_free(&process->translator);
    fr_handles_free(&process->handles);
    FR_FREE(process->threads.at, process->streams.at, process->free_ids.at, process->busy.at,
            process);
    return is_whole;
}

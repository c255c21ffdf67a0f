/* Sends a process's events to the encoder, and its chunks to the file that the budget chooses. */
#include "record/collector/process.h"

fr_chunk_writer *fr_tracked_writer(void *context)
{
    fr_tracked_process *process = context;
    fr_output_write_records(process->output);
    return process->totals ? fr_budget_writer(&process->output->budget, process->slice)
                           : process->output->writer;
}

static void end_head(fr_tracked_process *process)
{
    fr_totals *totals = fr_totals_new(&process->output->catalog);
    for (size_t i = 0; i < process->threads.count + process->streams.count; i++) {
        const fr_tracked_thread *thread =
            i < process->threads.count ? &process->threads.at[i]
                                       : &process->streams.at[i - process->threads.count].thread;
        fr_event event = {
            .kind = FR_EVENT_HEAD_END, .thread = thread->id, .begin_ns = thread->last_ns};
        fr_encoder_add(process->encoder, &event);
        event.kind = FR_EVENT_THREAD_BEGIN;
        fr_totals_add(totals, &event, &thread->regions);
    }
    fr_encoder_flush(process->encoder);
    process->totals = totals;
    FR_PUSH(process->output->totals, (fr_process_totals){process->id, totals});
}

/* The slice before this one may be dropped, so each begins with what a reader must know. */
void fr_tracked_begin_slice(fr_tracked_process *process, uint32_t slice, int64_t end_ns)
{
    fr_encoder_flush(process->encoder);
    process->slice = slice;
    process->slice_end_ns = end_ns;
    FR_EACH (thread, process->threads) {
        if (thread->has_regions)
            fr_write_open_regions(process->encoder, thread->id, thread->last_ns, thread->regions.at,
                                  thread->regions.count);
        fr_encoder_add(process->encoder, &(fr_event){.kind = FR_EVENT_CPU,
                                                     .thread = thread->id,
                                                     .id = thread->cpu,
                                                     .begin_ns = thread->last_ns});
    }
}

void fr_tracked_keep_budget(fr_tracked_process *process, int64_t ns)
{
    const fr_collector_output *output = process->output;
    if (!output->budget.sliced || ns < process->slice_end_ns)
        return;
    if (!process->totals)
        end_head(process);
    int64_t left_ns;
    uint32_t slice = fr_budget_slice_at(&output->budget, ns + output->wall_offset_ns, &left_ns);
    fr_tracked_begin_slice(process, slice, ns + left_ns);
}

static void follow_regions(fr_tracked_thread *thread, const fr_event *event)
{
    fr_ids *open = &thread->regions;
    thread->has_regions = true;
    if (event->kind == FR_EVENT_REGION_BEGIN && open->count < FR_MAX_REGION_DEPTH) {
        FR_PUSH(*open, event->id);
    } else if (event->kind == FR_EVENT_REGION_BEGIN) {
        thread->regions_too_deep++;
    } else if (thread->regions_too_deep) {
        thread->regions_too_deep--;
    } else {
        size_t depth = open->count;
        while (depth && open->at[depth - 1] != event->id)
            depth--;
        open->count = depth ? depth - 1 : open->count;
    }
}

static bool survives_pause(const fr_event *event)
{
    return event->kind <= FR_EVENT_THREAD_END ||
           (event->kind >= FR_EVENT_REGION_BEGIN && event->kind != FR_EVENT_LOST_SAMPLES &&
            event->kind < FR_EVENT_FILE);
}

void fr_tracked_emit(fr_tracked_process *process, fr_tracked_thread *thread, fr_event *event)
{
    event->thread = thread->id;
    if (process->paused && !survives_pause(event)) {
        fr_encoder_skip(process->encoder, event);
        return;
    }
    fr_encoder_add(process->encoder, event);
    if (process->totals)
        fr_totals_add(process->totals, event, &thread->regions);
    if (event->kind == FR_EVENT_REGION_BEGIN || event->kind == FR_EVENT_REGION_END)
        follow_regions(thread, event);
}

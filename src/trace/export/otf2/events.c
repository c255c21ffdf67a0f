/* One process's events. Each of its threads is a location, which is closed before the next process
 * is read: so few files are open at once. */
#include "trace/export/otf2/writer.h"

fr_otf2_thread_ref fr_otf2_open_location(fr_otf2_writer *out, uint32_t thread, uint8_t type)
{
    uint64_t id = (uint64_t)thread << 32 | out->group;
    FR_PUSH(out->locations,
            (fr_otf2_location_ref){.id = id, .group = out->group, .thread = thread, .type = type});
    OTF2_EvtWriter *events = out->error ? NULL : OTF2_Archive_GetEvtWriter(out->archive, id);
    fr_otf2_check(out, events ? OTF2_SUCCESS : OTF2_ERROR_PROCESSED_WITH_FAULTS);
    return (fr_otf2_thread_ref){
        .events = events, .location = (uint32_t)out->locations.count - 1, .context = FR_NONE};
}

void fr_otf2_close_location(fr_otf2_writer *out, fr_otf2_thread_ref *thread)
{
    uint64_t *count = &out->locations.at[thread->location].events;
    if (!out->error) {
        fr_otf2_check(out, OTF2_EvtWriter_GetNumberOfEvents(thread->events, count));
        fr_otf2_check(out, OTF2_Archive_CloseEvtWriter(out->archive, thread->events));
    }
    out->job->result->events += *count;
    out->end_ns = fr_max(out->end_ns, thread->now_ns);
    FR_FREE(thread->nests.at, thread->inner.at);
}

void fr_otf2_enter(fr_otf2_writer *out, fr_otf2_thread_ref *thread, fr_otf2_nest nest)
{
    FR_PUSH(thread->nests, nest);
    if (nest.region != FR_NONE)
        FR_OTF2_PUT(out, thread, Enter, nest.region);
}

void fr_otf2_leave(fr_otf2_writer *out, fr_otf2_thread_ref *thread, size_t position)
{
    for (size_t i = thread->nests.count; i-- > position;)
        if (thread->nests.at[i].region != FR_NONE)
            FR_OTF2_PUT(out, thread, Leave, thread->nests.at[i].region);
    thread->nests.count--;
    for (size_t i = position; i < thread->nests.count; i++) {
        thread->nests.at[i] = thread->nests.at[i + 1];
        if (thread->nests.at[i].region != FR_NONE)
            FR_OTF2_PUT(out, thread, Enter, thread->nests.at[i].region);
    }
}

void fr_otf2_enter_call(fr_otf2_writer *out, fr_otf2_thread_ref *thread, const fr_otf2_site *site,
                        uint64_t count)
{
    if (site->line != FR_NONE)
        OTF2_AttributeList_AddSourceCodeLocationRef(out->attributes, FR_OTF2_SOURCE_LINE,
                                                    site->line);
    if (site->caller != FR_NONE)
        OTF2_AttributeList_AddStringRef(out->attributes, FR_OTF2_CALLER, site->caller);
    if (count != 1)
        fr_otf2_add_number(out, FR_OTF2_CALLS, count);
    FR_OTF2_PUT(out, thread, Enter, site->region);
}

static void write_call(fr_otf2_writer *out, fr_otf2_thread_ref *thread, const fr_event *call)
{
    fr_otf2_site site = fr_otf2_site_of(out, call->id);
    if (site.class >= FR_CLASS_STREAM)
        out->locations.at[thread->location].type = OTF2_LOCATION_TYPE_ACCELERATOR_STREAM;
    bool has_syncs = site.class >= FR_CLASS_STREAM;
    for (uint32_t i = 0; i < call->op_count; i++)
        has_syncs |= call->ops[i].kind >= FR_OP_SIGNAL;
    if (has_syncs) {
        fr_otf2_write_thread_call(out, thread, call, &site);
        return;
    }
    if (call->kind == FR_EVENT_PENDING)
        fr_otf2_add_number(out, FR_OTF2_UNFINISHED, 1);
    fr_otf2_enter_call(out, thread, &site, call->count);
    if (call->op_count)
        fr_otf2_begin_mpi(out, thread, call, &site);
    uint32_t handle = call->file ? fr_otf2_begin_file(out, thread, call->file) : FR_NONE;
    uint64_t id = out->last_id;
    fr_otf2_write_inner(out, thread);
    thread->now_ns = call->end_ns;
    if (call->file)
        fr_otf2_end_file(out, thread, call->file, handle, id);
    if (call->op_count)
        fr_otf2_end_mpi(out, thread, call, &site);
    if (call->file && call->file->error)
        fr_otf2_add_number(out, FR_OTF2_ERRNO, call->file->error);
    FR_OTF2_PUT(out, thread, Leave, site.region);
}

static void begin_program(fr_otf2_writer *out, fr_otf2_thread_ref *thread)
{
    const fr_process *process = fr_export_process(out->source, out->process);
    if (process->pid)
        fr_otf2_add_number(out, FR_OTF2_PROCESS_ID, process->pid);
    uint32_t name = fr_otf2_string_ref(out, fr_name(out->source, process->program));
    FR_OTF2_PUT(out, thread, ProgramBegin, name, 0, NULL);
}

static void end_region(fr_otf2_writer *out, fr_otf2_thread_ref *thread)
{
    for (size_t i = thread->nests.count; i--;) {
        if (thread->nests.at[i].kind == FR_OTF2_IN_REGION) {
            fr_otf2_leave(out, thread, i);
            return;
        }
    }
}

static void take_event(void *context, fr_event *event)
{
    fr_otf2_writer *out = context;
    while (out->threads.count <= event->thread)
        FR_PUSH(out->threads, fr_otf2_open_location(out, (uint32_t)out->threads.count,
                                                    OTF2_LOCATION_TYPE_CPU_THREAD));
    fr_otf2_thread_ref *thread = &out->threads.at[event->thread];
    thread->now_ns = event->kind == FR_EVENT_REGION_END ? event->end_ns : event->begin_ns;
    switch (event->kind) {
    case FR_EVENT_CALL:
    case FR_EVENT_PENDING:
        write_call(out, thread, event);
        break;
    case FR_EVENT_FILE: {
        fr_otf2_inner calls = {*event->file, event->id, event->count};
        if (event->file->flags & FR_FILE_INNER)
            FR_PUSH(thread->inner, calls);
        else
            fr_otf2_write_untimed(out, thread, &calls);
        break;
    }
    case FR_EVENT_SAMPLE:
    case FR_EVENT_STACK:
        fr_otf2_write_sample(out, thread, event);
        break;
    case FR_EVENT_REGION_BEGIN:
        fr_otf2_enter(out, thread, (fr_otf2_nest){.region = fr_otf2_named_region(out, event->id)});
        break;
    case FR_EVENT_REGION_END:
        end_region(out, thread);
        fr_otf2_end_spent_teams(out, thread);
        break;
    case FR_EVENT_GAP:
        FR_OTF2_PUT(out, thread, MeasurementOnOff, OTF2_MEASUREMENT_OFF);
        thread->now_ns = event->end_ns;
        FR_OTF2_PUT(out, thread, MeasurementOnOff, OTF2_MEASUREMENT_ON);
        break;
    case FR_EVENT_THREAD_BEGIN:
        if (!event->thread && !thread->has_begun)
            begin_program(out, thread);
        thread->has_begun = true;
        break;
    case FR_EVENT_THREAD_END:
        fr_otf2_write_inner(out, thread);
        fr_otf2_unwind(out, thread, 0);
        if (thread->sequence)
            FR_OTF2_PUT(out, thread, ThreadEnd, out->contingent, thread->sequence);
        thread->sequence = 0;
        break;
    default:
        break;
    }
}

void fr_otf2_write_process(fr_otf2_writer *out, uint32_t process)
{
    out->process = process;
    out->first_location = (uint32_t)out->locations.count;
    out->threads.count = out->requests.count = out->pairings.count = out->next_pairing = 0;
    if (process != FR_NONE) {
        if (fr_census_has_syncs(out->job, process))
            fr_otf2_pair_threads(out);
        fr_export_walk(out->job, process, take_event, out);
    }
    /* A rank needs a location even if nothing is known of it, since others refer to it. */
    if (!out->threads.count && out->group < out->source->rank_count)
        FR_PUSH(out->threads, fr_otf2_open_location(out, 0, OTF2_LOCATION_TYPE_CPU_THREAD));
    if (out->threads.count && out->threads.at->has_begun)
        FR_OTF2_PUT(out, out->threads.at, ProgramEnd, OTF2_UNDEFINED_INT64);
    FR_EACH (each, out->threads)
        fr_otf2_close_location(out, each);
    free(out->open_files.entries);
    out->open_files = (fr_map){0};
}

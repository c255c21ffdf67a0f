/* Where in the code a thread is: entries with their callers, calling contexts, and samples. */
#include <string.h>

#include "trace/read/otf2/archive.h"

static uint32_t place_at(fr_otf2_archive *archive, uint32_t function, uint32_t code_id)
{
    uint64_t key = (uint64_t)function << 32 | code_id;
    if (!fr_map_get(&archive->places, key)) {
        const fr_otf2_code *code = FR_FIND(archive->codes, code_id);
        fr_place place = {.function = function};
        if (code) {
            place.file = fr_source_add_name(archive->source, fr_otf2_string(archive, code->file));
            place.line = code->line;
        }
        fr_map_set(&archive->places, key, fr_source_add_place(archive->source, &place) + 1);
    }
    return fr_map_get(&archive->places, key) - 1;
}

/* The place that an entry's attributes say it was called from, or FR_NONE. */
static uint32_t stated_caller(fr_otf2_thread *thread, const OTF2_AttributeList *attributes)
{
    fr_otf2_archive *archive = thread->process->archive;
    uint32_t code = FR_NONE, function = 0;
    for (uint32_t i = OTF2_AttributeList_GetNumberOfElements(attributes); i--;) {
        OTF2_AttributeRef id;
        OTF2_Type type;
        OTF2_AttributeValue value;
        OTF2_AttributeList_GetAttributeByIndex(attributes, i, &id, &type, &value);
        const uint32_t *name = FR_FIND(archive->attributes, id);
        code = type == OTF2_TYPE_SOURCE_CODE_LOCATION ? value.sourceCodeLocationRef : code;
        if (type != OTF2_TYPE_STRING || !name ||
            strcmp(fr_otf2_string(archive, *name), "caller") != 0)
            continue;
        uint64_t key = (uint64_t)FR_NONE << 32 | value.stringRef;
        if (!fr_map_get(&archive->places, key))
            fr_map_set(
                &archive->places, key,
                fr_source_add_name(archive->source, fr_otf2_string(archive, value.stringRef)));
        function = fr_map_get(&archive->places, key);
    }
    if (!function && code != FR_NONE && fr_otf2_current_function(thread) != FR_NONE)
        function = fr_place_at(archive->source, fr_otf2_current_function(thread))->function;
    return function ? place_at(archive, function, code) : FR_NONE;
}

static OTF2_CallbackCode on_enter(FR_OTF2_EVENT, OTF2_RegionRef region)
{
    fr_otf2_thread *thread = fr_otf2_at(data, time);
    fr_otf2_enter_region(thread, region, stated_caller(thread, attributes), attributes);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_leave(FR_OTF2_EVENT, OTF2_RegionRef region)
{
    fr_otf2_thread *thread = fr_otf2_at(data, time);
    if (thread->has_file)
        thread->file.error = (uint8_t)fr_otf2_number_in(thread->process->archive, attributes,
                                                        "errno", thread->file.error);
    return fr_otf2_leave_region(thread, region);
}

static uint32_t place_of_context(fr_otf2_archive *archive, const fr_otf2_context *context)
{
    const fr_otf2_region *region = context ? FR_FIND(archive->regions, context->region) : NULL;
    return !region                                  ? FR_NONE
           : FR_FIND(archive->codes, context->code) ? place_at(archive, region->name, context->code)
                                                    : region->place;
}

/* The chain of callers from that context outwards. The bound on its depth also ends a cycle. */
static uint32_t frame_of(fr_otf2_archive *archive, uint32_t id, int depth_left)
{
    fr_otf2_context *context = FR_FIND(archive->contexts, id);
    if (!depth_left || place_of_context(archive, context) == FR_NONE)
        return FR_NONE;
    if (!context->frame) {
        fr_frame frame = {frame_of(archive, context->parent, depth_left - 1),
                          place_of_context(archive, context)};
        context->frame = fr_index_add(&archive->source->frames, &frame, sizeof frame) + 1;
    }
    return context->frame - 1;
}

static OTF2_CallbackCode on_context_enter(FR_OTF2_EVENT, OTF2_CallingContextRef id,
                                          UNUSED uint32_t distance)
{
    fr_otf2_thread *thread = fr_otf2_at(data, time);
    fr_otf2_archive *archive = thread->process->archive;
    const fr_otf2_context *context = FR_FIND(archive->contexts, id);
    fr_otf2_enter_region(
        thread, context ? context->region : OTF2_UNDEFINED_REGION,
        context ? place_of_context(archive, FR_FIND(archive->contexts, context->parent)) : FR_NONE,
        attributes);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_context_leave(FR_OTF2_EVENT, OTF2_CallingContextRef id)
{
    fr_otf2_thread *thread = fr_otf2_at(data, time);
    const fr_otf2_context *context = FR_FIND(thread->process->archive->contexts, id);
    return fr_otf2_leave_region(thread, context ? context->region : OTF2_UNDEFINED_REGION);
}

static OTF2_CallbackCode on_sample(FR_OTF2_EVENT, OTF2_CallingContextRef id,
                                   UNUSED uint32_t distance,
                                   UNUSED OTF2_InterruptGeneratorRef generator)
{
    fr_otf2_thread *thread = fr_otf2_at(data, time);
    fr_otf2_archive *archive = thread->process->archive;
    const fr_otf2_context *context = FR_FIND(archive->contexts, id);
    uint32_t place = place_of_context(archive, context);
    if (place == FR_NONE || fr_otf2_open_class(thread) != FR_NO_CALL)
        return OTF2_CALLBACK_SUCCESS;
    uint32_t frame = frame_of(archive, context->parent, FR_MAX_REGION_DEPTH);
    fr_otf2_emit(thread, (fr_event){.kind = FR_EVENT_SAMPLE, .id = place});
    if (frame != FR_NONE)
        fr_otf2_emit(thread, (fr_event){.kind = FR_EVENT_STACK, .id = place, .count = frame + 1});
    return OTF2_CALLBACK_SUCCESS;
}

void fr_otf2_follow_places(OTF2_EvtReaderCallbacks *callbacks)
{
    OTF2_EvtReaderCallbacks_SetEnterCallback(callbacks, on_enter);
    OTF2_EvtReaderCallbacks_SetLeaveCallback(callbacks, on_leave);
    OTF2_EvtReaderCallbacks_SetCallingContextEnterCallback(callbacks, on_context_enter);
    OTF2_EvtReaderCallbacks_SetCallingContextLeaveCallback(callbacks, on_context_leave);
    OTF2_EvtReaderCallbacks_SetCallingContextSampleCallback(callbacks, on_sample);
}

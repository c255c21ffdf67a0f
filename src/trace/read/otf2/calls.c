/* Regions become calls and named regions.
 *
 * A call is a stretch in which the innermost region is a library's. One that other regions
 * interrupt, as tasks do a barrier, comes in pieces. An MPI call stays whole, and hides what lies
 * inside it, since its waiting is reckoned from its two ends. */
#include <string.h>

#include "base/text/text.h"
#include "trace/read/otf2/archive.h"

/* Leaves room for events that come before the archive's stated start. */
#define ORIGIN_NS (100000 * FR_SECOND)
/* Tracing a poll takes about this long, so a longer gap between two is work. */
enum { SPIN_NS = 2000, MOST_OPEN_REGIONS = 1 << 20 };

int64_t fr_otf2_ns(const fr_otf2_archive *archive, OTF2_TimeStamp time)
{
    double ns = (double)(int64_t)(time - archive->origin) * archive->ns_per_tick;
    return ns < -(double)ORIGIN_NS           ? 0
           : ns > (double)FR_MAX_TIME_NS / 2 ? FR_MAX_TIME_NS / 2
                                             : ORIGIN_NS + (int64_t)(ns + 0.5);
}

void fr_otf2_count(const fr_otf2_thread *thread, fr_otf2_defect defect)
{
    thread->process->archive->defects[defect] += thread->process->is_first_reading;
}

static void deliver(fr_otf2_thread *thread, fr_event *event)
{
    fr_otf2_number_ops(thread->process, event->ops, event->op_count);
    event->thread = thread->id;
    thread->process->sink(thread->process->context, event);
}

void fr_otf2_deliver_held(fr_otf2_thread *thread)
{
    if (!thread->holds)
        return;
    thread->holds = false;
    deliver(thread, &thread->held);
}

void fr_otf2_emit(fr_otf2_thread *thread, fr_event event)
{
    fr_otf2_deliver_held(thread);
    if (!event.begin_ns)
        event.begin_ns = event.end_ns = thread->now_ns;
    deliver(thread, &event);
}

fr_otf2_thread *fr_otf2_at(void *data, OTF2_TimeStamp time)
{
    fr_otf2_thread *thread = data;
    int64_t ns = fr_otf2_ns(thread->process->archive, time);
    if (ns < thread->now_ns)
        fr_otf2_count(thread, FR_TIME_GOES_BACK);
    thread->now_ns = fr_max(thread->now_ns, ns);
    if (!thread->has_begun) {
        thread->has_begun = true;
        fr_otf2_process *process = thread->process;
        process->begin_ns = process->begin_ns ? process->begin_ns : ns;
        /* A device has waited for its first work since the process began. */
        thread->emitted_ns = thread->is_device ? fr_min(process->begin_ns, ns) : ns;
        fr_otf2_emit(thread, (fr_event){.kind = FR_EVENT_THREAD_BEGIN,
                                        .begin_ns = thread->emitted_ns,
                                        .end_ns = thread->emitted_ns});
    }
    return thread;
}

/* The visit that time is put down to, or NULL. */
static fr_otf2_visit *innermost(const fr_otf2_thread *thread)
{
    size_t depth = thread->mpi_depth ? thread->mpi_depth : thread->visits.count;
    return depth ? &thread->visits.at[depth - 1] : NULL;
}

static unsigned class_on(const fr_otf2_thread *thread, const fr_otf2_region *region)
{
    if (!thread->is_device)
        return region->class;
    return region->role == OTF2_REGION_ROLE_DATA_TRANSFER ? FR_CLASS_COPY : FR_CLASS_KERNEL;
}

unsigned fr_otf2_open_class(const fr_otf2_thread *thread)
{
    const fr_otf2_visit *visit = innermost(thread);
    return visit ? class_on(thread, visit->region) : FR_NO_CALL;
}

static uint32_t site_of(fr_otf2_archive *archive, uint32_t callee, unsigned class, uint32_t caller)
{
    uint64_t key = fr_hash_pair((uint64_t)callee << 8 | class, caller);
    if (!fr_map_get(&archive->sites, key))
        fr_map_set(
            &archive->sites, key,
            fr_source_add_site(
                archive->source,
                &(fr_site){callee, class, 0, caller != FR_NONE, {caller == FR_NONE ? 0 : caller}}));
    return fr_map_get(&archive->sites, key);
}

uint32_t fr_otf2_current_function(const fr_otf2_thread *thread)
{
    const fr_otf2_visit *visit = innermost(thread);
    return !visit                                          ? FR_NONE
           : class_on(thread, visit->region) == FR_NO_CALL ? visit->region->place
                                                           : visit->caller;
}

static uint32_t named_site(fr_otf2_thread *thread, const char *name, fr_class class)
{
    fr_otf2_archive *archive = thread->process->archive;
    return site_of(archive, fr_index_add_text(&archive->source->names, name), class,
                   fr_otf2_current_function(thread));
}

uint32_t fr_otf2_site_here(fr_otf2_thread *thread, const char *name, fr_class class)
{
    const fr_otf2_visit *visit = innermost(thread);
    return fr_otf2_open_class(thread) == FR_NO_CALL
               ? named_site(thread, name, class)
               : site_of(thread->process->archive, visit->region->name, fr_otf2_open_class(thread),
                         visit->caller);
}

void fr_otf2_add_call_with(fr_otf2_thread *thread, const char *name, fr_class class,
                           int64_t begin_ns, fr_op *ops, uint32_t count)
{
    fr_otf2_emit(thread, (fr_event){.kind = FR_EVENT_CALL,
                                    .id = named_site(thread, name, class),
                                    .begin_ns = fr_max(begin_ns, thread->emitted_ns),
                                    .end_ns = thread->now_ns,
                                    .ops = ops,
                                    .op_count = count});
    thread->emitted_ns = thread->now_ns;
}

void fr_otf2_add_call(fr_otf2_thread *thread, const char *name, fr_class class, int64_t begin_ns,
                      fr_op *op)
{
    fr_otf2_add_call_with(thread, name, class, begin_ns, op, op != NULL);
}

void fr_otf2_add_op(fr_otf2_thread *thread, fr_op op, const char *name, fr_class class)
{
    fr_otf2_deliver_held(thread);
    if (fr_otf2_open_class(thread) == FR_NO_CALL) {
        fr_otf2_add_call(thread, name, class, thread->now_ns, &op);
        return;
    }
    op.flags |= op.kind == FR_OP_SEND ? innermost(thread)->region->send_flags : 0;
    FR_PUSH(thread->ops, op);
}

/* Where an archive does not say which call submitted a piece of work, the latest one stands in,
 * which is right whenever the device has waited for it. */
void fr_otf2_begin_work(fr_otf2_thread *thread, uint64_t bytes, uint64_t correlation)
{
    fr_op op = fr_otf2_sync(FR_OP_AWAIT, FR_SYNC_SUBMIT, correlation);
    op.bytes = bytes;
    fr_otf2_add_call(thread, "(device idle)", FR_CLASS_STREAM, 0, &op);
}

void fr_otf2_end_work(fr_otf2_thread *thread)
{
    fr_op op = fr_otf2_sync(FR_OP_SIGNAL, FR_SYNC_WORK, 0);
    fr_otf2_add_call(thread, "(device idle)", FR_CLASS_STREAM, 0, &op);
}

static void add_implied_ops(fr_otf2_thread *thread, const fr_otf2_region *region)
{
    if (region->class == FR_CLASS_INIT || region->class == FR_CLASS_FINALIZE) {
        thread->ops.count = 0;
        FR_PUSH(thread->ops, (fr_op){.kind = FR_OP_COLLECTIVE,
                                     .detail = FR_PATTERN_MANAGEMENT,
                                     .peer = FR_PEER_NONE,
                                     .scope = fr_otf2_scope(OTF2_UNDEFINED_COMM)});
    }
    if (region->is_barrier && thread->teams.count)
        FR_PUSH(thread->ops, fr_otf2_sync(FR_OP_GATHER, FR_SYNC_TEAM, FR_LAST(thread->teams)));
    /* Through OMPT, EZTrace names no team, and a worker's last barrier lasts until the next. */
    if (region->is_barrier && !thread->teams.count && thread->visits.at->region->is_lifetime) {
        FR_PUSH(thread->ops, fr_otf2_sync(FR_OP_GATHER, FR_SYNC_TEAM, OTF2_UNDEFINED_COMM));
        FR_PUSH(thread->ops, fr_otf2_sync(FR_OP_AWAIT, FR_SYNC_TEAM, OTF2_UNDEFINED_COMM));
    }
    if (region->awaits_tasks)
        FR_PUSH(thread->ops, fr_otf2_sync(FR_OP_AWAIT, FR_SYNC_CHILDREN, thread->task));
}

/* Emits the innermost call up to now. */
static void end_piece(fr_otf2_thread *thread, bool is_last)
{
    fr_otf2_deliver_held(thread);
    fr_otf2_visit *visit = innermost(thread);
    const fr_otf2_region *region = visit->region;
    unsigned class = class_on(thread, region);
    if (is_last && !thread->is_device)
        add_implied_ops(thread, region);
    if (class == FR_CLASS_DEVICE && (region->submits || visit->correlation) && !visit->is_counted)
        FR_PUSH(thread->ops, fr_otf2_sync(FR_OP_SIGNAL, FR_SYNC_SUBMIT, visit->correlation));
    if (class == FR_CLASS_DEVICE && region->awaits_device)
        FR_PUSH(thread->ops, fr_otf2_sync(FR_OP_AWAIT, FR_SYNC_ANY_WORK, 0));
    if (class == FR_CLASS_LOCAL && thread->ops.count)
        class = thread->ops.at->kind == FR_OP_COLLECTIVE ? FR_CLASS_COLLECTIVE
                                                         : FR_CLASS_POINT_TO_POINT;
    bool is_fruitless = class == FR_CLASS_POLL && !thread->ops.count;
    fr_event event = {.kind = !is_fruitless ? FR_EVENT_CALL
                              : thread->since_ns - thread->emitted_ns > SPIN_NS
                                  ? FR_EVENT_BUSY_POLLS
                                  : FR_EVENT_POLLS,
                      .resumes = visit->is_counted,
                      .id = site_of(thread->process->archive, region->name, class, visit->caller),
                      .op_count = (uint32_t)thread->ops.count,
                      .begin_ns = thread->since_ns,
                      .end_ns = thread->now_ns,
                      .amount_ns = is_fruitless ? thread->now_ns - thread->since_ns : 0,
                      .count = is_fruitless ? visit->calls : 0,
                      .ops = thread->ops.at,
                      .file = thread->has_file && !is_fruitless ? &thread->file : NULL};
    if (event.file && visit->calls != 1) {
        event.kind = FR_EVENT_FILE;
        event.count = visit->calls;
        event.file->flags |= FR_FILE_BUFFERED;
        event.file->moved = 0;
    }
    thread->holds = thread->process->merges && event.op_count && fr_is_mpi_class(class);
    if (thread->holds)
        thread->held = event;
    else
        deliver(thread, &event);
    visit->is_counted = true;
    thread->has_file = false;
    thread->ops.count = 0;
    thread->emitted_ns = thread->now_ns;
}

static void mark(fr_otf2_thread *thread, fr_event_kind kind, const fr_otf2_region *region)
{
    fr_otf2_emit(thread, (fr_event){.kind = (uint8_t)kind, .id = region->name});
    thread->emitted_ns = thread->now_ns;
}

uint64_t fr_otf2_number_in(const fr_otf2_archive *archive, const OTF2_AttributeList *attributes,
                           const char *name, uint64_t otherwise)
{
    for (uint32_t i = OTF2_AttributeList_GetNumberOfElements(attributes); i--;) {
        OTF2_AttributeRef id;
        OTF2_Type type;
        OTF2_AttributeValue value;
        OTF2_AttributeList_GetAttributeByIndex(attributes, i, &id, &type, &value);
        const uint32_t *own = type == OTF2_TYPE_UINT64 ? FR_FIND(archive->attributes, id) : NULL;
        if (own && strcasecmp(fr_otf2_string(archive, *own), name) == 0)
            return value.uint64;
    }
    return otherwise;
}

void fr_otf2_enter_region(fr_otf2_thread *thread, uint32_t id, uint32_t caller,
                          const OTF2_AttributeList *attributes)
{
    const fr_otf2_archive *archive = thread->process->archive;
    const fr_otf2_region *region = FR_FIND(archive->regions, id);
    if (!region || thread->visits.count == MOST_OPEN_REGIONS) {
        fr_otf2_count(thread, region ? FR_REGION_NOT_LEFT : FR_UNDEFINED_REGION);
        return;
    }
    fr_otf2_visit visit = {region,
                           caller == FR_NONE ? fr_otf2_current_function(thread) : caller,
                           thread->mpi_depth != 0,
                           false,
                           1,
                           0};
    if (region->class == FR_CLASS_POLL || region->class == FR_CLASS_IO)
        visit.calls = fr_otf2_number_in(archive, attributes, "calls", 1) & UINT32_MAX;
    if (region->class == FR_CLASS_DEVICE || thread->is_device)
        visit.correlation = fr_otf2_number_in(archive, attributes, "correlation", 0);
    if (!visit.is_hidden && fr_otf2_open_class(thread) != FR_NO_CALL)
        end_piece(thread, false);
    if (thread->is_device && !thread->visits.count)
        fr_otf2_begin_work(thread, fr_otf2_number_in(archive, attributes, "bytes", 0),
                           visit.correlation);
    FR_PUSH(thread->visits, visit);
    if (visit.is_hidden)
        return;
    thread->since_ns = thread->now_ns;
    if (class_on(thread, region) == FR_NO_CALL)
        mark(thread, FR_EVENT_REGION_BEGIN, region);
    else if (fr_is_mpi_class(class_on(thread, region)))
        thread->mpi_depth = thread->visits.count;
}

static void leave_innermost(fr_otf2_thread *thread)
{
    if (thread->visits.count == 1 && thread->visits.at->region->is_lifetime)
        fr_otf2_end_lifetime(thread);
    if (!FR_LAST(thread->visits).is_hidden) {
        if (fr_otf2_open_class(thread) == FR_NO_CALL)
            mark(thread, FR_EVENT_REGION_END, FR_LAST(thread->visits).region);
        else
            end_piece(thread, true);
        thread->mpi_depth = 0;
        thread->since_ns = thread->now_ns;
    }
    if (!--thread->visits.count && thread->is_device)
        fr_otf2_end_work(thread);
}

OTF2_CallbackCode fr_otf2_leave_region(fr_otf2_thread *thread, uint32_t id)
{
    enum { LOOK_BACK = 64 };
    const fr_otf2_region *region = FR_FIND(thread->process->archive->regions, id);
    size_t depth = thread->visits.count, least = depth > LOOK_BACK ? depth - LOOK_BACK : 0;
    while (region && depth > least && thread->visits.at[depth - 1].region->name != region->name)
        depth--;
    if (region && depth == least)
        fr_otf2_count(thread, FR_REGION_NOT_ENTERED);
    while (region && depth > least && thread->visits.count >= depth) {
        if (thread->visits.count > depth)
            fr_otf2_count(thread, FR_REGION_NOT_LEFT);
        leave_innermost(thread);
    }
    return thread->holds ? OTF2_CALLBACK_INTERRUPT : OTF2_CALLBACK_SUCCESS;
}

void fr_otf2_end_thread(fr_otf2_thread *thread)
{
    while (thread->visits.count) {
        fr_otf2_count(thread, FR_REGION_NOT_LEFT);
        leave_innermost(thread);
    }
    if (thread->is_paused)
        fr_otf2_emit(thread, (fr_event){.kind = FR_EVENT_RESUME});
    if (thread->has_begun)
        fr_otf2_emit(thread, (fr_event){.kind = FR_EVENT_THREAD_END, .count = 1});
}

/* A pause is a whole process's, which only holds while its threads are read one after another. */
static OTF2_CallbackCode on_switch(FR_OTF2_EVENT, OTF2_MeasurementMode mode)
{
    fr_otf2_thread *thread = fr_otf2_at(data, time);
    bool pauses = mode == OTF2_MEASUREMENT_OFF;
    if (pauses == thread->is_paused || thread->process->merges ||
        fr_otf2_open_class(thread) != FR_NO_CALL)
        return OTF2_CALLBACK_SUCCESS;
    thread->is_paused = pauses;
    fr_otf2_emit(thread, (fr_event){.kind = pauses ? FR_EVENT_PAUSE : FR_EVENT_RESUME});
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_program_begin(FR_OTF2_EVENT, OTF2_StringRef name, uint32_t count,
                                          const OTF2_StringRef *arguments)
{
    fr_otf2_process *process = fr_otf2_at(data, time)->process;
    fr_source *source = process->archive->source;
    const char *program = fr_otf2_string(process->archive, name);
    if (process->is_helper)
        return OTF2_CALLBACK_SUCCESS;
    source->processes.at[process->number].program = fr_source_add_name(source, program);
    if (source->words.count || !*program)
        return OTF2_CALLBACK_SUCCESS;
    FR_AUTO const char **words = FR_NEW(const char *, (size_t)count + 1);
    for (size_t i = 0; i <= count; i++) {
        words[i] =
            i ? fr_otf2_string(process->archive, arguments[i - 1]) : fr_text_basename(program);
        FR_PUSH(source->words, fr_source_add_name(source, words[i]));
    }
    FR_AUTO char *command = fr_text_command(words, source->words.count);
    source->command = fr_source_add_name(source, command);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_program_end(FR_OTF2_EVENT, UNUSED int64_t status)
{
    fr_otf2_at(data, time);
    return OTF2_CALLBACK_SUCCESS;
}

void fr_otf2_follow_calls(OTF2_EvtReaderCallbacks *callbacks)
{
    OTF2_EvtReaderCallbacks_SetMeasurementOnOffCallback(callbacks, on_switch);
    OTF2_EvtReaderCallbacks_SetProgramBeginCallback(callbacks, on_program_begin);
    OTF2_EvtReaderCallbacks_SetProgramEndCallback(callbacks, on_program_end);
}

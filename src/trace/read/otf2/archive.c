/* Opens an archive, and reads it one process at a time, with a reader for each location. */
#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

#include "base/text/units.h"
#include "trace/read/otf2/archive.h"

enum { MOST_MERGED_THREADS = 256, MOST_NAMED_FILES = 3 };

static OTF2_ErrorCode stay_silent(UNUSED void *data, UNUSED const char *file, UNUSED uint64_t line,
                                  UNUSED const char *function, OTF2_ErrorCode code,
                                  UNUSED const char *format, UNUSED va_list arguments)
{
    return code;
}

static char *path_of(const fr_otf2_archive *archive, const fr_otf2_location *location,
                     const char *ending)
{
    return fr_format("%s/%" PRIu64 ".%s", archive->stem, location->id, ending);
}

/* Frees the path. */
static void note_damage(fr_otf2_archive *archive, char *path)
{
    archive->source->damaged = true;
    if (archive->damaged_files++ < MOST_NAMED_FILES)
        fr_source_note(archive->source, "%s is %s; copy the archive again, whole.", path,
                       access(path, R_OK) == 0
                           ? "damaged or cut short, and only what is safe was read"
                           : "missing or unreadable");
    else
        fr_source_note(archive->source, "So are more files of the archive.");
    free(path);
}

/* They hold the location's mapping tables and clock offsets, without which its events mean nothing.
 * An archive has them for all locations or none. */
static void read_mappings(fr_otf2_archive *archive, fr_otf2_location *location)
{
    if (location->has_mappings || !archive->has_local_definitions)
        return;
    location->has_mappings = true;
    char *path = path_of(archive, location, "def");
    fr_otf2_extent extent = fr_otf2_measure(path, 0);
    uint64_t count = 0;
    fr_otf2_guard(path);
    OTF2_DefReader *reader =
        extent.is_whole ? OTF2_Reader_GetDefReader(archive->reader, location->id) : NULL;
    bool is_sound = reader &&
                    OTF2_Reader_ReadLocalDefinitions(archive->reader, reader, extent.records,
                                                     &count) == OTF2_SUCCESS &&
                    count < extent.records;
    if (reader)
        OTF2_Reader_CloseDefReader(archive->reader, reader);
    fr_otf2_guard(NULL);
    location->is_unmapped = !is_sound && (extent.exists || location->events);
    if (location->is_unmapped)
        note_damage(archive, path);
    else
        free(path);
}

static void close_thread(fr_otf2_thread *thread, bool is_damaged)
{
    fr_otf2_archive *archive = thread->process->archive;
    fr_otf2_end_thread(thread);
    if (is_damaged && thread->process->is_first_reading)
        note_damage(archive, fr_copy_text(thread->path));
    else if (!thread->events)
        fr_otf2_count(thread, FR_EMPTY_LOCATION);
    else if (thread->events != thread->location->events)
        fr_otf2_count(thread, FR_WRONG_EVENT_COUNT);
    if (thread->reader)
        OTF2_Reader_CloseEvtReader(archive->reader, thread->reader);
    FR_FREE(thread->path, thread->visits.at, thread->ops.at, thread->teams.at, thread);
}

/* Reads on until the thread holds a call back. Returns false, and frees it, if it has ended. */
static bool advance(fr_otf2_thread *thread)
{
    fr_otf2_deliver_held(thread);
    uint64_t count = 0;
    fr_otf2_guard(thread->path);
    OTF2_ErrorCode status =
        thread->reader ? OTF2_EvtReader_ReadEvents(thread->reader,
                                                   thread->extent.records - thread->events, &count)
                       : OTF2_ERROR_INVALID;
    fr_otf2_guard(NULL);
    thread->events += count;
    if (status == OTF2_ERROR_INTERRUPTED_BY_CALLBACK)
        return true;
    bool is_sound = status == OTF2_SUCCESS && thread->events < thread->extent.records,
         is_absent = !thread->extent.exists && !thread->location->events;
    close_thread(thread, !is_sound && !is_absent && !thread->location->is_unmapped);
    return false;
}

static fr_otf2_thread *open_thread(fr_otf2_process *process, fr_otf2_location *location,
                                   uint32_t id)
{
    fr_otf2_archive *archive = process->archive;
    read_mappings(archive, location);
    fr_otf2_thread *thread = FR_NEW(fr_otf2_thread, 1);
    *thread =
        (fr_otf2_thread){.process = process,
                         .location = location,
                         .path = path_of(archive, location, "evt"),
                         .id = id,
                         .is_device = location->type == OTF2_LOCATION_TYPE_ACCELERATOR_STREAM};
    thread->extent = fr_otf2_measure(thread->path, archive->chunk_bytes);
    fr_otf2_guard(thread->path);
    thread->reader = thread->extent.records && !location->is_unmapped
                         ? OTF2_Reader_GetEvtReader(archive->reader, location->id)
                         : NULL;
    fr_otf2_guard(NULL);
    if (thread->reader)
        OTF2_EvtReader_SetCallbacks(thread->reader, archive->callbacks, thread);
    return thread;
}

static void note_defects(fr_otf2_archive *archive)
{
    static const char *const texts[FR_DEFECT_COUNT] = {"repeated definitions",
                                                       "entries to undefined regions",
                                                       "regions never left",
                                                       "exits without an entry",
                                                       "messages with an unknown peer",
                                                       "receives that never complete",
                                                       "operations on undefined handles",
                                                       "events that go back in time",
                                                       "locations without events",
                                                       "wrong event counts",
                                                       "readings of undefined or too many metrics"};
    FR_AUTO char *list = NULL;
    for (size_t i = 0; i < FR_DEFECT_COUNT; i++)
        if (archive->defects[i])
            fr_append(&list, ", ", "%s (%s)", texts[i], fr_show_count(archive->defects[i]).text);
    if (list)
        fr_source_note(archive->source, "The archive has flaws, which were worked around: %s.",
                       list);
}

/* Messages are numbered in the order of their calls, so threads that use MPI are merged by time. */
static void read_process(fr_source *source, uint32_t number, fr_event_sink *sink, void *context)
{
    fr_otf2_archive *archive = source->state;
    bool is_helper = number >= source->processes.count;
    uint32_t own = is_helper ? source->helpers.at[number - source->processes.count].parent : number;
    fr_otf2_process process = {archive,
                               own,
                               source->processes.at[own].rank,
                               is_helper,
                               sink,
                               context,
                               .is_first_reading = !archive->was_read[number]};
    archive->was_read[number] = true;
    const uint32_t *first = archive->process_locations.first + number;
    FR_VEC(fr_otf2_thread *) open = {0};
    for (uint32_t i = first[0]; i < first[1]; i++) {
        process.merges = (open.count || i + 1 < first[1]) && open.count < MOST_MERGED_THREADS;
        fr_otf2_thread *thread = open_thread(
            &process, &archive->locations.at[archive->process_locations.order[i]], i - first[0]);
        if (advance(thread))
            FR_PUSH(open, thread);
    }
    while (open.count) {
        size_t next = 0;
        for (size_t i = 1; i < open.count; i++)
            next = open.at[i]->held.begin_ns < open.at[next]->held.begin_ns ? i : next;
        process.merges = open.count > 1;
        if (!advance(open.at[next]))
            open.at[next] = open.at[--open.count];
    }
    archive->defects[FR_RECEIVE_NOT_COMPLETED] +=
        process.is_first_reading ? process.open_receives : 0;
    if (process.is_first_reading && number + 1 == source->processes.count)
        note_defects(archive);
    FR_FREE((void *)open.at, process.channels.entries, process.requests.entries,
            process.transfers.entries, process.tasks.entries, process.free_requests.at,
            process.positions.at, process.positions.ids.entries);
}

static void release(void *state)
{
    FR_AUTO fr_otf2_archive *archive = state;
    if (archive->reader)
        OTF2_Reader_Close(archive->reader);
    if (archive->callbacks)
        OTF2_EvtReaderCallbacks_Delete(archive->callbacks);
    fr_otf2_free_definitions(archive);
    fr_groups_free(&archive->process_locations);
    FR_FREE(archive->sites.entries, archive->places.entries, archive->series.entries,
            archive->was_read, archive->stem);
}

static OTF2_CallbackCode on_first_enter(FR_OTF2_EVENT, UNUSED OTF2_RegionRef region)
{
    *(uint64_t *)data = time < *(uint64_t *)data ? time : *(uint64_t *)data;
    return OTF2_CALLBACK_INTERRUPT;
}

/* Windows count from the first event. Some tools state its time, and others nothing or nonsense. */
static void find_origin(fr_otf2_archive *archive)
{
    OTF2_EvtReaderCallbacks_SetEnterCallback(archive->callbacks, on_first_enter);
    uint64_t first = UINT64_MAX, count;
    bool is_stated = false;
    for (size_t i = 0; i < archive->locations.count && !is_stated; i++) {
        fr_otf2_location *location = &archive->locations.at[i];
        FR_AUTO fr_otf2_thread *thread =
            open_thread(&(fr_otf2_process){.archive = archive}, location, 0);
        if (thread->reader) {
            fr_otf2_guard(thread->path);
            OTF2_EvtReader_SetCallbacks(thread->reader, archive->callbacks, &first);
            OTF2_EvtReader_ReadEvents(thread->reader, thread->extent.records, &count);
            OTF2_Reader_CloseEvtReader(archive->reader, thread->reader);
            fr_otf2_guard(NULL);
        }
        free(thread->path);
        is_stated = archive->origin && first - archive->origin < archive->length;
    }
    archive->origin = is_stated || first == UINT64_MAX ? archive->origin : first;
    archive->source->begin_ns = fr_otf2_ns(archive, archive->origin);
}

static int open_definitions(fr_otf2_archive *archive, const char *anchor, fr_error *err)
{
    if (access(anchor, R_OK) != 0)
        return fr_fail(err, "cannot read %s: %s", anchor, strerror(errno));
    OTF2_Error_RegisterCallback(stay_silent, NULL);
    fr_otf2_guard(anchor);
    archive->reader = fr_otf2_is_anchor(anchor) ? OTF2_Reader_Open(anchor) : NULL;
    bool is_open = archive->reader &&
                   OTF2_Reader_SetSerialCollectiveCallbacks(archive->reader) == OTF2_SUCCESS;
    OTF2_FileSubstrate substrate = OTF2_SUBSTRATE_UNDEFINED;
    if (is_open)
        OTF2_Reader_GetFileSubstrate(archive->reader, &substrate);
    FR_AUTO char *path = fr_format("%s.def", archive->stem);
    fr_otf2_guard(path);
    fr_otf2_extent extent = fr_otf2_measure(path, 0);
    int status = 0;
    if (substrate != OTF2_SUBSTRATE_POSIX)
        status = fr_fail(err,
                         "%s is not the anchor of an OTF2 archive of plain files, or is damaged or "
                         "too new; try it with otf2-print",
                         anchor);
    else if (!extent.is_whole || fr_otf2_read_definitions(archive, extent.records) != OTF2_SUCCESS)
        status =
            fr_fail(err, "%s is %s; copy the archive again, whole", path,
                    access(path, R_OK) == 0 ? "damaged or cut short" : "missing or unreadable");
    fr_otf2_guard(NULL);
    return status;
}

fr_source *fr_otf2_open(const char *anchor, fr_error *err)
{
    fr_source *source = fr_source_new();
    fr_otf2_archive *archive = FR_NEW(fr_otf2_archive, 1);
    archive->source = source;
    archive->stem = fr_format("%.*s", (int)(strlen(anchor) - strlen(".otf2")), anchor);
    source->state = archive;
    source->read = read_process;
    source->release = release;
    source->command = fr_source_add_name(source, anchor);
    int status = open_definitions(archive, anchor, err);
    if (status == 0)
        fr_otf2_describe_job(archive);
    if (status == 0 && !source->processes.count)
        status = fr_fail(err,
                         "%s.def defines no thread; was the tracer stopped before it had "
                         "written its definitions?",
                         archive->stem);
    if (status != 0) {
        fr_source_free(source);
        return NULL;
    }
    if (!archive->resolution)
        fr_source_note(source, "The archive has no clock, so its ticks are taken as nanoseconds.");
    archive->ns_per_tick = archive->resolution ? 1e9 / (double)archive->resolution : 1;
    FR_EACH (location, archive->locations) {
        OTF2_Reader_SelectLocation(archive->reader, location->id);
        FR_AUTO char *path = path_of(archive, location, "def");
        archive->has_local_definitions = archive->has_local_definitions || access(path, F_OK) == 0;
    }
    uint64_t definition_bytes;
    OTF2_Reader_GetChunkSize(archive->reader, &archive->chunk_bytes, &definition_bytes);
    OTF2_Reader_OpenDefFiles(archive->reader);
    OTF2_Reader_OpenEvtFiles(archive->reader);
    archive->callbacks = OTF2_EvtReaderCallbacks_New();
    find_origin(archive);
    fr_otf2_follow_calls(archive->callbacks);
    fr_otf2_follow_places(archive->callbacks);
    fr_otf2_follow_mpi(archive->callbacks);
    fr_otf2_follow_threads(archive->callbacks);
    fr_otf2_follow_files(archive->callbacks);
    fr_otf2_follow_metrics(archive->callbacks);
    return source;
}

/* An OTF2 archive, laid out as Score-P does it. */
#include <errno.h>

#include "base/text/units.h"
#include "trace/export/otf2/writer.h"

/* The definitions of the largest group must fit into one chunk. */
enum { MEMBER_BYTES = 10 };

static OTF2_FlushType always_flush(void *context, OTF2_FileType type, OTF2_LocationRef location,
                                   void *caller, bool final)
{
    (void)context, (void)type, (void)location, (void)caller, (void) final;
    return OTF2_FLUSH;
}

/* Refusing a second chunk makes the library write the first, where it would gather 128 MB. */
static void *lend_chunk(void *context, OTF2_FileType type, OTF2_LocationRef location, void **chunk,
                        uint64_t size)
{
    (void)context, (void)type, (void)location;
    return *chunk ? NULL : (*chunk = malloc(size));
}

static void take_chunk_back(void *context, OTF2_FileType type, OTF2_LocationRef location,
                            void **chunk, bool final)
{
    (void)context, (void)type, (void)location, (void) final;
    free(*chunk);
    *chunk = NULL;
}

static _Thread_local fr_otf2_writer *current;

/* The library reports some failed writes only here, and would print all. */
static OTF2_ErrorCode take_error(void *context, const char *file, uint64_t line,
                                 const char *function, OTF2_ErrorCode code, const char *format,
                                 va_list arguments)
{
    (void)context, (void)file, (void)line, (void)function, (void)format, (void)arguments;
    bool is_write = code == OTF2_ERROR_ENOSPC || code == OTF2_ERROR_EDQUOT ||
                    code == OTF2_ERROR_EFBIG || code == OTF2_ERROR_EROFS ||
                    code == OTF2_ERROR_EIO || code == OTF2_ERROR_EMFILE;
    if (current && is_write && !current->job->write_error) {
        current->job->write_error = errno ? errno : EIO;
        fr_otf2_check(current, code);
    }
    return code;
}

static void open_archive(fr_otf2_writer *out)
{
    static const OTF2_FlushCallbacks flushing = {always_flush, NULL};
    static const OTF2_MemoryCallbacks memory = {lend_chunk, take_chunk_back};
    OTF2_Archive *archive = out->archive =
        OTF2_Archive_Open(out->job->folder, FR_OTF2_STEM, OTF2_FILEMODE_WRITE, OTF2_CHUNK_SIZE_MIN,
                          OTF2_UNDEFINED_UINT64, OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
    out->attributes = OTF2_AttributeList_New();
    if (!archive || !out->attributes)
        fr_out_of_memory();
    fr_otf2_check(out, OTF2_Archive_SetFlushCallbacks(archive, &flushing, NULL));
    fr_otf2_check(out, OTF2_Archive_SetMemoryCallbacks(archive, &memory, NULL));
    fr_otf2_check(out, OTF2_Archive_SetSerialCollectiveCallbacks(archive));
    fr_otf2_check(out, OTF2_Archive_SetCreator(archive, FR_OTF2_CREATOR));
    fr_otf2_check(out,
                  OTF2_Archive_SetDescription(archive, fr_name(out->source, out->source->command)));
    fr_otf2_check(out, OTF2_Archive_OpenEvtFiles(archive));
}

static void set_properties(fr_otf2_writer *out)
{
    bool is_whole = !out->is_partial && !out->left_out;
    const struct {
        const char *name;
        bool value;
    } properties[] = {{"OTF2::MPI_COMMUNICATION_COMPLETE", is_whole},
                      {"OTF2::THREAD_FORK_JOIN_EVENT_COMPLETE", !out->is_partial},
                      {"OTF2::THREAD_CREATE_WAIT_EVENT_COMPLETE", false},
                      {"OTF2::THREAD_LOCK_EVENT_COMPLETE", false},
                      {"OTF2::PTHREAD_LOCATION_REUSED", true}};
    for (size_t i = 0; i < FR_COUNT(properties); i++)
        fr_otf2_check(out, OTF2_Archive_SetBoolProperty(out->archive, properties[i].name,
                                                        properties[i].value, false));
}

/* Readers expect a file of local definitions for each location, though ours are all global. */
static void write_local_definitions(fr_otf2_writer *out)
{
    fr_otf2_check(out, OTF2_Archive_OpenDefFiles(out->archive));
    for (size_t i = 0; i < out->locations.count && !out->error && !fr_export_has_stopped(out->job);
         i++) {
        OTF2_DefWriter *local = OTF2_Archive_GetDefWriter(out->archive, out->locations.at[i].id);
        fr_otf2_check(out, local ? OTF2_Archive_CloseDefWriter(out->archive, local)
                                 : OTF2_ERROR_PROCESSED_WITH_FAULTS);
    }
    fr_otf2_check(out, OTF2_Archive_CloseDefFiles(out->archive));
}

static void write_events(fr_otf2_writer *out)
{
    const fr_source *source = out->source;
    uint32_t process = 0;
    for (uint32_t rank = 0; rank < source->rank_count && !out->error; rank++) {
        bool is_recorded =
            process < source->processes.count && source->processes.at[process].rank == rank;
        out->rank = out->group = rank;
        fr_otf2_write_process(out, is_recorded ? process++ : FR_NONE);
    }
    for (process = (uint32_t)source->processes.count;
         process < fr_export_process_count(source) && !out->error; process++) {
        size_t before = out->locations.count;
        out->group = source->rank_count + (uint32_t)out->helpers.count;
        fr_otf2_write_process(out, process);
        if (out->locations.count > before)
            FR_PUSH(out->helpers, process);
    }
    fr_otf2_write_metrics(out);
}

/* After a failed write, OTF2 3.0 has freed that file's buffer, and crashes if the file is closed.
 * So such an archive stays open until the process ends. */
static OTF2_Archive *volatile abandoned;

static void close_archive(fr_otf2_writer *out)
{
    int64_t chunk_bytes = fr_clamp(MEMBER_BYTES * (int64_t)out->locations.count,
                                   OTF2_CHUNK_SIZE_MIN, OTF2_CHUNK_SIZE_MAX);
    if (!out->error) {
        fr_otf2_check(out, OTF2_Archive_CloseEvtFiles(out->archive));
        fr_otf2_check(out, OTF2_Archive_SetDefChunkSize(out->archive, (uint64_t)chunk_bytes));
        set_properties(out);
        write_local_definitions(out);
    }
    if (!out->error)
        fr_otf2_write_definitions(out);
    if (out->error)
        abandoned = out->archive;
    else
        fr_otf2_check(out, OTF2_Archive_Close(out->archive));
}

static void release(fr_otf2_writer *out)
{
    fr_index *indexes[] = {&out->strings, &out->regions,      &out->lines, &out->contexts,
                           &out->comms,   &out->windows,      &out->files, &out->handles,
                           &out->members, &out->thread_groups};
    for (size_t i = 0; i < FR_COUNT(indexes); i++)
        fr_index_free(indexes[i]);
    FR_FREE(out->region_ids.entries, out->context_ids.entries, out->comm_ids.entries, out->sites.at,
            out->locations.at, out->metrics.at, out->helpers.at, out->threads.at, out->requests.at,
            out->pairings.at, out->member_classes.at, out->submissions.open.entries);
    OTF2_AttributeList_Delete(out->attributes);
}

int fr_otf2_write_archive(fr_export_job *job, fr_error *err)
{
    fr_otf2_writer out = {.job = job,
                          .source = job->source,
                          .is_partial = job->has_holes || job->lost_events || job->window.end_ns,
                          .end_ns = job->window.begin_ns};
    current = &out;
    OTF2_Error_RegisterCallback(take_error, NULL);
    fr_otf2_string_ref(&out, "");
    open_archive(&out);
    write_events(&out);
    close_archive(&out);
    current = NULL;
    if (out.left_out)
        fr_export_note(job,
                       "Left out: %s of messages and collectives whose other side is not in the "
                       "export. The calls are there.",
                       fr_show_many(out.left_out, "record").text);
    release(&out);
    return out.error ? fr_fail(err, "cannot write %s: the OTF2 library says: %s; choose another -o",
                               job->request->path, OTF2_Error_GetDescription(out.error))
                     : 0;
}

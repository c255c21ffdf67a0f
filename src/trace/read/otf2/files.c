/* I/O records as operations on files. */
#include <errno.h>
#include <string.h>

#include "trace/read/otf2/archive.h"

/* A handle without a file, such as standard output, is known by its own name. */
static fr_file_op op_on(const fr_otf2_thread *thread, OTF2_IoHandleRef id, fr_file_action action)
{
    fr_otf2_archive *archive = thread->process->archive;
    fr_file_op op = {.action = (uint8_t)action, .offset = FR_OFFSET_UNKNOWN};
    const fr_otf2_handle *handle = FR_FIND(archive->handles, id);
    if (!handle) {
        fr_otf2_count(thread, FR_UNDEFINED_HANDLE);
        return op;
    }
    const fr_otf2_file *file = FR_FIND(archive->files, handle->file);
    const char *name = fr_otf2_string(archive, handle->name);
    op.file = file    ? file->file
              : *name ? fr_source_add_file(archive->source, name, "", "", false)
                      : 0;
    const uint32_t *paradigm = FR_FIND(archive->io_paradigms, handle->paradigm);
    const char *layer = paradigm ? fr_otf2_string(archive, *paradigm) : "";
    op.flags = strcasestr(layer, "MPI")    ? FR_FILE_MPI
               : strcasestr(layer, "ISOC") ? FR_FILE_STDIO
                                           : 0;
    return op;
}

/* A call is timed by its first operation. What lies inside an MPI call is MPI's doing. */
static OTF2_CallbackCode add(fr_otf2_thread *thread, fr_file_op op)
{
    fr_otf2_deliver_held(thread);
    unsigned class = fr_otf2_open_class(thread);
    thread->process->archive->source->has.file_calls = true;
    op.flags |= thread->mpi_depth && !(op.flags & FR_FILE_MPI) ? FR_FILE_INNER : 0;
    if (fr_is_file_class(class) && !thread->has_file && !(op.flags & FR_FILE_INNER)) {
        thread->file = op;
        thread->has_file = true;
    } else {
        fr_otf2_emit(thread, (fr_event){.kind = FR_EVENT_FILE,
                                        .id = fr_otf2_site_here(thread, "(file call)", FR_CLASS_IO),
                                        .count = 1,
                                        .file = &op});
    }
    return OTF2_CALLBACK_SUCCESS;
}

static fr_otf2_position *position_of(fr_otf2_process *process, OTF2_IoHandleRef handle)
{
    if (!FR_FIND(process->positions, handle)) {
        FR_PUSH(process->positions, (fr_otf2_position){.offset = FR_OFFSET_UNKNOWN});
        fr_map_set(&process->positions.ids, handle, (uint32_t)process->positions.count);
    }
    return FR_FIND(process->positions, handle);
}

static OTF2_CallbackCode on_open(FR_OTF2_EVENT, OTF2_IoHandleRef handle,
                                 UNUSED OTF2_IoAccessMode mode, OTF2_IoCreationFlag creation,
                                 OTF2_IoStatusFlag status)
{
    fr_otf2_thread *thread = fr_otf2_at(data, time);
    fr_file_op op = op_on(thread, handle, FR_FILE_OPEN);
    op.flags |= creation & OTF2_IO_CREATION_FLAG_TRUNCATE ? FR_FILE_TRUNCATE : 0;
    op.flags |= status & OTF2_IO_STATUS_FLAG_APPEND ? FR_FILE_APPEND : 0;
    op.flags |= status & (OTF2_IO_STATUS_FLAG_SYNC | OTF2_IO_STATUS_FLAG_DATA_SYNC)
                    ? FR_FILE_SYNCHRONOUS
                    : 0;
    *position_of(thread->process, handle) = (fr_otf2_position){
        .offset = op.flags & (FR_FILE_APPEND | FR_FILE_MPI) ? FR_OFFSET_UNKNOWN : 0};
    return add(thread, op);
}

static OTF2_CallbackCode on_close(FR_OTF2_EVENT, OTF2_IoHandleRef handle)
{
    fr_otf2_thread *thread = fr_otf2_at(data, time);
    return add(thread, op_on(thread, handle, FR_FILE_CLOSE));
}

static OTF2_CallbackCode on_seek(FR_OTF2_EVENT, OTF2_IoHandleRef handle, UNUSED int64_t request,
                                 UNUSED OTF2_IoSeekOption whence, uint64_t offset)
{
    fr_otf2_thread *thread = fr_otf2_at(data, time);
    fr_file_op op = op_on(thread, handle, FR_FILE_SEEK);
    op.offset = position_of(thread->process, handle)->offset = offset;
    return add(thread, op);
}

static OTF2_CallbackCode on_delete(FR_OTF2_EVENT, UNUSED OTF2_IoParadigmRef paradigm,
                                   OTF2_IoFileRef id)
{
    fr_otf2_thread *thread = fr_otf2_at(data, time);
    const fr_otf2_file *file = FR_FIND(thread->process->archive->files, id);
    return add(thread, (fr_file_op){.action = FR_FILE_REMOVE,
                                    .file = file ? file->file : 0,
                                    .offset = FR_OFFSET_UNKNOWN});
}

static OTF2_CallbackCode on_lock(FR_OTF2_EVENT, OTF2_IoHandleRef handle, UNUSED OTF2_LockType type)
{
    fr_otf2_thread *thread = fr_otf2_at(data, time);
    return add(thread, op_on(thread, handle, FR_FILE_LOCK));
}

static OTF2_CallbackCode on_begin(FR_OTF2_EVENT, OTF2_IoHandleRef handle, OTF2_IoOperationMode mode,
                                  OTF2_IoOperationFlag flags, UNUSED uint64_t bytes, uint64_t id)
{
    fr_otf2_process *process = fr_otf2_at(data, time)->process;
    fr_map_set(&process->transfers, fr_hash_pair(handle, id), (flags & 0xff) << 8 | (mode + 1U));
    fr_otf2_position *at = position_of(process, handle);
    at->offset = fr_otf2_number_in(process->archive, attributes, "Offset", at->offset);
    return OTF2_CALLBACK_SUCCESS;
}

static void place_transfer(fr_otf2_position *at, fr_file_op *op)
{
    if (at->offset == FR_OFFSET_UNKNOWN || !op->bytes)
        return;
    uint64_t jump = at->has_transferred ? at->offset - at->last_end : 0;
    op->offset = at->offset;
    op->flags |= jump ? FR_FILE_JUMP : 0;
    op->flags |= (int64_t)jump > 0 && jump == at->last_jump ? FR_FILE_STRIDE : 0;
    *at = (fr_otf2_position){at->offset + op->bytes, at->offset + op->bytes, jump, true};
}

static OTF2_CallbackCode on_complete(FR_OTF2_EVENT, OTF2_IoHandleRef handle, uint64_t bytes,
                                     uint64_t id)
{
    fr_otf2_thread *thread = fr_otf2_at(data, time);
    uint32_t begun = fr_map_set(&thread->process->transfers, fr_hash_pair(handle, id), 0),
             mode = (begun & 0xff) - 1, flags = begun >> 8;
    fr_file_op op = op_on(thread, handle,
                          mode == OTF2_IO_OPERATION_MODE_READ    ? FR_FILE_READ
                          : mode == OTF2_IO_OPERATION_MODE_WRITE ? FR_FILE_WRITE
                          : mode == OTF2_IO_OPERATION_MODE_FLUSH ? FR_FILE_SYNC
                                                                 : FR_FILE_OTHER);
    op.action = op.action == FR_FILE_SYNC && op.flags & FR_FILE_STDIO ? FR_FILE_FLUSH : op.action;
    op.flags |= flags & OTF2_IO_OPERATION_FLAG_COLLECTIVE ? FR_FILE_COLLECTIVE : 0;
    op.flags |= flags & OTF2_IO_OPERATION_FLAG_NON_BLOCKING ? FR_FILE_ASYNC : 0;
    /* A failure is written as -1, without its reason. */
    op.error = fr_is_transfer(&op) && bytes >> 56 ? EIO : 0;
    op.bytes = fr_is_transfer(&op) && !op.error ? bytes : 0;
    op.moved = op.flags & FR_FILE_MPI ? 0 : op.bytes;
    place_transfer(position_of(thread->process, handle), &op);
    return add(thread, op);
}

void fr_otf2_follow_files(OTF2_EvtReaderCallbacks *callbacks)
{
#define ON(record, function) OTF2_EvtReaderCallbacks_SetIo##record##Callback(callbacks, function)
    ON(CreateHandle, on_open);
    ON(DestroyHandle, on_close);
    ON(Seek, on_seek);
    ON(DeleteFile, on_delete);
    ON(AcquireLock, on_lock);
    ON(ReleaseLock, on_lock);
    ON(OperationBegin, on_begin);
    ON(OperationComplete, on_complete);
}

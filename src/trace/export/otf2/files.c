/* File operations as OTF2's I/O records. A run knows files and not descriptors, so an operation
 * goes to the handle that its process opened last on that file. */
#include "trace/export/otf2/writer.h"

static uint32_t paradigm_of(const fr_file_op *op)
{
    return op->flags & FR_FILE_MPI     ? FR_OTF2_MPI_IO
           : op->flags & FR_FILE_STDIO ? FR_OTF2_STDIO
                                       : FR_OTF2_POSIX;
}

static uint64_t key_of(const fr_file_op *op)
{
    return (uint64_t)paradigm_of(op) << 32 | op->file;
}

static uint32_t file_of(fr_otf2_writer *out, const fr_file_op *op)
{
    return fr_index_add(&out->files, &op->file, sizeof op->file);
}

static uint32_t handle_of(fr_otf2_writer *out, const fr_file_op *op)
{
    fr_otf2_handle_ref handle = {out->group, file_of(out, op), paradigm_of(op),
                                 fr_map_get(&out->open_files, key_of(op)), FR_NONE};
    if (op->flags & FR_FILE_INNER) {
        fr_otf2_handle_ref outer = {out->group, handle.file, FR_OTF2_MPI_IO, 1, FR_NONE};
        handle.parent = fr_index_find(&out->handles, &outer, sizeof outer);
    }
    return fr_index_add(&out->handles, &handle, sizeof handle);
}

static void create_handle(fr_otf2_writer *out, fr_otf2_thread_ref *thread, const fr_file_op *op)
{
    FR_OTF2_PUT(out, thread, IoCreateHandle, handle_of(out, op), OTF2_IO_ACCESS_MODE_READ_WRITE,
                op->flags & FR_FILE_TRUNCATE ? OTF2_IO_CREATION_FLAG_TRUNCATE : 0,
                (op->flags & FR_FILE_APPEND ? OTF2_IO_STATUS_FLAG_APPEND : 0) |
                    (op->flags & FR_FILE_SYNCHRONOUS ? OTF2_IO_STATUS_FLAG_SYNC : 0));
}

uint32_t fr_otf2_begin_file(fr_otf2_writer *out, fr_otf2_thread_ref *thread, const fr_file_op *op)
{
    bool transfers = fr_is_transfer(op);
    if (op->action == FR_FILE_OPEN && !op->error) {
        fr_map_set(&out->open_files, key_of(op), fr_map_get(&out->open_files, key_of(op)) + 1);
        create_handle(out, thread, op);
    }
    if (!transfers && op->action != FR_FILE_SYNC && op->action != FR_FILE_FLUSH)
        return FR_NONE;
    uint32_t handle = handle_of(out, op);
    if (transfers && op->offset != FR_OFFSET_UNKNOWN)
        fr_otf2_add_number(out, FR_OTF2_OFFSET, op->offset);
    FR_OTF2_PUT(out, thread, IoOperationBegin, handle,
                !transfers                   ? OTF2_IO_OPERATION_MODE_FLUSH
                : op->action == FR_FILE_READ ? OTF2_IO_OPERATION_MODE_READ
                                             : OTF2_IO_OPERATION_MODE_WRITE,
                (op->flags & FR_FILE_COLLECTIVE ? OTF2_IO_OPERATION_FLAG_COLLECTIVE : 0) |
                    (op->flags & FR_FILE_ASYNC ? OTF2_IO_OPERATION_FLAG_NON_BLOCKING : 0),
                transfers ? op->bytes : OTF2_UNDEFINED_UINT64, ++out->last_id);
    return handle;
}

void fr_otf2_end_file(fr_otf2_writer *out, fr_otf2_thread_ref *thread, const fr_file_op *op,
                      uint32_t handle, uint64_t id)
{
    uint32_t depth = fr_map_get(&out->open_files, key_of(op));
    if (handle != FR_NONE) {
        if (op->flags & FR_FILE_ASYNC)
            FR_OTF2_PUT(out, thread, IoOperationIssued, handle, id);
        FR_OTF2_PUT(out, thread, IoOperationComplete, handle,
                    fr_is_transfer(op) ? op->bytes : OTF2_UNDEFINED_UINT64, id);
    } else if (op->error) {
        return;
    } else if (op->action == FR_FILE_CLOSE && depth) {
        FR_OTF2_PUT(out, thread, IoDestroyHandle, handle_of(out, op));
        fr_map_set(&out->open_files, key_of(op), depth - 1);
    } else if (op->action == FR_FILE_SEEK && op->offset != FR_OFFSET_UNKNOWN) {
        FR_OTF2_PUT(out, thread, IoSeek, handle_of(out, op), (int64_t)op->offset,
                    OTF2_IO_SEEK_FROM_START, op->offset);
    } else if (op->action == FR_FILE_REMOVE) {
        FR_OTF2_PUT(out, thread, IoDeleteFile, (OTF2_IoParadigmRef)paradigm_of(op),
                    file_of(out, op));
    }
}

void fr_otf2_write_untimed(fr_otf2_writer *out, fr_otf2_thread_ref *thread,
                           const fr_otf2_inner *calls)
{
    fr_otf2_site site = fr_otf2_site_of(out, calls->site);
    /* What MPI does has the site of the call that it is in. */
    bool is_call = !(calls->op.flags & FR_FILE_INNER) && site.region != FR_NONE;
    if (is_call)
        fr_otf2_enter_call(out, thread, &site, calls->count);
    uint32_t handle = fr_otf2_begin_file(out, thread, &calls->op);
    fr_otf2_end_file(out, thread, &calls->op, handle, out->last_id);
    if (is_call)
        FR_OTF2_PUT(out, thread, Leave, site.region);
}

void fr_otf2_write_inner(fr_otf2_writer *out, fr_otf2_thread_ref *thread)
{
    FR_EACH (each, thread->inner)
        fr_otf2_write_untimed(out, thread, each);
    thread->inner.count = 0;
}

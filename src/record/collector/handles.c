#include "record/collector/handles.h"

enum { MOST_HANDLES = 1 << 18, MODE_FLAGS = FR_FILE_APPEND | FR_FILE_SYNCHRONOUS };

static fr_open_file *find(const fr_handles *handles, uint64_t handle)
{
    uint32_t position = fr_map_get(&handles->positions, handle);
    return position ? &handles->open.at[position - 1] : NULL;
}

static void forget(fr_handles *handles, uint64_t handle)
{
    uint32_t position = fr_map_set(&handles->positions, handle, 0);
    if (position)
        FR_PUSH(handles->unused, position);
}

static void add(fr_handles *handles, uint64_t handle, fr_open_file file)
{
    forget(handles, handle);
    if (!handles->unused.count && handles->open.count < MOST_HANDLES) {
        FR_PUSH(handles->open, file);
        FR_PUSH(handles->unused, (uint32_t)handles->open.count);
    }
    if (!handles->unused.count)
        return;
    uint32_t position = handles->unused.at[--handles->unused.count];
    handles->open.at[position - 1] = file;
    fr_map_set(&handles->positions, handle, position);
}

static void release(fr_handles *handles, fr_open_file *file, uint64_t handle)
{
    if (!file || !file->references || --file->references)
        return;
    uint64_t *oldest = &handles->closed[handles->closed_count++ % FR_CLOSED_HANDLES];
    /* MPI reuses its handles. */
    const fr_open_file *old = find(handles, *oldest);
    if (old && !old->references)
        forget(handles, *oldest);
    *oldest = handle;
}

static void place_transfer(fr_open_file *file, const fr_slot *slot, fr_file_op *op)
{
    bool appends = op->action == FR_FILE_WRITE && file->mode & FR_FILE_APPEND;
    op->flags |= op->action == FR_FILE_WRITE ? file->mode : 0;
    if (appends || op->flags & FR_FILE_MPI)
        return;
    op->offset = slot->flags & FR_RING_AT ? slot->file.offset : file->position;
    if (!(slot->flags & FR_RING_AT))
        file->position += op->bytes;
    if (!op->bytes)
        return;
    uint64_t jump = file->has_transferred ? op->offset - file->last_end : 0;
    op->flags |= jump ? FR_FILE_JUMP : 0;
    op->flags |= (int64_t)jump > 0 && jump == file->last_jump ? FR_FILE_STRIDE : 0;
    file->has_transferred = true;
    file->last_jump = jump;
    file->last_end = op->offset + op->bytes;
}

static uint32_t named_file(const fr_handles *handles, fr_thread_files *thread, const fr_slot *slot,
                           const char *name)
{
    uint32_t *known = &thread->files[(slot->id >> FR_RING_NAME_SHIFT) % FR_RING_NAMES];
    if (name)
        *known =
            fr_catalog_file(handles->catalog, handles->pid, name, slot->flags & FR_RING_RESOLVED) +
            1;
    uint32_t file = *known;
    if (file && !(uint8_t)slot->id &&
        (slot->detail == FR_FILE_CHANGE || slot->detail == FR_FILE_REMOVE))
        fr_catalog_note_change(handles->catalog, file - 1);
    /* The kernel's name for the file is better than the one that MPI was given. */
    if (slot->detail == FR_FILE_OPEN && slot->flags & FR_FILE_INNER && slot->file.handle) {
        thread->opened_by_mpi = file;
    } else if (slot->detail == FR_FILE_OPEN && slot->flags & FR_FILE_MPI) {
        file = thread->opened_by_mpi ? thread->opened_by_mpi : file;
        thread->opened_by_mpi = 0;
    }
    return file - 1;
}

static uint64_t plausible(uint64_t bytes)
{
    return bytes >> 56 ? 0 : bytes;
}

bool fr_handles_translate(fr_handles *handles, fr_thread_files *thread, const fr_slot *slot,
                          const char *name, fr_file_op *op)
{
    uint64_t handle = slot->file.handle;
    bool named = slot->flags & FR_RING_NAMED;
    fr_open_file *file = named ? NULL : find(handles, handle);
    *op = (fr_file_op){
        slot->detail,      (uint8_t)slot->id,           slot->flags & FR_FILE_FLAGS, FR_NONE,
        FR_OFFSET_UNKNOWN, plausible(slot->file.bytes), plausible(slot->file.moved)};
    if (named || file)
        op->file = named ? named_file(handles, thread, slot, name) : file->file;
    else if (op->action < FR_FILE_ACTION_COUNT)
        op->file = fr_catalog_file(handles->catalog, 0, "(unknown file)", true);

    if (named && handle && (op->action == FR_FILE_OPEN || op->action == FR_RING_ADOPT))
        add(handles, handle,
            (fr_open_file){op->file, 1, op->flags & MODE_FLAGS, .position = slot->file.offset});
    else if (op->action == FR_FILE_CLOSE || op->action == FR_RING_RELEASE)
        release(handles, file, handle);
    else if (file && op->action == FR_RING_SHARE)
        file->references++;
    else if (file && fr_is_transfer(op))
        place_transfer(file, slot, op);
    else if (slot->flags & FR_RING_AT)
        op->offset = slot->file.offset;
    if (file && op->action == FR_FILE_SEEK && slot->flags & FR_RING_AT)
        file->position = op->offset;
    return op->action < FR_FILE_ACTION_COUNT && op->file != FR_NONE;
}

void fr_handles_free(fr_handles *handles)
{
    FR_FREE(handles->positions.entries, handles->open.at, handles->unused.at);
}

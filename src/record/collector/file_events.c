/* File operations as events, and the sums over them that go with the system load. */
#include <limits.h>

#include "record/collector/process.h"

/* The recorder reads the CPU clock at most this often. */
#define READING_INTERVAL_NS (200 * FR_US)

bool fr_tracked_translate_file(fr_tracked_process *process, fr_tracked_thread *thread,
                               const fr_slot *slot, const char *name, fr_file_op *op)
{
    if (!fr_handles_translate(&process->handles, &thread->files, slot, name, op))
        return false;
    if (!process->paused && op->action != FR_FILE_MAP)
        process->recorded_bytes[op->action != FR_FILE_READ] += op->moved;
    return true;
}

bool fr_tracked_file_op(fr_tracked_process *process, fr_tracked_thread *thread,
                        const fr_staged_slot *staged, fr_file_op *op)
{
    size_t size = staged->data_end - staged->data_begin;
    if (!size)
        return fr_tracked_translate_file(process, thread, &staged->slot, NULL, op);
    FR_AUTO char *name = fr_format("%.*s", (int)fr_min((int64_t)size, 2 * (int64_t)PATH_MAX),
                                   (const char *)thread->feed.data.at + staged->data_begin);
    return fr_tracked_translate_file(process, thread, &staged->slot, name, op);
}

void fr_tracked_take_last_folds(fr_tracked_process *process, fr_tracked_thread *thread, int64_t ns)
{
    for (size_t i = 0; i < FR_RING_FOLDS; i++) {
        fr_ring_fold fold = thread->feed.ring->folds[i];
        fr_slot slot = fr_fold_slot(&fold);
        uint32_t site = fr_known_site(thread, fold.site);
        fr_file_op op;
        if (fold.handle && site && !(fold.calls >> 56) &&
            fr_tracked_translate_file(process, thread, &slot, NULL, &op))
            fr_tracked_emit(process, thread,
                            &(fr_event){.kind = FR_EVENT_FILE,
                                        .id = (site - 1) >> 1,
                                        .begin_ns = ns,
                                        .count = fold.calls,
                                        .file = &op});
    }
}

void fr_tracked_note_file_call(fr_tracked_thread *thread, int64_t length_ns)
{
    thread->file_ns = fr_min(thread->file_ns, READING_INTERVAL_NS) + length_ns;
}

int64_t fr_tracked_take_io_wait(fr_tracked_process *process, fr_tracked_thread *thread,
                                int64_t blocked_ns, int64_t elsewhere_ns)
{
    int64_t wait_ns = fr_clamp(blocked_ns - elsewhere_ns, 0, thread->file_ns);
    process->io_wait_ns += (uint64_t)wait_ns;
    thread->file_ns -= wait_ns;
    return wait_ns;
}

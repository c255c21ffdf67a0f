/* The stretches that a worker spends in Forerun's task runtime, with its notes. */
#include "record/preload/threads/tasks.h"

#include "record/preload/threads/sync.h"

enum { FIRST_CALLEE = (1 << 25) + FR_CONSTRUCTS };

static void enter(fr_thread *thread, const fr_task_stretch *stretch)
{
    static const fr_callee callees[] = {
        [FR_STRETCH_SCHEDULE] = {"task scheduling", FIRST_CALLEE, FR_CLASS_TASK},
        [FR_STRETCH_CREATE] = {"task creation", FIRST_CALLEE + 1, FR_CLASS_TASK},
        [FR_STRETCH_BARRIER] = {"team barrier", FIRST_CALLEE + 2, FR_CLASS_TASK}};
    if (stretch->kind >= FR_COUNT(callees) ||
        !fr_call_open(thread, callees[stretch->kind], (uintptr_t)stretch->code, 0))
        return;
    /* As if a wrapper ran there: that hides the runtime's own calls to MPI and to devices. */
    thread->anchor = (uintptr_t)(stretch->frame + 1);
    thread->caller = *stretch->frame;
    fr_call_begin(thread);
}

static void leave(fr_thread *thread, const fr_task_stretch *stretch)
{
    if (!thread->anchor)
        return;
    fr_call_end(thread);
    for (const fr_note *note = stretch->notes; note < stretch->notes + stretch->note_count; note++)
        if (note->kind < FR_NOTE_COUNT)
            fr_sync_put(thread, FR_OP_SIGNAL, FR_SYNC_NOTE + (fr_sync)note->kind, note->key,
                        note->extra);
    fr_call_close(thread);
}

void fr_tasks_hook(int what, const fr_task_stretch *stretch)
{
    fr_thread *thread = fr_self ? fr_self : fr_thread_attach();
    if (thread)
        (what == FR_HOOK_ENTER_TASKS ? enter : leave)(thread, stretch);
}

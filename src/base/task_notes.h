/* What the task runtime tells the recorder, through the hook behind forerun/annotate.h. The two may
 * come from different releases, and runs store these values: add to the ends only. */
#ifndef FR_BASE_TASK_NOTES_H
#define FR_BASE_TASK_NOTES_H

#include "base/common.h"

/* What a worker's time goes to. */
typedef enum {
    FR_PHASE_EXECUTION,
    FR_PHASE_CREATION,
    FR_PHASE_DELETION,
    FR_PHASE_QUEUES,
    FR_PHASE_LOCAL,
    FR_PHASE_REMOTE,
    FR_PHASE_TRANSFERS,
    FR_PHASE_STEALING,
    FR_PHASE_TERMINATION,
    FR_PHASE_IDLE,
    FR_PHASE_NOISE,
    FR_PHASE_COUNT
} fr_task_phase;

/* As a JSON field. */
static inline const char *fr_phase_field(fr_task_phase phase)
{
    static const char *const fields[FR_PHASE_COUNT] = {"execution_s",
                                                       "creation_s",
                                                       "deletion_s",
                                                       "queues_s",
                                                       "local_dependencies_s",
                                                       "remote_dependencies_s",
                                                       "transfers_s",
                                                       "stealing_s",
                                                       "termination_s",
                                                       "idle_s",
                                                       "noise_s"};
    return fields[phase];
}

static inline const char *fr_phase_words(fr_task_phase phase)
{
    static const char *const words[FR_PHASE_COUNT] = {
        "execution",           "creation",  "deletion", "queue work",  "local dependencies",
        "remote dependencies", "transfers", "stealing", "termination", "idle",
        "injected noise"};
    return words[phase];
}

typedef enum {
    FR_NOTE_CREATE, /* key: the task */
    FR_NOTE_START, /* key: the task; extra: FR_START_ flags, and the number of its step above them
                    */
    FR_NOTE_JOIN, /* key: the task whose team the worker joins */
    FR_NOTE_END, /* key: the task */
    /* Of the task that starts. key: the datum; extra: how often it had been written. */
    FR_NOTE_READ,
    FR_NOTE_COPY, /* reads a copy, which no later write waits for */
    FR_NOTE_WRITE,
    FR_NOTE_FETCHED, /* key: the owner of that datum; extra: the bytes that came from there */
    FR_NOTE_BEGIN_RUN, /* key: the worker; extra: the number of the run */
    FR_NOTE_END_RUN,
    FR_NOTE_PHASE, /* key: an fr_task_phase; extra: its nanoseconds in this run */
    FR_NOTE_POLICY, /* key: an fr_task_order; extra: 1 if the worker drives a device */
    FR_NOTE_PRIORITY, /* of the task that starts; key: its priority + 2^31 */
    FR_NOTE_BARRIER, /* key: the task whose team meets; extra: the barrier's number */
    FR_NOTE_COUNT
} fr_note_kind;

enum {
    FR_START_PROGRAM = 1, /* a piece of the program that submits the tasks */
    FR_START_DEVICE = 2,
    FR_START_MOVABLE = 4,
    FR_START_FLAGS = 255,
    FR_START_STEP_SHIFT = 8
};

typedef enum {
    FR_ORDER_FIFO,
    FR_ORDER_LIFO,
    FR_ORDER_PRIORITY,
    FR_ORDER_LOCALITY,
    FR_ORDER_STEALING,
    FR_ORDER_COUNT
} fr_task_order;

typedef struct {
    uint64_t kind, key, extra;
} fr_note;

/* The hook's value. A stretch in the runtime begins with FR_HOOK_ENTER_TASKS and ends with
 * FR_HOOK_LEAVE_TASKS, which brings the notes. */
enum { FR_HOOK_ENTER_TASKS = 64, FR_HOOK_LEAVE_TASKS };

typedef enum { FR_STRETCH_SCHEDULE, FR_STRETCH_CREATE, FR_STRETCH_BARRIER } fr_stretch_kind;

typedef struct {
    uint64_t kind; /* an fr_stretch_kind */
    const void *code; /* like a return address: what the stretch is put down to */
    const uintptr_t *frame; /* a constant word on the stack: calls below it are the runtime's */
    const fr_note *notes;
    uint64_t note_count;
} fr_task_stretch;

#endif

/* A thread's Python stack, for a sample or a call site. The collector knows a line of Python by a
 * hash of its function, file and number, which is defined among the ring's Python notes. */
#ifndef FR_RECORD_PRELOAD_PYTHON_STACKS_H
#define FR_RECORD_PRELOAD_PYTHON_STACKS_H

#include "record/preload/python/objects.h"
#include "record/preload/thread.h"

static inline bool fr_is_in_bytecode_loop(uintptr_t address)
{
    return address - fr_interpreter.loop_begin <
           fr_interpreter.loop_end - fr_interpreter.loop_begin;
}

/* Sets thread->python, if the process has a known interpreter and there is memory. */
void fr_python_open(fr_thread *thread);
void fr_python_close(fr_thread *thread);

/* The following need thread->python. */

/* Whether the calling thread has a frame of Python's. */
bool fr_python_is_running(void);
/* In a wrapper: reads up to `most` frames, and returns a hash of them. */
uint64_t fr_python_read_callers(fr_thread *thread, size_t most, bool is_wary);
/* Whether that wrapper was called by the machinery for imports. */
bool fr_python_is_importing(const fr_thread *thread);
/* Writes the lines of those frames, from the inside out. Returns how many. */
size_t fr_python_name_callers(fr_thread *thread, uint64_t *lines, size_t room);

typedef enum {
    FR_PYTHON_ABSENT, /* the thread runs no Python */
    FR_PYTHON_LOST,
    FR_PYTHON_NOTED,
    FR_PYTHON_NEW_CALLEE, /* noted, and it is not known yet how that line comes to the address */
} fr_python_sample;

/* In the signal handler: notes the stack of the ring's next sample. */
fr_python_sample fr_python_note_sample(fr_thread *thread, uintptr_t address);

#endif

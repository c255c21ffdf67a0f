/* Reads CPython's frames, code objects and strings, on the thread that they belong to. */
#ifndef FR_RECORD_PRELOAD_PYTHON_OBJECTS_H
#define FR_RECORD_PRELOAD_PYTHON_OBJECTS_H

#include "record/preload/python/layout.h"

/* A signal may interrupt the interpreter while a pointer is not set yet. A wary reader asks the
 * kernel about each page first, and reads zeros where there is none. Start from zeros. */
typedef struct {
    bool is_wary;
    uintptr_t pages[16];
} fr_python_reader;

typedef struct {
    uintptr_t code;
    uint64_t key; /* alike for two frames at one instruction */
    int32_t offset; /* of that instruction, in bytes */
    bool is_import; /* it is part of the machinery for imports */
} fr_python_frame;

/* The calling thread's innermost frame, or 0. */
uintptr_t fr_python_top(fr_python_reader *reader);
/* Reads the frame at `*at`, or the next that runs a program's code, and moves on to its caller.
 * Returns false at the end. */
bool fr_python_next(fr_python_reader *reader, uintptr_t *at, fr_python_frame *frame);
/* The frame that has `count` more outside it, or `at` if that has no more. They must be in order.
 */
uintptr_t fr_python_outer(uintptr_t at, size_t count);

uint32_t fr_python_line(fr_python_reader *reader, const fr_python_frame *frame);
/* Writes the name of its function or its file as UTF-8, with a zero. Of a long one, the end is
 * kept. Returns what follows the zero. */
char *fr_python_name(fr_python_reader *reader, const fr_python_frame *frame, bool of_file, char *to,
                     size_t room);

#endif

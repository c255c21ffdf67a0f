/* Reads what a thread has noted about Python in its ring. Nothing in there is trusted. */
#ifndef FR_RECORD_COLLECTOR_PYTHON_NOTES_H
#define FR_RECORD_COLLECTOR_PYTHON_NOTES_H

#include "base/memory.h"
#include "format/ring.h"

/* The hashes of its lines, from the outside in. */
typedef struct {
    size_t count;
    uint64_t lines[FR_PYTHON_DEPTH];
} fr_python_stack;

typedef struct {
    uint64_t hash;
    uint32_t number;
    char *function, *file;
} fr_python_definition;

/* Start from zeros. */
typedef struct {
    fr_python_stack last;
    FR_VEC(fr_python_definition) definitions; /* those that were read since they were cleared */
} fr_python_notes;

/* Reads on to the stack of the sample at that position, and stops before that of a later one.
 * Returns a copy of the stack, which the caller frees, or NULL if the sample has none. */
fr_python_stack *fr_python_notes_read(fr_python_notes *notes, fr_ring *ring, uint64_t sample);
void fr_python_notes_clear(fr_python_notes *notes);

#endif

/* An application's thin wrappers round MPI, which say nothing of what it is doing. They are known
 * by name alone, so that a call has the same site on every host and in every run. */
#ifndef FR_TRACE_READ_WRAPPERS_H
#define FR_TRACE_READ_WRAPPERS_H
#include "trace/source.h"

/* How many of an MPI call's `count` places, from the inside out, its site leaves out. At least one
 * is left. */
size_t fr_count_wrappers(const fr_source *source, const uint32_t *stack, size_t count);

#endif

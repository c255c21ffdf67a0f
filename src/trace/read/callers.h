/* Picks the program's own frames from the stack of a call. */
#ifndef FR_TRACE_READ_CALLERS_H
#define FR_TRACE_READ_CALLERS_H
#include "trace/source.h"

/* Enters a site whose stack is `count` of the source's places, from the inside out. */
uint32_t fr_source_add_call(fr_source *source, uint32_t callee, fr_class class,
                            const uint32_t *stack, size_t count);
/* Enters a frame of a sampled stack. Code that only starts a program, a thread or a region is left
 * out, so this may return the caller, or FR_NONE. */
uint32_t fr_source_add_frame(fr_source *source, fr_frame frame);

#endif

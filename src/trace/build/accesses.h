/* Reads file operations into the trace. */
#ifndef FR_TRACE_BUILD_ACCESSES_H
#define FR_TRACE_BUILD_ACCESSES_H

#include "trace/build/timeline.h"

/* Takes an event with a `file`; a call must have its event already. */
void fr_add_access(fr_loader *loader, fr_timeline *line, const fr_event *input, bool in_totals);
/* Once the thread's events are in the trace. */
void fr_append_accesses(fr_trace *trace, const fr_timeline *line);
/* Those of the programs that the current process has started. */
void fr_load_helpers(fr_loader *loader);

#endif

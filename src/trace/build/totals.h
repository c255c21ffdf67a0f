/* Reads a process's totals, which stand for all that followed the head of a thinned run. Used by
 * events.c alone. */
#ifndef FR_TRACE_BUILD_TOTALS_H
#define FR_TRACE_BUILD_TOTALS_H

#include "trace/build/timeline.h"

/* Takes one of the FR_EVENT_TOTAL_ events of the thread that `line` is for. */
void fr_add_total(fr_loader *loader, fr_timeline *line, const fr_event *input);

#endif

/* Reads processes into a trace. */
#ifndef FR_TRACE_BUILD_EVENTS_H
#define FR_TRACE_BUILD_EVENTS_H

#include "trace/build/loader.h"

/* Appends their locations and events. Returns false past FR_MAX_EVENTS. */
bool fr_load_processes(fr_loader *loader, uint32_t first, uint32_t end);

#endif

/* Adds a piece to the trace. What is new gets the numbers that reading it here would have given. */
#ifndef FR_TRACE_BUILD_JOIN_H
#define FR_TRACE_BUILD_JOIN_H

#include "trace/build/loader.h"

/* Changes the piece's tables, so that it can only be freed afterwards. */
void fr_join(fr_loader *loader, fr_loader *piece);

#endif

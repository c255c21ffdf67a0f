/* Files each call's operations as ends of messages, parts of collectives, and lock epochs. */
#ifndef FR_TRACE_BUILD_OPERATIONS_H
#define FR_TRACE_BUILD_OPERATIONS_H

#include "trace/build/loader.h"

void fr_add_operations(fr_loader *loader, const fr_event *input, uint32_t location, uint32_t event);
/* Holds the collective + 1, or 0. */
uint32_t *fr_collective_slot(fr_loader *loader, uint64_t scope, uint64_t number);

static inline void fr_describe_collective(fr_collective *collective, int32_t root,
                                          fr_pattern pattern, uint64_t bytes)
{
    collective->root = root;
    collective->pattern = pattern;
    collective->bytes = bytes > collective->bytes ? bytes : collective->bytes;
}

#endif

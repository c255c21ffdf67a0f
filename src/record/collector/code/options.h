/* What a compiler's options, as the debug information lists them, say about the code. */
#ifndef FR_RECORD_COLLECTOR_CODE_OPTIONS_H
#define FR_RECORD_COLLECTOR_CODE_OPTIONS_H

#include "base/common.h"

/* Traits of format/code.h, for a text such as "GNU C17 12.2.0 -g -O2". 0 if it lists no options. */
uint32_t fr_traits_of_producer(const char *producer);

#endif

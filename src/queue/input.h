/* The text of a file that may be gzipped, large, or a pipe. */
#ifndef FR_QUEUE_INPUT_H
#define FR_QUEUE_INPUT_H

#include "base/error.h"

enum { FR_MAX_LOG_BYTES = 2000000000, FR_MAX_DESCRIPTION_BYTES = 64000000 };

/* Its lines end in LF. "-" is standard input. Returns NULL and fills err; the caller frees it. */
char *fr_queue_load_text(const char *path, size_t most_bytes, fr_error *err);

#endif

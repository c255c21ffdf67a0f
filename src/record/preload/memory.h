/* The recorder's memory, which comes from the kernel and never from the program's allocator. Under
 * a limit on the address space or on data, it takes a hundredth of that limit. Thread-safe. */
#ifndef FR_RECORD_PRELOAD_MEMORY_H
#define FR_RECORD_PRELOAD_MEMORY_H

#include "base/common.h"

/* Zeroed pages, or NULL with errno set. */
void *fr_memory_new(size_t bytes);
/* The same for a part of a file, which is shared. */
void *fr_memory_share(int fd, size_t offset, size_t bytes);
/* Doubles a mapping, which may move: hold signals until the new address is stored, since a handler
 * may leave by longjmp. Growth is a comfort, and leaves room for new threads. */
void *fr_memory_double(void *memory, size_t bytes);
/* Accepts NULL. */
void fr_memory_free(void *memory, size_t bytes);
bool fr_memory_is_limited(void);

#endif

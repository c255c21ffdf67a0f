/* What a preloaded library may need before the C library has been initialised. It also gets a
 * getenv that works then. */
#ifndef FR_RECORD_PRELOAD_LOADER_START_H
#define FR_RECORD_PRELOAD_LOADER_START_H

#include "base/common.h"

/* Under another C library, such as musl, all wrappers step aside and nothing else may be called. */
bool fr_has_glibc(void);
char *const *fr_initial_arguments(void);
/* Just above the frames of the main thread. */
uintptr_t fr_initial_stack(void);
/* Has `child` called in each child of fork. */
bool fr_after_fork(void (*child)(void));

#endif

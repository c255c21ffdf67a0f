/* dlsym and dlclose, as the program sees them and as the recorder needs them. */
#ifndef FR_RECORD_PRELOAD_LOADER_DYNAMIC_H
#define FR_RECORD_PRELOAD_LOADER_DYNAMIC_H

#include "record/preload/modules.h"

/* The loader's dlsym, with the recorder as its caller. */
void *fr_dlsym(void *scope, const char *symbol);
/* What the loader would bind `symbol` to for the code at `address`, were it not for the recorder:
 * first what is global, then what the code's own library needs. Unlike fr_lookup, this may
 * allocate.
 */
void *fr_lookup_for(uintptr_t address, const char *symbol);

#endif

/* The references that the loader has bound in the program's libraries. */
#ifndef FR_RECORD_PRELOAD_LOADER_REFERENCES_H
#define FR_RECORD_PRELOAD_LOADER_REFERENCES_H

#include "record/preload/modules.h"

/* For a module that the loader has finished with, and that has had no chance to call anything yet.
 *
 * The recorder defines functions that no loaded library may have. This resets weak references to
 * those, so that a test such as `if (MPI_Send_c)` gives its usual answer. And it leads references
 * that go straight to MPI or the C library, as after RTLD_DEEPBIND, through the recorder. */
void fr_references_mend(fr_module *module);
/* Does that for all modules, when the process starts. */
void fr_references_mend_all(void);
/* Reports a gap for a library that has been bound straight to MPI since. */
void fr_references_check(void);

/* Whether the recorder exports the symbol for its own sake, and not as a wrapper. */
bool fr_is_own_symbol(const char *name);
/* The recorder's function in the place of `address`, if that is MPI's own `symbol`; or NULL. */
void *fr_wrapper_for(const char *symbol, const void *address);

#endif

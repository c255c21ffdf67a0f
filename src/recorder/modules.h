/* The libraries that the program has loaded. None of these changes errno. */
#ifndef FR_RECORDER_MODULES_H
#define FR_RECORDER_MODULES_H
#include "base/common.h"

/* The definition of `symbol` that the program would have got without the recorder, or NULL. Unless
 * `search` is set, it overlooks libraries that dlopen keeps private. */
void *fr_lookup(const char *symbol, bool search);
/* The file that holds `address`, or "". */
const char *fr_file_of(const void *address);
/* The same, without a lock or a search for symbols; "" also for the program itself. */
const char *fr_module_of(uintptr_t address);
/* Whether the code at that address belongs to MPI, OpenMP or a device's driver, whose files,
 * threads and locks are not the program's. Safe in a signal handler. */
bool fr_is_runtime_code(uintptr_t address);

/* weak.c: the recorder defines functions that no loaded library may have. Resets the program's weak
 * references to those, so that a test such as `if (MPI_Send_c)` gives its usual answer. */
void fr_restore_weak_references(bool search);

#endif

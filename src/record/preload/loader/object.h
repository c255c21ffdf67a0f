/* Reads the symbols of a loaded object. Unlike dlsym this takes no lock, allocates nothing and
 * calls no other function, so it works inside an allocator, in a signal handler, and before the C
 * library is ready. */
#ifndef FR_RECORD_PRELOAD_LOADER_OBJECT_H
#define FR_RECORD_PRELOAD_LOADER_OBJECT_H

#include <link.h>

#include "base/common.h"

typedef const struct link_map fr_object;

/* The program. The others follow through l_next, in the order in which they were loaded. */
fr_object *fr_first_object(void);
/* The library that this code is part of. */
fr_object *fr_own_object(void);

/* The number, or the address, that the object's dynamic section has under `tag`; 0 if none. */
uintptr_t fr_object_number(fr_object *object, Elf64_Sxword tag);
const void *fr_object_table(fr_object *object, Elf64_Sxword tag);

/* The object's own definition of a symbol, in its newest version; or NULL. */
void *fr_object_find(fr_object *object, const char *name);
/* Its entry in the table of symbols, or NULL. */
const Elf64_Sym *fr_object_symbol(fr_object *object, const char *name);
/* Whether the object refers to a symbol that it does not define. */
bool fr_object_imports(fr_object *object, const char *name);
/* Whether it is glibc, which older versions spread over four libraries. */
bool fr_object_is_libc(fr_object *object);

#endif

#include "recorder/modules.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <link.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#include "format/host.h"

enum { KNOWN_CALLERS = 256 };

static _Atomic uintptr_t
    known_callers[KNOWN_CALLERS]; /* twice an address, + 1 if it is a runtime's */
/* Where the last private definition was found: the next one is very likely there too. */
static void *_Atomic likely_scope;

typedef struct {
    size_t skip;
    char path[PATH_MAX];
} nth_object;

const char *fr_file_of(const void *address)
{
    Dl_info where;
    return address && dladdr(address, &where) ? where.dli_fname : "";
}

static int copy_nth_path(struct dl_phdr_info *object, size_t size, void *argument)
{
    (void)size;
    nth_object *wanted = argument;
    if (wanted->skip--)
        return 0;
    snprintf(wanted->path, sizeof wanted->path, "%s", object->dlpi_name);
    return 1;
}

/* Python and its like open MPI with RTLD_LOCAL, where RTLD_NEXT does not look. */
static void *search_objects(const char *symbol)
{
    void *scope = likely_scope, *found = scope ? dlsym(scope, symbol) : NULL;
    for (size_t position = 1; !found; position++) {
        /* One at a time, as dlopen must not be called from within dl_iterate_phdr. */
        nth_object object = {.skip = position};
        if (!dl_iterate_phdr(copy_nth_path, &object))
            break;
        if (strcmp(object.path, fr_file_of(known_callers)) == 0)
            continue;
        scope = *object.path ? dlopen(object.path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
        found = scope ? dlsym(scope, symbol) : NULL;
        if (found)
            likely_scope = scope; /* stays open, since we keep pointers into it */
        else if (scope)
            dlclose(scope);
    }
    return found;
}

void *fr_lookup(const char *symbol, bool search)
{
    int saved = errno;
    void *found = dlsym(RTLD_NEXT, symbol);
    if (found)
        return found;
    found = search ? search_objects(symbol) : NULL;
    dlerror(); /* the program must not find our failure there */
    errno = saved;
    return found;
}

typedef struct {
    uintptr_t address;
    const char *path;
} module_search;

static int find_module(struct dl_phdr_info *object, size_t size, void *argument)
{
    (void)size;
    module_search *search = argument;
    for (const ElfW(Phdr) *segment = object->dlpi_phdr;
         segment < object->dlpi_phdr + object->dlpi_phnum; segment++)
        if (segment->p_type == PT_LOAD &&
            search->address - object->dlpi_addr - segment->p_vaddr < segment->p_memsz)
            search->path = object->dlpi_name;
    return search->path != NULL;
}

const char *fr_module_of(uintptr_t address)
{
#ifdef DLFO_STRUCT_HAS_EH_DBASE
    /* This takes no lock, where the C library has it. */
#pragma weak _dl_find_object
    struct dl_find_object found;
    if (_dl_find_object)
        return _dl_find_object((void *)address, &found) == 0 ? found.dlfo_link_map->l_name : "";
#endif
    module_search search = {address, NULL};
    dl_iterate_phdr(find_module, &search);
    return search.path ? search.path : "";
}

bool fr_is_runtime_code(uintptr_t address)
{
    _Atomic uintptr_t *known = &known_callers[(address ^ address >> 8) % KNOWN_CALLERS];
    uintptr_t entry = atomic_load_explicit(known, memory_order_relaxed);
    if (entry >> 1 != address) {
        entry = address << 1 | fr_is_runtime_library(fr_module_of(address));
        atomic_store_explicit(known, entry, memory_order_relaxed);
    }
    return entry & 1;
}

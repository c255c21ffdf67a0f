#include "recorder/mpi/library.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

_Static_assert(sizeof(void *) == 8, "handles and large counts must fit in a word");

fr_mpi_library fr_mpi;

/* Where the last private definition was found: the next one is very likely there too. */
static void *_Atomic likely_scope;

typedef struct {
    size_t skip;
    char path[PATH_MAX];
} nth_object;

const char *fr_mpi_file_of(const void *address)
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
        if (strcmp(object.path, fr_mpi_file_of(&fr_mpi)) == 0)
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

void *fr_mpi_lookup(const char *symbol, bool search)
{
    void *found = dlsym(RTLD_NEXT, symbol);
    if (found)
        return found;
    found = search ? search_objects(symbol) : NULL;
    dlerror(); /* the program must not find our failure there */
    return found;
}

static bool load_family(const fr_mpi_abi *abi, void *library, const char *path)
{
    /* The marker must be the library's own, or this is a translation layer over another MPI. */
    if (strcmp(fr_mpi_file_of(dlsym(library, abi->marker)), path) != 0)
        return false;
    bool whole = true;
    for (size_t i = 0; i < FR_MPI_HANDLES; i++) {
        const char *symbol = abi->handle_symbols[i];
        /* The executable may hold the live copy of the library's variable. */
        void *address = symbol ? dlsym(RTLD_DEFAULT, symbol) : NULL;
        fr_mpi.handles[i] =
            !symbol ? abi->handles[i] : (fr_handle)(address ? address : dlsym(library, symbol));
        whole &= fr_mpi.handles[i] != 0;
    }
#define LOAD(name, parameters) \
    whole &= (*(void **)&fr_mpi.name = dlsym(library, "PMPI_" #name)) != NULL;
    FR_MPI_HELPERS(LOAD)
#undef LOAD
    fr_mpi.abi = *abi;
    return whole;
}

static void identify(void)
{
    const char *path = fr_mpi_file_of(fr_mpi_lookup("PMPI_Init", true));
    const char *name = strrchr(path, '/');
    /* libmpi_abi has the standard interface of MPI 5, whatever family it comes from. */
    void *library = name && !strstr(name, "_abi") ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    for (size_t i = 0; library && i < FR_COUNT(fr_mpi_abis) && !fr_mpi.known; i++)
        fr_mpi.known = load_family(&fr_mpi_abis[i], library, path);
    dlerror();
    fr_mpi_restore_weak_references(true);
}

void fr_mpi_identify(bool search)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (fr_mpi_lookup("PMPI_Init", search))
        pthread_once(&once, identify);
}

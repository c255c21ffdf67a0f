#include "recorder/mpi/library.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

_Static_assert(sizeof(void *) == 8, "handles and large counts must fit in a word");

fr_mpi_library fr_mpi;

static bool load_family(const fr_mpi_abi *abi, void *library, const char *path)
{
    /* The marker must be the library's own, or this is a translation layer over another MPI. */
    if (strcmp(fr_file_of(dlsym(library, abi->marker)), path) != 0)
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
    const char *path = fr_file_of(fr_lookup("PMPI_Init", true));
    const char *name = strrchr(path, '/');
    /* libmpi_abi has the standard interface of MPI 5, whatever family it comes from. */
    void *library = name && !strstr(name, "_abi") ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    for (size_t i = 0; library && i < FR_COUNT(fr_mpi_abis) && !fr_mpi.known; i++)
        fr_mpi.known = load_family(&fr_mpi_abis[i], library, path);
    dlerror();
    fr_restore_weak_references(true);
}

void fr_mpi_identify(bool search)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (fr_lookup("PMPI_Init", search))
        pthread_once(&once, identify);
}

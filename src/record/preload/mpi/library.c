#include "record/preload/mpi/library.h"

#include <string.h>

#include "record/preload/connection.h"
#include "record/preload/loader/references.h"

_Static_assert(sizeof(void *) == 8, "handles and large counts must fit in a word");

fr_mpi_library fr_mpi;

/* Tools export PMPI_Init too, as Darshan does. They have no use for this function. */
static fr_module *find_library(void)
{
    fr_definition found = fr_define_after(fr_own_object(), "PMPI_Initialized");
    while (found.module && fr_module_kind(found.module) != FR_LIBRARY_MPI)
        found = fr_define_after(found.module->object, "PMPI_Initialized");
    return found.module;
}

static bool is_of_family(const fr_mpi_abi *abi, fr_object *library)
{
    /* The standard gives its ABI a library of this name, whichever family that comes from. */
    const char *name =
        (const char *)fr_object_table(library, DT_STRTAB) + fr_object_number(library, DT_SONAME);
    if (fr_name_fits(name, "libmpi_abi{,-*}.so#"))
        return !abi->marker && fr_object_find(library, "PMPI_Abi_get_version");
    /* The marker must be the library's own, or this is a translation layer over another MPI. */
    return abi->marker && fr_object_find(library, abi->marker);
}

static bool load_family(const fr_mpi_abi *abi, fr_object *library)
{
    bool whole = true;
    for (size_t i = 0; i < FR_MPI_HANDLES; i++) {
        const char *symbol = abi->handle_symbols[i];
        /* The executable may hold the live copy of the library's variable. */
        void *address = symbol ? fr_object_find(fr_first_object(), symbol) : NULL;
        fr_mpi.handles[i] = !symbol
                                ? abi->handles[i]
                                : (fr_handle)(address ? address : fr_object_find(library, symbol));
        whole &= fr_mpi.handles[i] != 0;
    }
#define LOAD(name, parameters) \
    whole &= (*(void **)&fr_mpi.name = fr_object_find(library, "PMPI_" #name)) != NULL;
    FR_MPI_HELPERS(LOAD)
#undef LOAD
    fr_mpi.abi = *abi;
    return whole;
}

/* Two threads may do this at once; they then write the same values. */
void fr_mpi_identify(void)
{
    fr_module *module = fr_mpi.known ? NULL : find_library();
    for (size_t i = 0; module && i < FR_COUNT(fr_mpi_abis) && !fr_mpi.known; i++) {
        if (is_of_family(&fr_mpi_abis[i], module->object) &&
            load_family(&fr_mpi_abis[i], module->object)) {
            fr_module_pin(module);
            fr_mpi.module = module;
            fr_mpi.known = true;
        }
    }
}

bool fr_mpi_is_loaded(void)
{
    return find_library();
}

void fr_mpi_check_bypass(bool saw_init)
{
    int (*is_initialized)(int *), started = 0;
    fr_definition found = fr_define_after(NULL, "PMPI_Initialized");
    *(void **)&is_initialized = found.address;
    if (!saw_init && is_initialized && is_initialized(&started) == 0 && started)
        fr_report_gap(FR_GAP_MPI_BYPASSED, "");
    if (found.address)
        fr_references_check();
}

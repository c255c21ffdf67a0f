/* Programs that run on several MPI versions, such as mpi4py's wheels, refer to newer functions
 * weakly and test their addresses. The loader binds those references to our wrappers. */
#include "recorder/modules.h"

#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { BATCH = 64 };

typedef struct {
    const char *symbol;
    void **entry;
    bool read_only;
} reference;

typedef struct {
    size_t skip, count;
    reference found[BATCH];
} weak_search;

typedef struct {
    const Elf64_Rela *relocations;
    size_t first, count;
    const Elf64_Sym *symbols;
    const char *names;
    uintptr_t read_only_begin, read_only_end, writable_begin, writable_end;
} object_tables;

static void read_dynamic(const Elf64_Dyn *entry, object_tables *tables)
{
    for (; entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == DT_RELA)
            tables->relocations = (const Elf64_Rela *)entry->d_un.d_ptr;
        else if (entry->d_tag == DT_RELASZ)
            tables->count = entry->d_un.d_val / sizeof(Elf64_Rela);
        else if (entry->d_tag == DT_RELACOUNT)
            tables->first = entry->d_un.d_val;
        else if (entry->d_tag == DT_SYMTAB)
            tables->symbols = (const Elf64_Sym *)entry->d_un.d_ptr;
        else if (entry->d_tag == DT_STRTAB)
            tables->names = (const char *)entry->d_un.d_ptr;
    }
}

static object_tables read_tables(const struct dl_phdr_info *object)
{
    object_tables tables = {.writable_begin = UINTPTR_MAX};
    uintptr_t page_mask = ~((uintptr_t)getpagesize() - 1);
    for (const Elf64_Phdr *segment = object->dlpi_phdr;
         segment < object->dlpi_phdr + object->dlpi_phnum; segment++) {
        uintptr_t begin = object->dlpi_addr + segment->p_vaddr, end = begin + segment->p_memsz;
        if (segment->p_type == PT_DYNAMIC) {
            read_dynamic((const Elf64_Dyn *)begin, &tables);
        } else if (segment->p_type == PT_GNU_RELRO) {
            tables.read_only_begin = begin & page_mask;
            tables.read_only_end = end & page_mask;
        } else if (segment->p_type == PT_LOAD && segment->p_flags & PF_W) {
            tables.writable_begin = begin < tables.writable_begin ? begin : tables.writable_begin;
            tables.writable_end = end;
        }
    }
    /* Where the loader has left these addresses relative, the object is left alone. */
    if ((uintptr_t)tables.relocations <= object->dlpi_addr || !tables.symbols || !tables.names)
        tables.count = 0;
    return tables;
}

static bool may_be_absent(const char *name)
{
    static const char *const prefixes[] = {"MPI_", "PMPI_", "GOMP_", "omp_", "cl"};
    for (size_t i = 0; i < FR_COUNT(prefixes); i++)
        if (strncmp(name, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return false;
}

static int collect_references(struct dl_phdr_info *object, size_t size, void *argument)
{
    (void)size;
    weak_search *search = argument;
    object_tables tables = read_tables(object);
    for (size_t i = tables.first; i < tables.count && search->count < BATCH; i++) {
        const Elf64_Sym *symbol = &tables.symbols[ELF64_R_SYM(tables.relocations[i].r_info)];
        if (ELF64_ST_BIND(symbol->st_info) != STB_WEAK || symbol->st_shndx != SHN_UNDEF)
            continue;
        const char *name = tables.names + symbol->st_name;
        uintptr_t entry = object->dlpi_addr + tables.relocations[i].r_offset;
        if (!may_be_absent(name) || entry < tables.writable_begin || entry >= tables.writable_end)
            continue;
        if (search->skip)
            search->skip--;
        else
            search->found[search->count++] =
                (reference){name, (void **)entry,
                            entry >= tables.read_only_begin && entry < tables.read_only_end};
    }
    return search->count == BATCH;
}

static void reset(const reference *weak)
{
    size_t page_bytes = (size_t)getpagesize();
    void *page = (void *)((uintptr_t)weak->entry & ~(page_bytes - 1));
    if (weak->read_only && mprotect(page, page_bytes, PROT_READ | PROT_WRITE) != 0)
        return;
    *weak->entry = NULL;
    if (weak->read_only)
        mprotect(page, page_bytes, PROT_READ);
}

void fr_restore_weak_references(bool search)
{
    static const char here = 0;
    /* In batches, as dlsym must not be called from within dl_iterate_phdr. */
    for (size_t done = 0;; done += BATCH) {
        weak_search batch = {.skip = done};
        dl_iterate_phdr(collect_references, &batch);
        for (const reference *weak = batch.found; weak < batch.found + batch.count; weak++)
            if (strcmp(fr_file_of(*weak->entry), fr_file_of(&here)) == 0 &&
                !fr_lookup(weak->symbol, search))
                reset(weak);
        if (batch.count < BATCH)
            return;
    }
}

#include "record/preload/loader/references.h"

#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "record/preload/connection.h"

enum { LONGEST_NAME = 64 };

typedef struct {
    const fr_module *own, *mpi;
    fr_module *only; /* or NULL for all */
    bool mends, may_be_deep;
} review;

static bool holds(const fr_module *module, const void *address)
{
    return module && (uintptr_t)address - module->begin < module->end - module->begin;
}

bool fr_is_own_symbol(const char *name)
{
    return fr_name_fits(name, "forerun_hook forerun_device_hooks ompt_start_tool");
}

void *fr_wrapper_for(const char *symbol, const void *address)
{
    /* The PMPI_ wrapper passes by other tools, as the caller meant to. */
    char name[LONGEST_NAME] = "P";
    symbol += *symbol == 'P';
    if (strncmp(symbol, "MPI_", 4) != 0 || strlen(symbol) > sizeof name - 2)
        return NULL;
    stpcpy(name + 1, symbol);
    fr_module *next = fr_define_after(fr_own_object(), name).module;
    return holds(next, address) && fr_module_kind(next) == FR_LIBRARY_MPI
               ? fr_object_find(fr_own_object(), name)
               : NULL;
}

static void rebind(const struct dl_phdr_info *info, void **entry, void *address)
{
    uintptr_t page_bytes = getauxval(AT_PAGESZ), page = (uintptr_t)entry & -page_bytes;
    bool is_writable = false, is_protected = false;
    for (const Elf64_Phdr *segment = info->dlpi_phdr; segment < info->dlpi_phdr + info->dlpi_phnum;
         segment++) {
        uintptr_t begin = info->dlpi_addr + segment->p_vaddr, end = begin + segment->p_memsz;
        if (segment->p_type == PT_LOAD && (uintptr_t)entry >= begin && (uintptr_t)entry < end)
            is_writable = segment->p_flags & PF_W;
        else if (segment->p_type == PT_GNU_RELRO)
            is_protected = page >= (begin & -page_bytes) && page < (end & -page_bytes);
    }
    if (!is_writable ||
        (is_protected && syscall(SYS_mprotect, page, page_bytes, PROT_READ | PROT_WRITE) != 0))
        return;
    *entry = address;
    if (is_protected)
        syscall(SYS_mprotect, page, page_bytes, PROT_READ);
}

/* The recorder's function, if going through that leads where the reference does, or will once the
 * loader has bound it. Otherwise NULL. */
static void *equal_wrapper(const char *name, const void *bound)
{
    bool is_cxx = name[0] == '_' && name[1] == 'Z';
    void *wrapper = is_cxx ? NULL : fr_object_find(fr_own_object(), name);
    if (!wrapper || fr_is_own_symbol(name))
        return NULL;
    fr_definition next = fr_define_after(fr_own_object(), name);
    bool is_equal = bound ? bound == next.address
                          : next.module && fr_define_after(NULL, name).module == next.module &&
                                !fr_define_after(next.module->object, name).module;
    return is_equal ? wrapper : NULL;
}

static void review_table(const review *how, const struct dl_phdr_info *info, fr_module *module,
                         const Elf64_Rela *relocations, size_t first, size_t bytes)
{
    const Elf64_Sym *symbols = fr_object_table(module->object, DT_SYMTAB);
    const char *names = fr_object_table(module->object, DT_STRTAB);
    bool may_be_lazy = relocations == fr_object_table(module->object, DT_JMPREL);
    for (size_t i = first; relocations && i < bytes / sizeof *relocations; i++) {
        const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(relocations[i].r_info)];
        void **entry = (void **)(info->dlpi_addr + relocations[i].r_offset), *wrapper = NULL;
        if (symbol == symbols || (uintptr_t)entry % sizeof *entry)
            continue;
        void *bound = *entry;
        bool is_ours = holds(how->own, bound), is_mpi = holds(how->mpi, bound);
        if (!(is_ours ? how->mends : how->may_be_deep && (how->mends || is_mpi)) ||
            symbol->st_shndx != SHN_UNDEF)
            continue;
        const char *name = names + symbol->st_name;
        if (is_mpi)
            wrapper = fr_wrapper_for(name, bound);
        else if (!is_ours && bound)
            wrapper = equal_wrapper(name, may_be_lazy && holds(module, bound) ? NULL : bound);
        if (wrapper && !how->mends)
            fr_report_gap(FR_GAP_MPI_BYPASSED, fr_module_path(module));
        else if (wrapper || (is_ours && ELF64_ST_BIND(symbol->st_info) == STB_WEAK &&
                             !fr_is_own_symbol(name) && !fr_lookup(name)))
            rebind(info, entry, wrapper);
    }
}

static int review_object(struct dl_phdr_info *info, size_t size, void *argument)
{
    (void)size;
    review how = *(const review *)argument;
    fr_module *module = how.only ? how.only : fr_module_at((uintptr_t)info->dlpi_phdr);
    if (!module || module->object->l_addr != info->dlpi_addr || module == how.own ||
        (how.mends && module->is_reviewed))
        return 0;
    /* What came with the program sees the recorder first, and MPI's parts may call each other. */
    how.may_be_deep = !module->is_permanent && fr_module_kind(module) != FR_LIBRARY_MPI_PART;
    module->is_reviewed |= how.mends;
    fr_object *object = module->object;
    if (how.mends || how.may_be_deep)
        review_table(&how, info, module, fr_object_table(object, DT_RELA),
                     fr_object_number(object, DT_RELACOUNT), fr_object_number(object, DT_RELASZ));
    if (how.may_be_deep)
        review_table(&how, info, module, fr_object_table(object, DT_JMPREL), 0,
                     fr_object_number(object, DT_PLTRELSZ));
    return 0;
}

static void review_modules(fr_module *only, bool mends)
{
    review how = {fr_module_of(fr_own_object()),
                  fr_define_after(fr_own_object(), "PMPI_Initialized").module, only, mends, false};
    if (mends || how.mpi)
        dl_iterate_phdr(review_object, &how);
}

static fr_module *module_named(const char *name)
{
    fr_module *module;
    for (size_t i = 0; (module = fr_module_number(i)); i++) {
        const char *slash = module->end ? strrchr(fr_module_path(module), '/') : NULL;
        if (slash && strcmp(*name == '/' ? fr_module_path(module) : slash + 1, name) == 0)
            break;
    }
    return module;
}

/* What a library needs was loaded with it, and in the same way. */
void fr_references_mend(fr_module *module)
{
    if (!module || module->is_reviewed)
        return;
    review_modules(module, true);
    module->is_reviewed = true;
    const char *names = fr_object_table(module->object, DT_STRTAB);
    for (const Elf64_Dyn *item = module->object->l_ld; item->d_tag != DT_NULL; item++)
        if (item->d_tag == DT_NEEDED)
            fr_references_mend(module_named(names + item->d_un.d_val));
}

void fr_references_mend_all(void)
{
    review_modules(NULL, true);
}

void fr_references_check(void)
{
    review_modules(NULL, false);
}

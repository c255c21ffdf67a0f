#include "record/preload/modules.h"

#include <dlfcn.h>
#include <errno.h>

enum { MOST_MODULES = 1 << 12, KNOWN_ADDRESSES = 1 << 8, KIND_BITS = 4 };

_Atomic uint32_t fr_modules_gone;

/* Any thread reads these. Only the holder of the loader's lock writes them. */
static fr_module modules[MOST_MODULES];
static _Atomic size_t module_count;
static _Atomic uintptr_t known_kinds[KNOWN_ADDRESSES]; /* an address, and then its kind */
static unsigned long long known_changes;
static uint32_t pass;
static bool must_not_lock;

typedef struct {
    fr_object *object;
    size_t next; /* where the next object is likely to be found */
} module_walk;

static void describe(fr_module *module, const struct dl_phdr_info *info)
{
    const Elf64_Phdr *segments = info->dlpi_phdr, *last = segments + info->dlpi_phnum;
    uintptr_t begin = UINTPTR_MAX, end = 0, index = 0;
    for (const Elf64_Phdr *segment = segments; segment < last; segment++)
        if (segment->p_type == PT_GNU_EH_FRAME)
            index = info->dlpi_addr + segment->p_vaddr;
    module->frame_index = NULL;
    for (const Elf64_Phdr *segment = segments; segment < last; segment++) {
        uintptr_t from = info->dlpi_addr + segment->p_vaddr, to = from + segment->p_memsz;
        if (segment->p_type != PT_LOAD)
            continue;
        begin = from < begin ? from : begin;
        end = to > end ? to : end;
        if (index >= from && index < to && segment->p_flags & PF_R) {
            module->frames_begin = (const uint8_t *)from;
            module->frames_end = (const uint8_t *)to;
            module->frame_index = (const uint8_t *)index;
        }
    }
    module->begin = begin;
    module->end = end;
}

/* The loader reports its objects in the order of their list. */
static int note_object(struct dl_phdr_info *info, size_t size, void *argument)
{
    (void)size;
    module_walk *walk = argument;
    fr_object *object = walk->object;
    if (!object)
        return 1;
    walk->object = object->l_next;
    size_t count = module_count, free_place = count;
    for (size_t i = 0; i < count; i++, walk->next++) {
        fr_module *module = &modules[walk->next % count];
        if (module->end && module->object == object && module->begin >= object->l_addr &&
            (uintptr_t)object->l_ld - module->begin < module->end - module->begin) {
            module->last_pass = pass;
            return 0;
        }
        free_place = module->end ? free_place : walk->next % count;
    }
    if (free_place == MOST_MODULES)
        return 0;
    fr_module *module = &modules[free_place];
    module->object = object;
    module->kind = 0;
    module->is_permanent = pass == 1;
    module->calls_mpi = module->is_reviewed = false;
    module->wants_pin = false;
    module->last_pass = pass;
    describe(module, info);
    module_count += free_place == count;
    return 0;
}

/* Runs as a callback, and so with the loader's lock, which may be taken again. */
static int refresh(struct dl_phdr_info *first, size_t size, void *unused)
{
    (void)size, (void)unused;
    if (known_changes == first->dlpi_adds + first->dlpi_subs)
        return 1;
    known_changes = first->dlpi_adds + first->dlpi_subs;
    pass++;
    dl_iterate_phdr(note_object, &(module_walk){.object = fr_first_object()});
    bool any_gone = false;
    for (fr_module *module = modules; module < modules + module_count; module++) {
        if (module->end && module->last_pass != pass) {
            module->end = 0;
            any_gone = true;
        }
    }
    for (size_t i = 0; any_gone && i < KNOWN_ADDRESSES; i++)
        known_kinds[i] = 0;
    fr_modules_gone += any_gone;
    return 1;
}

void fr_modules_refresh(void)
{
    must_not_lock = false;
    dl_iterate_phdr(refresh, NULL);
}

void fr_modules_note_fork(bool had_threads)
{
    must_not_lock |= had_threads;
}

fr_module *fr_module_number(size_t number)
{
    return number < module_count ? &modules[number] : NULL;
}

static fr_module *find_module(uintptr_t address)
{
    for (fr_module *module = modules, *end = modules + module_count; module < end; module++)
        if (address < module->end && address >= module->begin)
            return module;
    return NULL;
}

fr_module *fr_module_at(uintptr_t address)
{
    fr_module *module = find_module(address);
    if (module || must_not_lock)
        return module;
    fr_modules_refresh();
    return find_module(address);
}

fr_module *fr_module_of(fr_object *object)
{
    return fr_module_at((uintptr_t)object->l_ld);
}

const char *fr_module_path(const fr_module *module)
{
    return module ? module->object->l_name : "";
}

fr_library_kind fr_module_kind(fr_module *module)
{
    if (module && !module->kind) {
        fr_library_kind kind = fr_library_kind_of(fr_module_path(module));
        /* An MPI is one under any name. A tool has no use for this function. */
        if (*fr_module_path(module) && kind == FR_LIBRARY_OTHER &&
            fr_object_find(module->object, "PMPI_Initialized") &&
            !fr_object_imports(module->object, "PMPI_Comm_rank"))
            kind = FR_LIBRARY_MPI;
        module->kind = (int)kind + 1;
    }
    return module ? (fr_library_kind)(module->kind - 1) : FR_LIBRARY_OTHER;
}

fr_library_kind fr_code_kind(uintptr_t address)
{
    _Atomic uintptr_t *known = &known_kinds[(address ^ address >> 8) % KNOWN_ADDRESSES];
    uintptr_t entry = atomic_load_explicit(known, memory_order_relaxed);
    if (entry >> KIND_BITS != address) {
        entry = address << KIND_BITS | fr_module_kind(fr_module_at(address));
        atomic_store_explicit(known, entry, memory_order_relaxed);
    }
    return (fr_library_kind)(entry % (1 << KIND_BITS));
}

typedef struct {
    fr_object *after;
    const char *symbol;
    fr_definition found;
} definition_search;

static int define(struct dl_phdr_info *first, size_t size, void *argument)
{
    definition_search *search = argument;
    fr_definition *found = &search->found;
    refresh(first, size, NULL);
    for (fr_object *object = search->after ? search->after->l_next : fr_first_object();
         object && !(found->module && found->module->is_permanent); object = object->l_next) {
        void *address = object->l_ld == _DYNAMIC ? NULL : fr_object_find(object, search->symbol);
        if (address && found->address)
            found->is_contested = true;
        else if (address)
            *found = (fr_definition){address, fr_module_of(object), false};
    }
    return 1;
}

fr_definition fr_define_after(fr_object *object, const char *symbol)
{
    definition_search search = {object, symbol, {0}};
    dl_iterate_phdr(define, &search);
    return search.found;
}

void fr_module_pin(fr_module *module)
{
    if (module && !module->is_permanent)
        module->wants_pin = true;
}

void fr_modules_apply_pins(void)
{
    for (fr_module *module = modules; module < modules + module_count; module++)
        if (module->end && atomic_exchange(&module->wants_pin, false))
            dlopen(fr_module_path(module), RTLD_LAZY | RTLD_NOLOAD);
}

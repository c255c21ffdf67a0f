#include "record/preload/loader/object.h"

enum { VERSION_IS_OLD = 0x8000 };

/* glibc has the first, and musl the second. */
#pragma weak _r_debug
extern struct r_debug *_dl_debug_addr __attribute__((weak));

fr_object *fr_first_object(void)
{
    return &_r_debug ? _r_debug.r_map : _dl_debug_addr->r_map;
}

fr_object *fr_own_object(void)
{
    fr_object *object = fr_first_object();
    while (object && object->l_ld != _DYNAMIC)
        object = object->l_next;
    return object;
}

static bool is_same(const char *a, const char *b)
{
    while (*a && *a == *b)
        a++, b++;
    return *a == *b;
}

uintptr_t fr_object_number(fr_object *object, Elf64_Sxword tag)
{
    for (const Elf64_Dyn *entry = object->l_ld; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

/* The loader makes these addresses absolute, except where the section is read-only. */
const void *fr_object_table(fr_object *object, Elf64_Sxword tag)
{
    uintptr_t address = fr_object_number(object, tag);
    return (const void *)(address && address < object->l_addr ? address + object->l_addr : address);
}

typedef struct {
    const Elf64_Sym *symbols, *best;
    const Elf64_Half *versions;
    const char *names, *wanted;
} symbol_search;

static void consider(symbol_search *search, uint32_t index)
{
    const Elf64_Sym *symbol = &search->symbols[index];
    bool is_old = search->versions && search->versions[index] & VERSION_IS_OLD;
    if (symbol->st_shndx != SHN_UNDEF && !(is_old && search->best) &&
        is_same(search->names + symbol->st_name, search->wanted))
        search->best = symbol;
}

/* The table is four counts, a filter that we pass over, the buckets, and each symbol's hash. The
 * low bit of a hash ends its bucket. */
static void search_gnu_table(symbol_search *search, const uint32_t *table)
{
    uint32_t hash = 5381;
    for (const char *letter = search->wanted; *letter; letter++)
        hash = hash * 33 + (unsigned char)*letter;
    const uint32_t *buckets = table + 4 + (size_t)table[2] * 2, *hashes = buckets + table[0];
    for (uint32_t index = table[0] ? buckets[hash % table[0]] : 0; index; index++) {
        uint32_t stored = hashes[index - table[1]];
        if ((stored ^ hash) >> 1 == 0)
            consider(search, index);
        if (stored & 1)
            return;
    }
}

/* The older table is two counts, the buckets, and for each symbol the next one of its bucket. */
static void search_plain_table(symbol_search *search, const uint32_t *table)
{
    uint32_t hash = 0;
    for (const char *letter = search->wanted; *letter; letter++) {
        hash = (hash << 4) + (unsigned char)*letter;
        hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
    }
    for (uint32_t index = table[0] ? table[2 + hash % table[0]] : 0; index;
         index = table[2 + table[0] + index])
        consider(search, index);
}

const Elf64_Sym *fr_object_symbol(fr_object *object, const char *name)
{
    symbol_search search = {fr_object_table(object, DT_SYMTAB), NULL,
                            fr_object_table(object, DT_VERSYM), fr_object_table(object, DT_STRTAB),
                            name};
    const uint32_t *table = fr_object_table(object, DT_GNU_HASH);
    if (!search.symbols)
        return NULL;
    if (table)
        search_gnu_table(&search, table);
    else if ((table = fr_object_table(object, DT_HASH)))
        search_plain_table(&search, table);
    return search.best;
}

void *fr_object_find(fr_object *object, const char *name)
{
    const Elf64_Sym *symbol = fr_object_symbol(object, name);
    if (!symbol)
        return NULL;
    uintptr_t address = object->l_addr + symbol->st_value;
    return ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC
               ? ((void *(*)(uint64_t, void *))address)(0, NULL)
               : (void *)address;
}

bool fr_object_imports(fr_object *object, const char *name)
{
    /* In either table, the second number is a count of symbols that includes the undefined ones. */
    const uint32_t *table = fr_object_table(object, DT_GNU_HASH);
    table = table ? table : fr_object_table(object, DT_HASH);
    const Elf64_Sym *symbols = fr_object_table(object, DT_SYMTAB);
    const char *names = fr_object_table(object, DT_STRTAB);
    for (uint32_t i = 1; table && i < table[1]; i++)
        if (symbols[i].st_shndx == SHN_UNDEF && is_same(names + symbols[i].st_name, name))
            return true;
    return false;
}

bool fr_object_is_libc(fr_object *object)
{
    static const char *const parts[] = {"libc.so.6", "libpthread.so.0", "libdl.so.2", "librt.so.1"};
    uintptr_t name = fr_object_number(object, DT_SONAME);
    for (size_t i = 0; name && i < FR_COUNT(parts); i++)
        if (is_same((const char *)fr_object_table(object, DT_STRTAB) + name, parts[i]))
            return true;
    return false;
}

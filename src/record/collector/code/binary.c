/* libdw finds the debug information. The tables are our own: libdw searches symbols linearly, and
 * overlooks the units of compilers that write no .debug_aranges. */
#include "record/collector/code/binary.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/text/text.h"
#include "format/link.h"
#include "format/names.h"
#include "record/collector/code/options.h"

typedef struct {
    uint64_t begin, end;
    union {
        const char *name;
        Dwarf_Off unit;
    };
} range;
typedef FR_VEC(range) ranges;

struct fr_binary {
    Dwfl *session;
    Elf *elf;
    Dwarf *dwarf;
    ranges functions, frames, units, choosers;
    ranges imports; /* of slots; read when one is first asked for */
    bool has_imports;
    const char *producer; /* the latest that was met, and its traits */
    uint32_t traits;
    char build_id[2 * 64 + 1];
};

static size_t underscores(const char *name)
{
    return strspn(name, "_");
}

FR_ORDERING(by_begin, range, FR_UP(begin))

/* Of several names for one function, the plainest comes last, where the search finds it. */
static int by_begin_and_name(const void *a, const void *b)
{
    const range *x = a, *y = b;
    if (x->begin != y->begin)
        return by_begin(a, b);
    int order = FR_ORDER(underscores(y->name), underscores(x->name));
    return order ? order : strcmp(y->name, x->name);
}

static const range *find_range(const ranges *table, uint64_t address)
{
    size_t low = FR_FIRST_WHERE(i, 0, table->count, table->at[i].begin > address);
    return low && address < table->at[low - 1].end ? &table->at[low - 1] : NULL;
}

static void list_functions(fr_binary *binary, Dwfl_Module *module, GElf_Addr bias)
{
    for (int i = 0, count = dwfl_module_getsymtab(module); i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr address;
        const char *name = dwfl_module_getsym_info(module, i, &symbol, &address, NULL, NULL, NULL);
        if (!name || !*name || !symbol.st_size || symbol.st_shndx == SHN_UNDEF)
            continue;
        int type = GELF_ST_TYPE(symbol.st_info);
        if (type == STT_FUNC || type == STT_GNU_IFUNC)
            FR_PUSH(*(type == STT_FUNC ? &binary->functions : &binary->choosers),
                    (range){address - bias, address - bias + symbol.st_size, {.name = name}});
    }
    FR_SORT(binary->functions, by_begin_and_name);
}

/* A stripped file still lists where its functions begin, in the unwinder's search table. */
static void list_frames(fr_binary *binary, const GElf_Phdr *segment)
{
    static const uint8_t usual[] = {1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
                                    DW_EH_PE_datarel | DW_EH_PE_sdata4};
    Elf_Data *data = elf_getdata_rawchunk(binary->elf, (int64_t)segment->p_offset,
                                          segment->p_filesz, ELF_T_BYTE);
    if (!data || data->d_size < 12 || memcmp(data->d_buf, usual, sizeof usual) != 0)
        return;
    for (size_t at = 12; at + 8 <= data->d_size; at += 8) {
        int32_t relative;
        memcpy(&relative, (const char *)data->d_buf + at, sizeof relative);
        FR_PUSH(binary->frames,
                (range){segment->p_vaddr + (uint64_t)(int64_t)relative, UINT64_MAX, {NULL}});
    }
}

static void list_units(fr_binary *binary)
{
    Dwarf_Die unit;
    for (Dwarf_CU *at = NULL;
         dwarf_get_units(binary->dwarf, at, &at, NULL, NULL, &unit, NULL) == 0;) {
        Dwarf_Addr base, begin, end;
        for (ptrdiff_t next = 0;
             unit.addr && (next = dwarf_ranges(&unit, next, &base, &begin, &end)) > 0;)
            if (begin)
                FR_PUSH(binary->units, (range){begin, end, {.unit = dwarf_dieoffset(&unit)}});
    }
    FR_SORT(binary->units, by_begin);
}

static bool find_segment(const fr_binary *binary, GElf_Word type, uint64_t offset,
                         GElf_Phdr *segment)
{
    for (int i = 0; gelf_getphdr(binary->elf, i, segment); i++)
        if (segment->p_type == type &&
            (type != PT_LOAD || offset - segment->p_offset < segment->p_filesz))
            return true;
    return false;
}

/* These libraries' source lines help nobody, and unpacking them would take a tenth of a second from
 * the job. */
static bool is_runtime(const char *path)
{
    fr_library_kind kind = fr_library_kind_of(path);
    return kind == FR_LIBRARY_C || kind == FR_LIBRARY_LANGUAGE ||
           strcmp(fr_text_basename(path), FR_RECORDER_FILE) == 0;
}

fr_binary *fr_binary_open(int fd, const char *path)
{
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = dwfl_standard_find_debuginfo,
                                             .section_address = dwfl_offline_section_address};
    fr_binary *binary = FR_NEW(fr_binary, 1);
    binary->session = dwfl_begin(&callbacks);
    Dwfl_Module *module =
        binary->session ? dwfl_report_elf(binary->session, path, path, fd, 0, true) : NULL;
    GElf_Addr bias = 0, unused;
    if (module && dwfl_report_end(binary->session, NULL, NULL) == 0)
        binary->elf = dwfl_module_getelf(module, &bias);
    if (!module)
        close(fd);
    if (!binary->elf) {
        fr_binary_free(binary);
        return NULL;
    }
    const unsigned char *bits;
    for (int i = 0, count = dwfl_module_build_id(module, &bits, &unused); i < count && i < 64; i++)
        snprintf(binary->build_id + 2 * (size_t)i, 3, "%02x", bits[i]);
    list_functions(binary, module, bias);
    GElf_Phdr segment;
    if (find_segment(binary, PT_GNU_EH_FRAME, 0, &segment))
        list_frames(binary, &segment);
    binary->dwarf = is_runtime(path) ? NULL : dwfl_module_getdwarf(module, &unused);
    if (binary->dwarf)
        list_units(binary);
    return binary;
}

const char *fr_binary_build_id(const fr_binary *binary)
{
    return binary->build_id;
}

/* Fills `chain` with the function at `address` and those inlined there, from the outside in. */
static size_t find_scopes(Dwarf_Die *parent, uint64_t address, Dwarf_Die *chain, size_t capacity,
                          int depth_left)
{
    Dwarf_Die child;
    if (!capacity || !depth_left || dwarf_child(parent, &child) != 0)
        return 0;
    do {
        int tag = dwarf_tag(&child);
        bool function = tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine;
        if (function && dwarf_haspc(&child, address) > 0) {
            chain[0] = child;
            return 1 + find_scopes(&child, address, chain + 1, capacity - 1, depth_left - 1);
        }
        /* Fortran's internal procedures and OpenMP's outlined ones lie inside other functions. */
        if (tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block || tag == DW_TAG_namespace ||
            tag == DW_TAG_module) {
            size_t found = find_scopes(&child, address, chain, capacity, depth_left - 1);
            if (found)
                return found;
        }
    } while (dwarf_siblingof(&child, &child) == 0);
    return 0;
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word value = 0;
    dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &value);
    return value;
}

static bool is_outlined(const char *name)
{
    return strncmp(name, ".omp", 4) == 0;
}

typedef struct {
    Dwarf_Word file, line, best_line;
    const char *name;
} parent_search;

static int weigh_parent(Dwarf_Die *function, void *context)
{
    parent_search *search = context;
    Dwarf_Attribute attribute;
    const char *name = dwarf_diename(function),
               *linked =
                   dwarf_formstring(dwarf_attr_integrate(function, DW_AT_linkage_name, &attribute));
    Dwarf_Word line = number_of(function, DW_AT_decl_line);
    if (name && !is_outlined(name) && strcmp(name, "operator()") != 0 && line > search->best_line &&
        line <= search->line && number_of(function, DW_AT_decl_file) == search->file)
        *search = (parent_search){search->file, search->line, line, linked ? linked : name};
    return DWARF_CB_OK;
}

/* Clang before version 17 only numbers OpenMP's regions. Each belongs to the function that begins
 * last before it. */
static void name_after_parent(Dwarf_Die *unit, Dwarf_Die *region, fr_symbol *symbol)
{
    parent_search search = {number_of(region, DW_AT_decl_file), number_of(region, DW_AT_decl_line),
                            0, symbol->function};
    dwarf_getfuncs(unit, weigh_parent, &search, 0);
    symbol->function = search.name;
}

static const char *calling_file(Dwarf_Die *unit, Dwarf_Die *inlined)
{
    Dwarf_Files *files;
    const char *file = dwarf_getsrcfiles(unit, &files, NULL) == 0
                           ? dwarf_filesrc(files, number_of(inlined, DW_AT_call_file), NULL, NULL)
                           : NULL;
    return file ? file : "";
}

static uint32_t traits_of(fr_binary *binary, Dwarf_Die *unit)
{
    Dwarf_Attribute attribute;
    const char *producer = dwarf_formstring(dwarf_attr(unit, DW_AT_producer, &attribute));
    if (producer != binary->producer)
        binary->traits = producer ? fr_traits_of_producer(producer) : 0;
    binary->producer = producer;
    return binary->traits;
}

/* The innermost line that lies in the function's own source file, and not in a header's helper. */
static void find_line(fr_binary *binary, fr_symbol *symbol)
{
    const range *found = find_range(&binary->units, symbol->address);
    Dwarf_Die unit, chain[16];
    Dwarf_Line *row = found && dwarf_offdie(binary->dwarf, found->unit, &unit)
                          ? dwarf_getsrc_die(&unit, symbol->address)
                          : NULL;
    const char *file = row ? dwarf_linesrc(row, NULL, NULL) : NULL;
    int line = 0;
    if (!file || dwarf_lineno(row, &line) != 0)
        return;
    size_t depth = find_scopes(&unit, symbol->address, chain, FR_COUNT(chain), 64);
    for (const char *own = depth > 1 ? calling_file(&unit, &chain[1]) : file;
         depth > 1 && strcmp(file, own) != 0; depth--) {
        file = calling_file(&unit, &chain[depth - 1]);
        line = (int)number_of(&chain[depth - 1], DW_AT_call_line);
    }
    const char *inlined = depth > 1 ? dwarf_diename(&chain[depth - 1]) : NULL;
    symbol->inlined = inlined && !is_outlined(inlined) ? inlined : "";
    if (depth && is_outlined(symbol->function))
        name_after_parent(&unit, &chain[0], symbol);
    symbol->traits = traits_of(binary, &unit);
    symbol->file = file;
    symbol->line = (uint32_t)line;
}

/* The stubs through which libraries are called have no symbols, even in an unstripped file. */
static bool is_linkage_stub(fr_binary *binary, uint64_t address)
{
    size_t names;
    GElf_Shdr header;
    if (elf_getshdrstrndx(binary->elf, &names) != 0)
        return false;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(binary->elf, section));) {
        if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_EXECINSTR) ||
            address - header.sh_addr >= header.sh_size)
            continue;
        const char *name = elf_strptr(binary->elf, names, header.sh_name);
        return name && strncmp(name, ".plt", 4) == 0;
    }
    return false;
}

fr_symbol fr_binary_find(fr_binary *binary, uint64_t file_offset)
{
    fr_symbol symbol = {.address = file_offset, .function = "", .inlined = "", .file = ""};
    uint64_t address = fr_binary_address(binary, file_offset);
    if (!address)
        return symbol;
    symbol.address = address;
    const range *function = find_range(&binary->functions, symbol.address);
    if (function)
        symbol.function = function->name;
    else if (is_linkage_stub(binary, symbol.address))
        symbol.function = "(call stub)";
    else
        function = find_range(&binary->frames, symbol.address);
    symbol.function_address = function ? function->begin : 0;
    find_line(binary, &symbol);
    return symbol;
}

uint64_t fr_binary_address(const fr_binary *binary, uint64_t file_offset)
{
    GElf_Phdr segment;
    return find_segment(binary, PT_LOAD, file_offset, &segment)
               ? file_offset - segment.p_offset + segment.p_vaddr
               : 0;
}

bool fr_binary_is_x86(const fr_binary *binary)
{
    GElf_Ehdr header;
    return gelf_getehdr(binary->elf, &header) && header.e_machine == EM_X86_64;
}

fr_code_bytes fr_binary_bytes(const fr_binary *binary, uint64_t begin, uint64_t end)
{
    size_t file_size = 0;
    const char *file = elf_rawfile(binary->elf, &file_size);
    GElf_Phdr segment;
    for (int i = 0; file && gelf_getphdr(binary->elf, i, &segment); i++) {
        uint64_t inside = begin - segment.p_vaddr;
        if (segment.p_type != PT_LOAD || inside >= segment.p_filesz ||
            segment.p_offset > file_size || segment.p_filesz > file_size - segment.p_offset)
            continue;
        uint64_t left = segment.p_filesz - inside;
        return (fr_code_bytes){(const uint8_t *)file + segment.p_offset + inside, begin,
                               end - begin < left ? end - begin : left};
    }
    return (fr_code_bytes){.address = begin};
}

fr_function_bounds fr_binary_function(const fr_binary *binary, uint64_t address)
{
    const range *found = find_range(&binary->functions, address);
    if (found)
        return (fr_function_bounds){found->begin, found->end, found->name};
    found = find_range(&binary->frames, address);
    return (fr_function_bounds){found ? found->begin : 0,
                                !found                               ? 0
                                : found + 1 < FR_END(binary->frames) ? found[1].begin
                                                                     : found->end,
                                ""};
}

static void list_imports(fr_binary *binary, Elf_Scn *section, const GElf_Shdr *header)
{
    Elf_Scn *table = elf_getscn(binary->elf, header->sh_link);
    Elf_Data *relocations = elf_getdata(section, NULL), *symbols = elf_getdata(table, NULL);
    GElf_Shdr of_table;
    GElf_Rela each;
    GElf_Sym symbol;
    for (int i = 0; gelf_getshdr(table, &of_table) && gelf_getrela(relocations, i, &each); i++) {
        const char *name =
            GELF_R_SYM(each.r_info) && gelf_getsym(symbols, (int)GELF_R_SYM(each.r_info), &symbol)
                ? elf_strptr(binary->elf, of_table.sh_link, symbol.st_name)
                : NULL;
        if (name)
            FR_PUSH(binary->imports, (range){each.r_offset, each.r_offset + 1, {.name = name}});
    }
}

const char *fr_binary_import(fr_binary *binary, uint64_t slot)
{
    if (!binary->has_imports) {
        GElf_Shdr header;
        for (Elf_Scn *section = NULL; (section = elf_nextscn(binary->elf, section));)
            if (gelf_getshdr(section, &header) && header.sh_type == SHT_RELA)
                list_imports(binary, section, &header);
        FR_SORT(binary->imports, by_begin);
        binary->has_imports = true;
    }
    const range *found = find_range(&binary->imports, slot);
    return found ? found->name : "";
}

size_t fr_binary_chooser_count(const fr_binary *binary)
{
    return binary->choosers.count;
}

fr_function_bounds fr_binary_chooser(const fr_binary *binary, size_t number)
{
    const range *found = &binary->choosers.at[number];
    return (fr_function_bounds){found->begin, found->end, found->name};
}

void fr_binary_free(fr_binary *binary)
{
    if (!binary)
        return;
    dwfl_end(binary->session);
    FR_FREE(binary->functions.at, binary->frames.at, binary->units.at, binary->choosers.at,
            binary->imports.at, binary);
}

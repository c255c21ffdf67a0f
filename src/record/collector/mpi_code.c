#include "record/collector/mpi_code.h"

#include <gelf.h>
#include <string.h>
#include <unistd.h>

static bool is_wrapped(const char *function)
{
    static const char *const names[] = {
#define FR_MPI(name, ...) #name,
#define FR_MPI_UNRECORDED(name)
#include "record/preload/mpi/functions.def"
    };
    for (size_t i = 0; i < FR_COUNT(names); i++)
        if (strcmp(names[i], function) == 0)
            return true;
    return false;
}

/* Returns whether the symbol table is that of an MPI library. A tool may define PMPI_Init too, so a
 * symbol that tools have no use for decides. */
static bool read_table(Elf *elf, Elf_Scn *section, const GElf_Shdr *header, fr_mpi_code *code)
{
    bool is_mpi = false;
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Sym symbol;
    for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
        const char *name = symbol.st_shndx != SHN_UNDEF && GELF_ST_TYPE(symbol.st_info) == STT_FUNC
                               ? elf_strptr(elf, header->sh_link, symbol.st_name)
                               : NULL;
        GElf_Shdr text;
        if (!name || strncmp(name, "PMPI_", 5) != 0 ||
            !gelf_getshdr(elf_getscn(elf, symbol.st_shndx), &text))
            continue;
        uint64_t begin = symbol.st_value - text.sh_addr + text.sh_offset;
        is_mpi |= strcmp(name, "PMPI_Initialized") == 0;
        if (is_wrapped(name + 5))
            FR_PUSH(*code, (fr_code_range){begin, begin + symbol.st_size});
    }
    return is_mpi;
}

fr_mpi_code fr_mpi_code_read(int fd)
{
    fr_mpi_code code = {0};
    elf_version(EV_CURRENT);
    Elf *elf = fd < 0 ? NULL : elf_begin(fd, ELF_C_READ_MMAP, NULL);
    bool is_mpi = false;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; elf && !is_mpi && (section = elf_nextscn(elf, section));) {
        if (gelf_getshdr(section, &header) &&
            (header.sh_type == SHT_DYNSYM || header.sh_type == SHT_SYMTAB))
            is_mpi = read_table(elf, section, &header, &code);
        code.count = is_mpi ? code.count : 0;
    }
    elf_end(elf);
    if (fd >= 0)
        close(fd);
    return code;
}

bool fr_mpi_code_has(const fr_mpi_code *code, uint64_t offset)
{
    FR_EACH (each, *code)
        if (offset >= each->begin && offset < each->end)
            return true;
    return false;
}

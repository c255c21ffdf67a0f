#include "launch/program.h"

#include <fcntl.h>
#include <gelf.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/text.h"

static void find_mpi(Elf *elf, fr_program *program)
{
    GElf_Shdr header;
    GElf_Dyn entry;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        Elf_Data *data = gelf_getshdr(section, &header) && header.sh_type == SHT_DYNAMIC
                             ? elf_getdata(section, NULL)
                             : NULL;
        for (int i = 0; data && gelf_getdyn(data, i, &entry); i++) {
            const char *name =
                entry.d_tag == DT_NEEDED ? elf_strptr(elf, header.sh_link, entry.d_un.d_val) : NULL;
            if (name && strncmp(name, "libmpi", 6) == 0)
                snprintf(program->mpi_library, sizeof program->mpi_library, "%s", name);
        }
    }
}

static bool has_loader(Elf *elf)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
        if (segment.p_type == PT_INTERP)
            return true;
    return false;
}

fr_program fr_program_inspect(const char *path)
{
    fr_program program = {0};
    struct stat status = {0};
    stat(path, &status);
    int fd = S_ISREG(status.st_mode) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    elf_version(EV_CURRENT);
    Elf *elf = fd < 0 ? NULL : elf_begin(fd, ELF_C_READ, NULL);
    program.is_elf = elf && elf_kind(elf) == ELF_K_ELF;
    if (program.is_elf)
        find_mpi(elf, &program);
    if ((status.st_mode & S_ISUID && status.st_uid != getuid()) ||
        (status.st_mode & S_ISGID && status.st_gid != getgid()))
        program.obstacle = "is setuid or setgid, so the loader will not add the recorder to it; "
                           "record a copy without that mode";
    else if (program.is_elf && !has_loader(elf))
        program.obstacle = "is linked statically, so the recorder cannot be added to it; link it "
                           "dynamically to record it";
    else if (program.is_elf && gelf_getclass(elf) != ELFCLASS64)
        program.obstacle = "is a 32-bit program; build it for 64 bits to record it";
    elf_end(elf);
    if (fd >= 0)
        close(fd);
    return program;
}

static bool is_executable(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

char *fr_program_locate(const char *word, bool or_here)
{
    if (strchr(word, '/'))
        return is_executable(word) ? fr_copy_text(word) : NULL;
    const char *search = getenv("PATH");
    char *folders = fr_format("%s%s", search ? search : "/bin:/usr/bin", or_here ? ":." : ""),
         *found = NULL;
    for (char *rest = folders; rest && !found;) {
        const char *folder = strsep(&rest, ":");
        found = fr_format("%s/%s", *folder ? folder : ".", word);
        if (!is_executable(found)) {
            free(found);
            found = NULL;
        }
    }
    free(folders);
    return found;
}

static bool only_starts_another(const char *word)
{
    static const char *const starters[] = {"env",     "time",      "timeout", "nice",
                                           "nohup",   "numactl",   "taskset", "stdbuf",
                                           "prlimit", "hwloc-bind"};
    return fr_is_launcher(word) || fr_is_named(word, starters, FR_COUNT(starters));
}

/* Launchers have too many options to parse, so the word that looks most like a program wins: one
 * that is linked with MPI, or failing that, one that does not follow an option. */
size_t fr_find_program_word(char *const *command)
{
    size_t best = 0;
    int best_score = 0;
    for (size_t i = 1; only_starts_another(command[0]) && command[i]; i++) {
        char *path = *command[i] == '-' || only_starts_another(command[i])
                         ? NULL
                         : fr_program_locate(command[i], true);
        int score = !path                                   ? 0
                    : *fr_program_inspect(path).mpi_library ? 3
                    : *command[i - 1] != '-'                ? 2
                                                            : 1;
        free(path);
        best = score > best_score ? i : best;
        best_score = score > best_score ? score : best_score;
    }
    return best;
}

#include "record/launch/program.h"

#include <fcntl.h>
#include <gelf.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/text/text.h"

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
            if (name && fr_is_mpi_interface(fr_library_kind_of(name)))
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
    FR_AUTO char *folders =
        fr_format("%s%s", search ? search : "/bin:/usr/bin", or_here ? ":." : "");
    for (char *rest = folders, *folder; (folder = strsep(&rest, ":"));) {
        FR_AUTO char *path = fr_format("%s/%s", *folder ? folder : ".", word);
        if (is_executable(path))
            return fr_copy_text(path);
    }
    return NULL;
}

bool fr_starts_another(char *const *words)
{
    fr_program_kind kind = fr_program_kind_of(words);
    return kind == FR_PROGRAM_LAUNCHER || kind == FR_PROGRAM_STARTER;
}

fr_setting_option fr_setting_option_of(const char *word)
{
    return fr_name_fits(word, "-{,-}{env,genv,setenv,{,g,prte,pmix}mca} setenv")
               ? FR_SETS_NAME_AND_VALUE
           : fr_name_fits(word, "-{x,e,E} --{x,export,envlist,env-list}") ? FR_SETS_ASSIGNMENT
                                                                          : FR_SETS_NOTHING;
}

/* Also in any folder that an earlier word names, as after -wdir, env -C or PATH=. */
static char *locate_among(char *const *command, size_t position)
{
    char *path = fr_program_locate(command[position], true);
    for (size_t i = 1; i < position && !path; i++) {
        const char *sign = strchr(command[i], '=');
        FR_AUTO char *folders = fr_copy_text(sign ? sign + 1 : command[i]);
        for (char *rest = folders; rest && !path;) {
            FR_AUTO char *candidate = fr_format("%s/%s", strsep(&rest, ":"), command[position]);
            path = fr_program_locate(candidate, false);
        }
    }
    return path;
}

/* Launchers have too many options to parse, so the word that looks most like a program wins: one
 * that is linked with MPI, or failing that, one that does not follow an option. */
size_t fr_find_program_after(char *const *command)
{
    size_t best = 0;
    int best_score = 0;
    for (size_t i = 1; command[i] && strcmp(command[i], ":") != 0; i++) {
        /* The value of a variable may be the name of a program too. */
        bool is_value = i > 1 && fr_setting_option_of(command[i - 2]) == FR_SETS_NAME_AND_VALUE &&
                        !strchr(command[i - 1], '=');
        FR_AUTO char *path = *command[i] == '-' || is_value || fr_starts_another(command + i)
                                 ? NULL
                                 : locate_among(command, i);
        int score = !path                                   ? 0
                    : *fr_program_inspect(path).mpi_library ? 3
                    : *command[i - 1] != '-'                ? 2
                                                            : 1;
        best = score > best_score ? i : best;
        best_score = score > best_score ? score : best_score;
    }
    return best;
}

size_t fr_find_program_word(char *const *command)
{
    return fr_starts_another(command) ? fr_find_program_after(command) : 0;
}

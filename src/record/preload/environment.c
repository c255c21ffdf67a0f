#include "record/preload/environment.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "record/preload/connection.h"
#include "record/preload/modules.h"
#include "record/preload/process.h"

enum { MOST_SETTINGS = 12, SETTINGS_BYTES = 6 * PATH_MAX };

/* A variable that is to have this value unless it has one, or a list that is to include it. */
typedef struct {
    const char *name, *value;
    const char *mark; /* for a list: the text by which the item is known there */
} setting;

static setting settings[MOST_SETTINGS];
static size_t setting_count;
/* Copies, since a program may write over its first environment to change its title. */
static char texts[SETTINGS_BYTES], *texts_end = texts;

static _Thread_local struct {
    char *memory;
    size_t bytes;
} copy;

static void remember(const char *name, const char *value, size_t length, const char *file,
                     const char *mark)
{
    if (length + strlen(file) >= (size_t)(texts + sizeof texts - texts_end))
        return;
    settings[setting_count++] = (setting){name, texts_end, mark && !*mark ? texts_end : mark};
    texts_end = stpcpy(mempcpy(texts_end, value, length), file) + 1;
}

void fr_environment_remember(void)
{
    static const char *const names[] = {FR_ENV_KEY,  FR_ENV_RUN,   FR_ENV_SAMPLE, FR_ENV_NOISE,
                                        FR_ENV_CUDA, FR_ENV_AGENT, FR_ENV_FORWARD};
    for (size_t i = 0; i < FR_COUNT(names); i++) {
        const char *value = getenv(names[i]);
        if (value)
            remember(names[i], value, strlen(value), "", NULL);
    }
    const char *library = fr_own_object()->l_name;
    size_t folder = (size_t)(strrchr(library, '/') - library);
    /* LD_PRELOAD is split at spaces. */
    bool has_space = strchr(library, ' ');
    if (has_space)
        remember("LD_LIBRARY_PATH", library, folder, "", "");
    remember("LD_PRELOAD", library, has_space ? 0 : folder + 1, FR_RECORDER_FILE, FR_RECORDER_FILE);
    if (getenv(FR_ENV_NOISE))
        remember("LD_PRELOAD", library, has_space ? 0 : folder + 1, FR_NOISE_FILE, FR_NOISE_FILE);
    remember("ASAN_OPTIONS", "", 0, FR_ASAN_OPTION, "verify_asan_link_order=");
}

static bool is_entry_of(const char *entry, const char *name)
{
    size_t length = strlen(name);
    return strncmp(entry, name, length) == 0 && entry[length] == '=';
}

/* The loader heeds the last entry of a name. */
static char *const *find_entry(char *const *environment, const char *name)
{
    char *const *found = NULL;
    for (; environment && *environment; environment++)
        found = is_entry_of(*environment, name) ? environment : found;
    return found;
}

static const char *value_in(char *const *environment, const char *name)
{
    char *const *entry = find_entry(environment, name);
    return entry ? *entry + strlen(name) + 1 : NULL;
}

static bool is_missing(const setting *wanted, const char *value)
{
    return !value || (wanted->mark && !strstr(value, wanted->mark));
}

static bool needs_mending(char *const *environment)
{
    if (!fr_process_is_wanted())
        return false;
    /* Another recording has taken over, or the user has emptied the variable to leave this out. */
    const char *key = value_in(environment, FR_ENV_KEY), *run = value_in(environment, FR_ENV_RUN);
    if ((key && strcmp(key, settings[0].value) != 0) || (run && !*run))
        return false;
    for (const setting *each = settings; each < settings + setting_count; each++)
        if (is_missing(each, value_in(environment, each->name)))
            /* After a change of root, the loader would complain about a library that is not there.
             */
            return syscall(SYS_faccessat, AT_FDCWD, fr_own_object()->l_name, R_OK) == 0;
    return false;
}

void fr_environment_release(void)
{
    int saved = errno;
    if (copy.memory)
        syscall(SYS_munmap, copy.memory, copy.bytes);
    copy.memory = NULL;
    errno = saved;
}

/* An exec in a child of vfork leaves the copy behind, until the thread makes its next one. */
static char *new_copy(size_t bytes)
{
    fr_environment_release();
    long address =
        syscall(SYS_mmap, NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0L);
    copy.bytes = bytes;
    return copy.memory = address == -1 ? NULL : (char *)address;
}

/* Other tools come before the recorder, so that they still see the calls; MPI itself must not. */
static char *put_entry(char *to, const setting *wanted, const char *old)
{
    bool has_old = old && *old, goes_first = has_old && fr_lists_mpi(old);
    to = stpcpy(stpcpy(to, wanted->name), "=");
    if (has_old)
        to = stpcpy(stpcpy(to, goes_first ? wanted->value : old), ":");
    return stpcpy(to, goes_first ? old : wanted->value) + 1;
}

static size_t bytes_for_entries(char *const *environment)
{
    size_t bytes = 0;
    for (const setting *each = settings; each < settings + setting_count; each++) {
        const char *old = value_in(environment, each->name);
        bytes += strlen(each->name) + (old ? strlen(old) : 0) + strlen(each->value) + 3;
    }
    return 2 * bytes; /* one list may get two items */
}

static size_t count_entries(char *const *environment)
{
    size_t count = 0;
    while (environment && environment[count])
        count++;
    return count;
}

/* `mended` has room for all entries, followed by bytes_for_entries. */
static void mend_into(char **mended, char *const *environment, size_t count)
{
    char *text = (char *)(mended + count + setting_count + 1);
    if (count)
        memcpy(mended, environment, count * sizeof *mended);
    for (const setting *each = settings; each < settings + setting_count; each++) {
        const char *old = value_in(mended, each->name);
        if (!is_missing(each, old))
            continue;
        mended[old ? (size_t)(find_entry(mended, each->name) - mended) : count++] = text;
        text = put_entry(text, each, old);
    }
}

/* Leaves `spare_bytes` at the end of the copy. */
static char **mended_copy(char *const *environment, size_t spare_bytes)
{
    size_t count = count_entries(environment);
    char **mended = (char **)new_copy((count + setting_count + 1) * sizeof *mended +
                                      bytes_for_entries(environment) + spare_bytes);
    if (mended)
        mend_into(mended, environment, count);
    return mended;
}

char *const *fr_environment_mend(char *const *environment)
{
    int saved = errno;
    char **mended = needs_mending(environment) ? mended_copy(environment, 0) : NULL;
    errno = saved;
    return mended ? mended : environment;
}

static char *put_quoted(char *to, const char *text)
{
    for (to = stpcpy(to, " '"); *text; text++)
        to = *text == '\'' ? stpcpy(to, "'\\''") : mempcpy(to, text, 1);
    return stpcpy(to, "'");
}

const char *fr_environment_mend_command(const char *command)
{
    enum { WORDS_BYTES = 64, LONGEST_ARGUMENT = 1 << 17 };
    int saved = errno;
    char *const *environment = environ;
    size_t bytes = command && needs_mending(environment)
                       ? 4 * (strlen(command) + bytes_for_entries(environment)) + WORDS_BYTES
                       : 0;
    char **mended = bytes ? mended_copy(environment, bytes) : NULL;
    errno = saved;
    if (!mended)
        return command;
    char *line = copy.memory + copy.bytes - bytes, *to = stpcpy(line, "export");
    for (char **entry = mended; *entry; entry++)
        if (*entry >= copy.memory && *entry < line)
            to = put_quoted(to, *entry);
    to = stpcpy(put_quoted(stpcpy(to, "; exec /bin/sh -c"), command), " sh");
    return to - line < LONGEST_ARGUMENT ? line : command;
}

/* srun passes on what its list names, and with ALL the rest; an assignment there comes first. */
static bool slurm_drops_us(const char *list)
{
    const char *preload = strstr(list, "LD_PRELOAD=");
    if (preload)
        return !strstr(preload, FR_RECORDER_FILE);
    return strncasecmp(list, "ALL", 3) != 0 && !strstr(list, ",ALL") &&
           !(strstr(list, "LD_PRELOAD") && strstr(list, FR_ENV_RUN));
}

static bool may_take_value(const char *word)
{
    return fr_name_fits(word, "-*") &&
           !fr_name_fits(word, "*=* -{l,u,v,K,O,Q} -{n,N,c}{1,2,3,4,5,6,7,8,9}# "
                               "--{label,unbuffered,exclusive,exact,overlap,pty}");
}

void fr_environment_check_launcher(char *const *words)
{
    const char *slash = strrchr(words[0], '/'), *list = getenv("SLURM_EXPORT_ENV"),
               *cause = "SLURM_EXPORT_ENV, which `sbatch --export=NONE` sets";
    if (strcmp(slash ? slash + 1 : words[0], "srun") != 0)
        return;
    if (getenv("SRUN_EXPORT_ENV")) {
        list = getenv("SRUN_EXPORT_ENV");
        cause = "SRUN_EXPORT_ENV";
    }
    /* The program's own arguments begin with a word that is neither an option nor its value. */
    for (char *const *word = words + 1; *word && (**word == '-' || may_take_value(word[-1]));
         word++) {
        const char *given = strncmp(*word, "--export=", 9) == 0 ? *word + 9
                            : strcmp(*word, "--export") == 0    ? word[1]
                                                                : NULL;
        if (given) {
            list = given;
            /* Never the list itself, which may have the values of variables. */
            cause = strncasecmp(list, "NONE", 5) == 0 ? "--export=NONE" : "its --export list";
        }
    }
    if (list && *list && slurm_drops_us(list))
        fr_report_gap(FR_GAP_NOT_EXPORTED, cause);
}

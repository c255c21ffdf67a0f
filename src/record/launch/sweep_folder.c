#include "record/launch/sweep_folder.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/system/path.h"
#include "base/system/save.h"
#include "base/text/text.h"
#include "format/directory.h"
#include "record/launch/digest.h"
#include "record/launch/program.h"
#include "record/launch/secrets.h"

#define PLAN_FILE "sweep"
#define PLAN_TITLE "forerun sweep "
#define PROGRAM_LINE "program: "
enum { PLAN_VERSION = 2, LARGEST_PLAN_BYTES = 1 << 22 };

/* The start of the plan file, which is compared but never parsed. Lines about the programs follow.
 */
static char *word_plan(const fr_sweep_grid *grid, char *const *command)
{
    FR_SCOPED(fr_texts) hidden = fr_words_hide(command, FR_HIDE_VARIABLES_TOO);
    FR_AUTO char *names = fr_sweep_grid_names(grid),
                 *words = fr_text_command((const char *const *)hidden.at, hidden.count);
    return fr_format(PLAN_TITLE "%d\nparameters: %s\ncommand: %s\n", PLAN_VERSION, names, words);
}

/* Never NULL. Sets errno to 0 or the failure. */
static char *read_plan(const char *path)
{
    char *text = fr_alloc(LARGEST_PLAN_BYTES, 1);
    errno = 0;
    fr_read_head(path, text, LARGEST_PLAN_BYTES);
    return text;
}

/* Links stay unresolved and a bare name stays bare, since either may come to mean another build. */
static char *name_to_note(const char *program)
{
    FR_AUTO char *here = *program != '/' && strchr(program, '/') ? realpath(".", NULL) : NULL;
    return here ? fr_format("%s/%s", here, program) : fr_copy_text(program);
}

static char *find_noted(const char *name)
{
    char *located = strchr(name, '/') ? NULL : fr_program_locate(name, true);
    return located ? located : fr_copy_text(name);
}

/* The path in the first of these lines whose file has changed, or NULL. Cuts the lines apart. */
static const char *find_rebuilt(char *lines)
{
    for (char *line; (line = strsep(&lines, "\n")) && *line;) {
        if (strncmp(line, PROGRAM_LINE, strlen(PROGRAM_LINE)) != 0)
            continue;
        uint64_t then = strtoull(line + strlen(PROGRAM_LINE), &line, 16);
        FR_AUTO char *file = find_noted(line += *line == ' ');
        uint64_t now = fr_file_digest(file);
        if (now && now != then)
            return line;
    }
    return NULL;
}

bool fr_sweep_note_program(const char *folder, const char *program, int64_t since_ns)
{
    FR_AUTO char *path = fr_format("%s/" PLAN_FILE, folder), *absolute = name_to_note(program),
                 *stored = read_plan(path), *ending = fr_format(" %s\n", absolute);
    FR_AUTO char *file = find_noted(absolute);
    struct stat status;
    const char *programs = strstr(stored, "\n" PROGRAM_LINE);
    bool is_new = !programs || !strstr(programs, ending);
    if (is_new && !strchr(absolute, '\n') && stat(file, &status) == 0 && S_ISREG(status.st_mode) &&
        status.st_mtim.tv_sec * FR_SECOND + status.st_mtim.tv_nsec <= since_ns) {
        FILE *plan = fopen(path, "ae");
        if (plan) {
            fprintf(plan, PROGRAM_LINE "%016" PRIx64 "%s", fr_file_digest(file), ending);
            fclose(plan);
        }
    }
    return is_new;
}

/* Whether the folder has anything whose name ends so, apart from hidden files. */
static bool has_entry(const char *folder, const char *suffix)
{
    DIR *directory = opendir(folder);
    bool found = false;
    for (const struct dirent *entry; directory && !found && (entry = readdir(directory));) {
        size_t length = strlen(entry->d_name);
        found = entry->d_name[0] != '.' && length >= strlen(suffix) &&
                strcmp(entry->d_name + length - strlen(suffix), suffix) == 0;
    }
    if (directory)
        closedir(directory);
    return found;
}

int fr_sweep_folder_check(const char *folder, const fr_sweep_grid *grid, char *const *command,
                          fr_error *err)
{
    FR_AUTO char *path = fr_format("%s/" PLAN_FILE, folder), *stored = read_plan(path);
    if (errno && errno != ENOENT)
        return fr_fail(err, "cannot use the folder %s: %s; choose another with -o", folder,
                       strerror(errno));
    bool is_begun = !errno && !*stored;
    if (!is_begun && strncmp(stored, PLAN_TITLE, strlen(PLAN_TITLE)) != 0 && has_entry(folder, ""))
        return fr_fail(err, "%s is not empty, and is no sweep; choose a new folder with -o",
                       folder);
    if (!has_entry(folder, FR_RUN_SUFFIX))
        return 0;
    FR_AUTO char *plan = word_plan(grid, command);
    if (strncmp(stored, plan, strlen(plan)) != 0)
        return fr_fail(err,
                       "%s has runs of another command, or with other parameters, which %s shows; "
                       "resume with those, or choose a new folder with -o",
                       folder, path);
    const char *rebuilt = find_rebuilt(stored + strlen(plan));
    if (rebuilt)
        return fr_fail(err,
                       "%s has changed since the runs in %s were recorded, and one curve must not "
                       "mix two builds; choose a new folder with -o",
                       rebuilt, folder);
    return 0;
}

/* Until a run has ended well, the command may still be corrected. */
static bool store_plan(int fd, const char *folder, const fr_sweep_grid *grid, char *const *command)
{
    if (has_entry(folder, FR_RUN_SUFFIX))
        return true;
    FR_AUTO char *plan = word_plan(grid, command);
    errno = ENOSPC;
    return ftruncate(fd, 0) == 0 && write(fd, plan, strlen(plan)) == (ssize_t)strlen(plan) &&
           fsync(fd) == 0;
}

int fr_sweep_folder_claim(const char *folder, const fr_sweep_grid *grid, char *const *command,
                          fr_error *err)
{
    if (fr_sweep_folder_check(folder, grid, command, err) != 0)
        return -1;
    fr_path_make_folders(folder, 0777);
    FR_AUTO char *path = fr_format("%s/" PLAN_FILE, folder);
    int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);
    if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        fr_fail(err, "another sweep is recording into %s; wait for its end", folder);
    else if (fd < 0 || !store_plan(fd, folder, grid, command))
        fr_fail(err, "cannot write %s: %s; choose another folder with -o", path, strerror(errno));
    else
        return fd;
    if (fd >= 0)
        close(fd);
    return -1;
}

char *fr_sweep_stem(const char *folder, const fr_sweep_grid *grid, size_t point,
                    uint32_t repetition)
{
    FR_AUTO char *name = fr_sweep_grid_file_name(grid, point);
    return fr_format("%s/%s,%u", folder, name, repetition);
}

bool fr_sweep_has(const char *stem, const char *suffix)
{
    FR_AUTO char *path = fr_format("%s%s", stem, suffix);
    return access(path, F_OK) == 0;
}

static int remove_run(const char *stem, const char *suffix, fr_error *err)
{
    FR_AUTO char *path = fr_format("%s%s", stem, suffix);
    if (fr_run_is_live(path))
        return fr_fail(err, "%s is still being recorded; resume once its job has ended", path);
    if (fr_run_remove(path) != 0 && errno != ENOENT)
        return fr_fail(err, "cannot remove the earlier attempt %s: %s; move it away, and resume",
                       path, strerror(errno));
    return 0;
}

int fr_sweep_prepare(const char *stem, fr_error *err)
{
    if (remove_run(stem, FR_PARTIAL_SUFFIX, err) || remove_run(stem, FR_FAILED_SUFFIX, err))
        return -1;
    FR_AUTO char *path = fr_format("%s" FR_LOG_SUFFIX, stem);
    unlink(path);
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0666);
    if (fd < 0)
        fr_fail(err, "cannot write %s: %s; make room, and resume", path, strerror(errno));
    return fd;
}

int fr_sweep_settle(const char *stem, const char *suffix, fr_error *err)
{
    FR_AUTO char *from = fr_format("%s" FR_PARTIAL_SUFFIX, stem),
                 *to = fr_format("%s%s", stem, suffix);
    return rename(from, to) == 0
               ? 0
               : fr_fail(err, "cannot rename %s: %s; check its folder, and resume", from,
                         strerror(errno));
}

/* The recorder's own summary comes last, and explains no failure. */
static bool is_telling(const char *line)
{
    static const char *const summary[] = {"forerun: recorded ", "forerun: next: "};
    const char *at = line;
    while (*at && !isalpha((unsigned char)*at))
        at++;
    return *at && !fr_text_starts_with_any(line, summary, FR_COUNT(summary));
}

char *fr_sweep_last_words(const char *stem)
{
    char tail[4096] = "";
    FR_AUTO char *path = fr_format("%s" FR_LOG_SUFFIX, stem);
    char *rest = tail;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd >= 0) {
        off_t from = fr_max(lseek(fd, 0, SEEK_END) - (off_t)sizeof tail + 1, 0);
        (void)!pread(fd, tail, sizeof tail - 1, from);
        close(fd);
    }
    const char *last = "";
    for (const char *line; (line = strsep(&rest, "\r\n"));)
        last = is_telling(line) ? line : last;
    FR_AUTO char *cut = fr_format("%.160s", last + strspn(last, " \t"));
    return fr_text_printable(cut);
}

#include "launch/sweep_folder.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "format/directory.h"

#define PLAN_FILE "sweep"
#define PLAN_TITLE "forerun sweep 1\n"

/* It is only ever compared with another. */
static char *word_plan(const fr_sweep_grid *grid, char *const *command)
{
    size_t count = 0;
    while (command[count])
        count++;
    char *names = fr_sweep_grid_names(grid),
         *words = fr_text_command((const char *const *)command, count),
         *plan = fr_format(PLAN_TITLE "parameters: %s\ncommand: %s\n", names, words);
    free(names);
    free(words);
    return plan;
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
    char *path = fr_format("%s/" PLAN_FILE, folder), *plan = word_plan(grid, command),
         *stored = fr_alloc(strlen(plan) + 2, 1);
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK), failure = fd < 0 ? errno : 0,
        result = 0;
    ssize_t size = fd < 0 ? -1 : read(fd, stored, strlen(plan) + 1);
    bool is_sweep = size == 0 || strncmp(stored, PLAN_TITLE, strlen(PLAN_TITLE)) == 0;
    if (failure && failure != ENOENT)
        result = fr_fail(err, "cannot use the folder %s: %s; choose another with -o", folder,
                         strerror(failure));
    else if (!is_sweep && has_entry(folder, ""))
        result =
            fr_fail(err, "%s is not empty, and is no sweep; choose a new folder with -o", folder);
    else if (strcmp(stored, plan) != 0 && has_entry(folder, FR_RUN_SUFFIX))
        result = fr_fail(err,
                         "%s has runs of another command, or with other parameters, which %s "
                         "shows; resume with those, or choose a new folder with -o",
                         folder, path);
    if (fd >= 0)
        close(fd);
    free(path);
    free(plan);
    free(stored);
    return result;
}

static void make_folders(const char *folder)
{
    char *path = fr_format("%s/", folder);
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0777);
        *slash = '/';
    }
    free(path);
}

/* Until a run has ended well, the command may still be corrected. */
static bool store_plan(int fd, const char *folder, const fr_sweep_grid *grid, char *const *command)
{
    if (has_entry(folder, FR_RUN_SUFFIX))
        return true;
    char *plan = word_plan(grid, command);
    errno = ENOSPC;
    bool stored = ftruncate(fd, 0) == 0 && write(fd, plan, strlen(plan)) == (ssize_t)strlen(plan) &&
                  fsync(fd) == 0;
    free(plan);
    return stored;
}

int fr_sweep_folder_claim(const char *folder, const fr_sweep_grid *grid, char *const *command,
                          fr_error *err)
{
    if (fr_sweep_folder_check(folder, grid, command, err) != 0)
        return -1;
    make_folders(folder);
    char *path = fr_format("%s/" PLAN_FILE, folder);
    int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        fr_fail(err, "another sweep is recording into %s; wait for its end", folder);
    } else if (fd < 0 || !store_plan(fd, folder, grid, command)) {
        fr_fail(err, "cannot write %s: %s; choose another folder with -o", path, strerror(errno));
    } else {
        free(path);
        return fd;
    }
    if (fd >= 0)
        close(fd);
    free(path);
    return -1;
}

char *fr_sweep_stem(const char *folder, const fr_sweep_grid *grid, size_t point,
                    uint32_t repetition)
{
    char *name = fr_sweep_grid_file_name(grid, point),
         *stem = fr_format("%s/%s,%u", folder, name, repetition);
    free(name);
    return stem;
}

bool fr_sweep_has(const char *stem, const char *suffix)
{
    char *path = fr_format("%s%s", stem, suffix);
    bool exists = access(path, F_OK) == 0;
    free(path);
    return exists;
}

/* A run has no folders within it. */
static int remove_run(const char *stem, const char *suffix, fr_error *err)
{
    char *path = fr_format("%s%s", stem, suffix);
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC), result = 0;
    DIR *directory = fd < 0 ? NULL : fdopendir(fd);
    for (const struct dirent *entry; directory && (entry = readdir(directory));)
        unlinkat(fd, entry->d_name, 0);
    if (directory)
        closedir(directory);
    if (rmdir(path) != 0 && errno != ENOENT)
        result = fr_fail(err, "cannot remove the earlier attempt %s: %s; remove it, and resume",
                         path, strerror(errno));
    free(path);
    return result;
}

int fr_sweep_prepare(const char *stem, fr_error *err)
{
    if (remove_run(stem, FR_PARTIAL_SUFFIX, err) || remove_run(stem, FR_FAILED_SUFFIX, err))
        return -1;
    char *path = fr_format("%s" FR_LOG_SUFFIX, stem);
    unlink(path);
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0666);
    if (fd < 0)
        fr_fail(err, "cannot write %s: %s; make room, and resume", path, strerror(errno));
    free(path);
    return fd;
}

int fr_sweep_settle(const char *stem, const char *suffix, fr_error *err)
{
    char *from = fr_format("%s" FR_PARTIAL_SUFFIX, stem), *to = fr_format("%s%s", stem, suffix);
    int result = rename(from, to) == 0
                     ? 0
                     : fr_fail(err, "cannot rename %s: %s; check its folder, and resume", from,
                               strerror(errno));
    free(from);
    free(to);
    return result;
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
    char tail[4096] = "", *path = fr_format("%s" FR_LOG_SUFFIX, stem), *rest = tail;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    free(path);
    if (fd >= 0) {
        off_t from = fr_max(lseek(fd, 0, SEEK_END) - (off_t)sizeof tail + 1, 0);
        (void)!pread(fd, tail, sizeof tail - 1, from);
        close(fd);
    }
    const char *last = "";
    for (const char *line; (line = strsep(&rest, "\r\n"));)
        last = is_telling(line) ? line : last;
    char *cut = fr_format("%.160s", last + strspn(last, " \t")), *words = fr_text_printable(cut);
    free(cut);
    return words;
}

#include "base/system/save.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"

enum { HEAD_BYTES = 4096 };

static int fail_exists(const char *path, fr_error *err)
{
    return fr_fail(err, "%s exists; choose another name, or replace it with --force", path);
}

static int fail_to_write(const char *path, const char *option, int error, fr_error *err)
{
    return fr_fail(err, "cannot write %s: %s; choose another place for %s", path, strerror(error),
                   option);
}

size_t fr_read_head(const char *path, char *text, size_t size)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    size_t got = fd < 0 ? 0 : (size_t)fr_max(read(fd, text, size - 1), 0);
    if (fd >= 0)
        close(fd);
    text[got] = '\0';
    return got;
}

static bool is_of_kind(const char *path, const fr_file_kind *kind)
{
    char head[HEAD_BYTES];
    return (kind->names && fnmatch(kind->names, path, FNM_EXTMATCH | FNM_CASEFOLD) == 0) ||
           (fr_read_head(path, head, sizeof head) && strstr(head, kind->marker));
}

int fr_save_check(const char *path, const fr_file_kind *kind, bool force, fr_error *err)
{
    const char *option = kind->option;
    struct stat status;
    if (!*path)
        return fr_fail(err, "%s needs the name of a file", option);
    if (lstat(path, &status) == 0) {
        if (!S_ISREG(status.st_mode))
            return fr_fail(err, "%s is %s; give %s the name of a plain file", path,
                           S_ISDIR(status.st_mode) ? "a folder" : "a link, a pipe or a device",
                           option);
        if (status.st_size && !is_of_kind(path, kind))
            return fr_fail(err,
                           "%s exists and is not %s, so it is never replaced; give %s a new name",
                           path, kind->noun, option);
        if (!force)
            return fail_exists(path, err);
    } else if (errno != ENOENT || path[strlen(path) - 1] == '/') {
        return fail_to_write(path, option, errno, err);
    }
    FR_AUTO char *copy = fr_copy_text(path);
    return access(dirname(copy), W_OK | X_OK) == 0 ? 0 : fail_to_write(path, option, errno, err);
}

/* NFS cannot rename without replacing, and some file systems have no links either. */
static int rename_unless_there(const char *draft, const char *path)
{
    if (renameat2(AT_FDCWD, draft, AT_FDCWD, path, RENAME_NOREPLACE) == 0)
        return 0;
    if (errno != EEXIST && link(draft, path) == 0)
        return unlink(draft);
    return errno == EEXIST ? -1 : rename(draft, path);
}

/* Returns the old file's mode for its replacement. If the replacement cannot have the old group,
 * its group gets no rights. */
static mode_t inherit(const char *draft, const struct stat *old)
{
    bool has_group = chown(draft, (uid_t)-1, old->st_gid) == 0;
    return old->st_mode & (has_group ? S_ISGID | 0777 : 0707);
}

FILE *fr_open_draft(const char *draft, const char *path)
{
    struct stat old;
    bool replaces = lstat(path, &old) == 0;
    int fd = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, replaces ? 0600 : 0666);
    if (fd >= 0 && replaces)
        fchmod(fd, inherit(draft, &old) & 0666);
    return fd < 0 ? NULL : fdopen(fd, "w");
}

int fr_make_draft_folder(const char *draft, const char *path)
{
    struct stat old;
    bool replaces = lstat(path, &old) == 0;
    int result = mkdir(draft, replaces ? 0700 : 0777);
    if (result == 0 && replaces)
        chmod(draft, inherit(draft, &old) | S_IRWXU);
    return result;
}

int fr_save_text(const char *text, const char *path, const fr_file_kind *kind, bool force,
                 fr_error *err)
{
    if (fr_save_check(path, kind, force, err) != 0)
        return -1;
    FR_AUTO char *copy = fr_copy_text(path);
    FR_AUTO char *draft = fr_format("%s/.forerun-%ld.part", dirname(copy), (long)getpid());
    FILE *file = fr_open_draft(draft, path);
    int error = !file || fputs(text, file) == EOF ? errno : 0;
    if (file && fclose(file) != 0 && !error)
        error = errno;
    if (!error && (force ? rename(draft, path) : rename_unless_there(draft, path)) != 0)
        error = errno;
    if (file && error)
        unlink(draft);
    return !error                    ? 0
           : file && error == EEXIST ? fail_exists(path, err)
                                     : fail_to_write(path, kind->option, error, err);
}

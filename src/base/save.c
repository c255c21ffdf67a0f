#include "base/save.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"

static int fail_exists(const char *path, fr_error *err)
{
    return fr_fail(err, "%s exists; choose another name, or replace it with --force", path);
}

static int fail_to_write(const char *path, const char *option, int error, fr_error *err)
{
    return fr_fail(err, "cannot write %s: %s; choose another place for %s", path, strerror(error),
                   option);
}

int fr_save_check(const char *path, const char *option, bool force, fr_error *err)
{
    struct stat status;
    if (!*path)
        return fr_fail(err, "%s needs the name of a file", option);
    if (lstat(path, &status) == 0) {
        if (!S_ISREG(status.st_mode))
            return fr_fail(err, "%s is %s; give %s the name of a plain file", path,
                           S_ISDIR(status.st_mode) ? "a folder" : "a link, a pipe or a device",
                           option);
        if (!force)
            return fail_exists(path, err);
    } else if (errno != ENOENT || path[strlen(path) - 1] == '/') {
        return fail_to_write(path, option, errno, err);
    }
    char *copy = fr_copy_text(path);
    int error = access(dirname(copy), W_OK | X_OK) == 0 ? 0 : errno;
    free(copy);
    return error ? fail_to_write(path, option, error, err) : 0;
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

int fr_save_text(const char *text, const char *path, const char *option, bool force, fr_error *err)
{
    if (fr_save_check(path, option, force, err) != 0)
        return -1;
    char *copy = fr_copy_text(path),
         *draft = fr_format("%s/.forerun-%ld.part", dirname(copy), (long)getpid());
    FILE *file = fopen(draft, "wxe");
    int error = !file || fputs(text, file) == EOF ? errno : 0;
    if (file && fclose(file) != 0 && !error)
        error = errno;
    if (!error && (force ? rename(draft, path) : rename_unless_there(draft, path)) != 0)
        error = errno;
    if (file && error)
        unlink(draft);
    free(copy);
    free(draft);
    return !error                    ? 0
           : file && error == EEXIST ? fail_exists(path, err)
                                     : fail_to_write(path, option, error, err);
}

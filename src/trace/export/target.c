#include "trace/export/target.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <ftw.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/system/clock.h"
#include "base/text/text.h"

enum { OPEN_FOLDERS = 4, BUFFER_BYTES = 1 << 18, HEAD_BYTES = 256 };

static bool is_standard_output(const fr_export_request *request)
{
    return strcmp(request->path, "-") == 0;
}

static char *without_last_slashes(const char *path)
{
    char *copy = fr_copy_text(path);
    for (size_t end = strlen(copy); end > 1 && copy[end - 1] == '/';)
        copy[--end] = '\0';
    return copy;
}

bool fr_folder_holds_only(const char *path, const char *pattern)
{
    DIR *folder = opendir(path);
    bool only = folder;
    for (const struct dirent *entry; only && (entry = readdir(folder));)
        only = fnmatch(".?(.)", entry->d_name, FNM_EXTMATCH) == 0 ||
               fnmatch(pattern, entry->d_name, FNM_EXTMATCH) == 0;
    if (folder)
        closedir(folder);
    return only;
}

static bool is_in_format(const char *path, const fr_export_format *format)
{
    char head[HEAD_BYTES];
    return format->start ? fr_read_head(path, head, sizeof head) &&
                               strncmp(head, format->start, strlen(format->start)) == 0
                         : format->recognises(path);
}

int fr_export_check(const fr_export_request *request, fr_error *err)
{
    if (is_standard_output(request))
        return request->format->is_folder
                   ? fr_fail(err,
                             "%s is a folder of files, so it cannot go to standard output; "
                             "name a folder with -o",
                             request->format->name)
                   : 0;
    FR_AUTO char *path = without_last_slashes(request->path);
    struct stat found;
    bool exists = lstat(path, &found) == 0, is_folder = exists && S_ISDIR(found.st_mode),
         is_file = exists && S_ISREG(found.st_mode), is_ours = is_file && !found.st_size,
         is_free =
             !exists || (is_folder && request->format->is_folder && fr_folder_holds_only(path, "")),
         is_dot = strcmp(fr_text_basename(path), ".") == 0;
    for (const fr_export_format *const *format = fr_export_formats; *format; format++)
        is_ours |= ((*format)->is_folder ? is_folder : is_file) && is_in_format(path, *format);
    if (!is_dot && (is_free || (is_ours && request->force)))
        return 0;
    if (is_ours && !is_dot)
        return fr_fail(err, "%s exists; add --force to replace it, or choose another -o",
                       request->path);
    return fr_fail(err,
                   "%s exists and is not an earlier export, so even --force does not replace "
                   "it; choose a new name with -o",
                   request->path);
}

int fr_target_fail(const fr_export_request *request, int error, fr_error *err)
{
    bool is_full = error == ENOSPC || error == EDQUOT || error == EFBIG;
    return fr_fail(err, "cannot write %s: %s; %s",
                   is_standard_output(request) ? "the output" : request->path, strerror(error),
                   is_full ? "make room, choose another -o, or export less with --window"
                           : "choose another -o");
}

static char *name_beside(const char *path, const char *purpose)
{
    return fr_format("%.*s.forerun-%s-%ld-%llx", (int)(fr_text_basename(path) - path), path,
                     purpose, (long)getpid(), (unsigned long long)fr_now_ns());
}

int fr_target_open(fr_export_target *target, const fr_export_request *request, fr_error *err)
{
    *target = (fr_export_target){0};
    if (is_standard_output(request)) {
        /* A stream of its own, so that a failure is told once. */
        int fd = dup(STDOUT_FILENO);
        target->out = fd < 0 ? NULL : fdopen(fd, "w");
        return target->out ? 0 : fr_target_fail(request, errno, err);
    }
    char *path = without_last_slashes(request->path), *draft = name_beside(path, "draft");
    FILE *out = request->format->is_folder ? NULL : fr_open_draft(draft, path);
    if (request->format->is_folder ? fr_make_draft_folder(draft, path) != 0 : !out) {
        fr_target_fail(request, errno, err);
        FR_FREE(path, draft);
        return -1;
    }
    if (out)
        setvbuf(out, NULL, _IOFBF, BUFFER_BYTES);
    *target = (fr_export_target){path, draft, out};
    return 0;
}

static int remove_entry(const char *path, const struct stat *found, int type, struct FTW *where)
{
    (void)found, (void)type, (void)where;
    remove(path);
    return 0;
}

static void remove_tree(const char *path)
{
    nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

static _Thread_local uint64_t counted_bytes;

static int count_entry(const char *path, const struct stat *found, int type, struct FTW *where)
{
    (void)path, (void)where;
    counted_bytes += type == FTW_F ? (uint64_t)found->st_size : 0;
    return 0;
}

/* A rename replaces neither a folder that holds something, nor a file by a folder. */
static int swap_in(const fr_export_target *target)
{
    FR_AUTO char *old = name_beside(target->path, "old");
    int error = rename(target->path, old) == 0 ? 0 : errno;
    if (!error && rename(target->draft, target->path) != 0) {
        error = errno;
        rename(old, target->path);
    }
    if (!error)
        remove_tree(old);
    return error;
}

int fr_target_commit(fr_export_target *target, const fr_export_request *request,
                     uint64_t *size_bytes, fr_error *err)
{
    FILE *out = target->out;
    target->out = NULL;
    if (out && fclose(out) != 0)
        return fr_target_fail(request, errno, err);
    if (!target->draft)
        return 0;
    counted_bytes = 0;
    nftw(target->draft, count_entry, OPEN_FOLDERS, FTW_PHYS);
    *size_bytes = counted_bytes;
    int error = rename(target->draft, target->path) == 0 ? 0 : errno;
    if (request->force &&
        (error == ENOTEMPTY || error == EEXIST || error == EISDIR || error == ENOTDIR))
        error = swap_in(target);
    return error ? fr_target_fail(request, error, err) : 0;
}

void fr_target_close(fr_export_target *target)
{
    if (target->out)
        fclose(target->out);
    if (target->draft)
        remove_tree(target->draft);
    FR_FREE(target->path, target->draft);
}

#include "base/system/path.h"

#include <string.h>
#include <sys/stat.h>

#include "base/memory.h"

char *fr_path_resolve(const char *path)
{
    char *head = fr_format("%s%s", *path == '/' ? "" : "./", path), *whole = fr_copy_text(head),
         *real;
    size_t length = strlen(head);
    while (!(real = realpath(length ? head : "/", NULL)) && length) {
        const char *slash = strrchr(head, '/');
        length = slash ? (size_t)(slash - head) : 0;
        head[length] = '\0';
    }
    char *result =
        fr_format("%s%s", !real || (!real[1] && whole[length]) ? "" : real, whole + length);
    FR_FREE(real, head, whole);
    return result;
}

void fr_path_make_folders(const char *folder, mode_t mode)
{
    FR_AUTO char *path = fr_format("%s/", folder);
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, mode);
        *slash = '/';
    }
}

bool fr_path_holds(const char *outer, const char *inner)
{
    struct stat wanted, found;
    FR_AUTO char *path = stat(outer, &wanted) == 0 ? realpath(inner, NULL) : NULL;
    bool holds = false;
    for (char *slash; path && !holds && (slash = strrchr(path, '/')); *slash = '\0')
        holds = stat(path, &found) == 0 && found.st_dev == wanted.st_dev &&
                found.st_ino == wanted.st_ino;
    return holds;
}

bool fr_path_is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

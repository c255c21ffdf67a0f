#include "base/path.h"

#include <string.h>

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
    free(real);
    free(head);
    free(whole);
    return result;
}

#include "base/system/mounts.h"

#include <stdio.h>
#include <string.h>

/* The kernel writes a space, tab, newline or backslash as a backslash and three octal digits. */
static char *unescape(const char *text)
{
    char *plain = fr_copy_text(text), *to = plain;
    while (*text) {
        bool escaped = *text == '\\' && strspn(text + 1, "01234567") >= 3;
        *to++ =
            (char)(escaped ? (text[1] - '0') << 6 | (text[2] - '0') << 3 | (text[3] - '0') : *text);
        text += escaped ? 4 : 1;
    }
    *to = '\0';
    return plain;
}

/* The mount point is the fifth field, and the type follows a lone dash. */
static void add_mount(fr_mounts *mounts, char *line)
{
    char *type = strstr(line, " - "), *point = NULL;
    if (!type)
        return;
    *type = '\0';
    type += 3;
    for (int field = 0; field < 5; field++)
        point = strsep(&line, " ");
    if (point && *point == '/')
        FR_PUSH(*mounts, (fr_mount){unescape(point), unescape(strsep(&type, " \n"))});
}

void fr_mounts_read(fr_mounts *mounts, const char *path)
{
    FILE *file = fopen(path, "re");
    fr_mounts fresh = {0};
    FR_AUTO char *line = NULL;
    size_t capacity = 0;
    while (file && getline(&line, &capacity, file) > 0)
        add_mount(&fresh, line);
    if (file)
        fclose(file);
    if (!fresh.count)
        return;
    fr_mounts_free(mounts);
    *mounts = fresh;
}

/* A later mount hides an earlier one at the same point. */
fr_mount fr_mounts_find(const fr_mounts *mounts, const char *path)
{
    fr_mount best = {(char *)"", (char *)""};
    size_t longest = 0;
    FR_EACH (mount, *mounts) {
        size_t length = strlen(mount->point);
        if (length >= longest && strncmp(path, mount->point, length) == 0 &&
            (length == 1 || !path[length] || path[length] == '/')) {
            best = *mount;
            longest = length;
        }
    }
    return best;
}

void fr_mounts_free(fr_mounts *mounts)
{
    FR_EACH (each, *mounts)
        FR_FREE(each->point, each->type);
    free(mounts->at);
    *mounts = (fr_mounts){0};
}

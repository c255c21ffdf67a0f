#include "base/pattern.h"

#include <string.h>

#include "base/text.h"

static size_t number_length(const char *text)
{
    return strspn(text, "0123456789*");
}

char *fr_pattern_skeleton(const char *path)
{
    char *skeleton = fr_copy_text(path), *to = skeleton;
    for (size_t length; *path; path += length ? length : 1) {
        length = number_length(path);
        *to++ = *(length ? "*" : path);
    }
    *to = '\0';
    return skeleton;
}

char *fr_pattern_merge(const char *a, const char *b)
{
    char *merged = fr_copy_text(a), *to = merged;
    while (*a && *b) {
        size_t length = number_length(a), other = number_length(b);
        if (!length || (length == other && memcmp(a, b, length) == 0))
            to = mempcpy(to, a, length ? length : 1);
        else
            *to++ = '*';
        a += length ? length : 1;
        b += other ? other : 1;
    }
    *to = '\0';
    return merged;
}

char *fr_pattern_widen(const char *path, int level)
{
    const char *name = fr_text_basename(path), *dot = strrchr(name, '.');
    const char *extension = dot && !number_length(dot + 1) ? dot : strchr(name, '\0');
    char *folder = fr_format("%.*s", (int)(name - path), path),
         *stem = fr_format("%.*s", (int)(extension - name), name);
    char *part = fr_pattern_skeleton(level ? folder : stem);
    char *pattern = level ? fr_format("%s*", level == 1 ? folder : part)
                          : fr_format("%s%s%s", folder, part, extension);
    free(folder);
    free(stem);
    free(part);
    return pattern;
}

static uint32_t enter_below(fr_index *paths, size_t limit, const char *path)
{
    return paths->count < limit ? fr_index_add_text(paths, path)
                                : fr_index_find(paths, path, strlen(path));
}

uint32_t fr_pattern_enter(fr_index *paths, size_t limit, const char *path, const char *mount,
                          bool *is_pattern)
{
    uint32_t id = enter_below(paths, limit, path);
    *is_pattern = false;
    for (int level = 0; id == FR_NONE; level++) {
        char *pattern = level < 3 ? fr_pattern_widen(path, level)
                                  : fr_format("%s/**", strcmp(mount, "/") == 0 ? "" : mount);
        id = enter_below(
            paths, level < 3 ? limit + (size_t)(level + 1) * (limit / 32 + 1) : SIZE_MAX, pattern);
        *is_pattern = strcmp(pattern, path) != 0;
        free(pattern);
    }
    return id;
}

#include "base/text/pattern.h"

#include <string.h>

#include "base/text/text.h"

/* Each level of wider patterns may take the table this fraction past its limit, so that a full
 * table still has space for them. */
#define PATTERN_LEVELS 3
#define SPARE_FRACTION 32

static size_t number_length(const char *text)
{
    size_t length = 0;
    while ((text[length] >= '0' && text[length] <= '9') || text[length] == '*')
        length++;
    return length;
}

/* Copies the text up to `end`, which no number crosses, with stars. Returns the copy's end. */
static char *put_skeleton(char *to, const char *text, const char *end)
{
    for (size_t length; text < end; text += length ? length : 1) {
        length = number_length(text);
        *to++ = *(length ? "*" : text);
    }
    *to = '\0';
    return to;
}

char *fr_pattern_skeleton(const char *path)
{
    char *skeleton = fr_copy_text(path);
    put_skeleton(skeleton, path, strchr(path, '\0'));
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
    char *pattern = fr_alloc(strlen(path) + 2, 1),
         *to = level < 2 ? mempcpy(pattern, path, (size_t)(name - path))
                         : put_skeleton(pattern, path, name);
    if (level)
        *to = '*';
    else
        stpcpy(put_skeleton(to, name, extension), extension);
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
        FR_AUTO char *pattern = level < PATTERN_LEVELS
                                    ? fr_pattern_widen(path, level)
                                    : fr_format("%s/**", strcmp(mount, "/") == 0 ? "" : mount);
        id = enter_below(paths,
                         level < PATTERN_LEVELS
                             ? limit + (size_t)(level + 1) * (limit / SPARE_FRACTION + 1)
                             : SIZE_MAX,
                         pattern);
        *is_pattern = strcmp(pattern, path) != 0;
    }
    return id;
}

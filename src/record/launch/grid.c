#include "record/launch/grid.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "base/containers/hash.h"
#include "base/text/text.h"
#include "base/text/units.h"
#include "record/launch/secrets.h"

enum { LONGEST_FILE_NAME = 160 };

static size_t name_length(const char *text)
{
    size_t length = 0;
    while (text[length] == '_' || (length ? isalnum : isalpha)((unsigned char)text[length]))
        length++;
    return length;
}

/* The number of axes if there is none. */
static size_t find_axis(const fr_sweep_grid *grid, const char *name, size_t length)
{
    size_t axis = 0;
    while (axis < grid->axes.count && (strncmp(grid->axes.at[axis].name, name, length) != 0 ||
                                       grid->axes.at[axis].name[length]))
        axis++;
    return axis;
}

static int add_value(fr_axis *axis, const char **rest, fr_error *err)
{
    FR_AUTO FR_VEC(char) value = {0};
    const char *at = *rest + strspn(*rest, " ");
    for (; *at && *at != ','; at++) {
        at += at[0] == '\\' && at[1] == ',';
        FR_PUSH(value, *at);
    }
    while (value.count && FR_LAST(value) == ' ')
        value.count--;
    FR_PUSH(value, '\0');
    *rest = *at ? at + 1 : NULL;
    size_t known = axis->values.count;
    if (!*value.at)
        return fr_fail(err, "--param %s has an empty value; remove the spare comma", axis->name);
    if (fr_index_add_text(&axis->values, value.at) != known)
        return fr_fail(err, "--param %s has `%s` twice; use --repeat for repetitions", axis->name,
                       value.at);
    return 0;
}

int fr_sweep_grid_add(fr_sweep_grid *grid, const char *text, fr_error *err)
{
    size_t length = name_length(text);
    if (!length || text[length] != '=' || !text[length + 1])
        return fr_fail(err,
                       "--param needs a name of letters, digits and _, and its values, such as "
                       "n=100,200,400, not `%s`",
                       text);
    if (find_axis(grid, text, length) < grid->axes.count)
        return fr_fail(err, "--param %.*s is given twice; list its values once", (int)length, text);
    FR_PUSH(grid->axes, (fr_axis){.name = fr_format("%.*s", (int)length, text)});
    for (const char *rest = text + length + 1; rest;)
        if (add_value(&FR_LAST(grid->axes), &rest, err) != 0)
            return -1;
    return fr_sweep_grid_size(grid) > FR_MAX_SWEEP_RUNS
               ? fr_fail(err, "the grid has over %s points; give fewer values",
                         fr_show_count(FR_MAX_SWEEP_RUNS).text)
               : 0;
}

void fr_sweep_grid_free(fr_sweep_grid *grid)
{
    FR_EACH (axis, grid->axes) {
        free(axis->name);
        fr_index_free(&axis->values);
    }
    free(grid->axes.at);
}

size_t fr_sweep_grid_size(const fr_sweep_grid *grid)
{
    size_t size = 1;
    FR_EACH (axis, grid->axes)
        size *= axis->values.count;
    return size;
}

const char *fr_sweep_grid_value(const fr_sweep_grid *grid, size_t point, size_t axis)
{
    for (size_t later = axis + 1; later < grid->axes.count; later++)
        point /= grid->axes.at[later].values.count;
    const fr_index *values = &grid->axes.at[axis].values;
    return fr_index_key(values, (uint32_t)(point % values->count));
}

char *fr_sweep_grid_stored_value(const fr_sweep_grid *grid, size_t point, size_t axis)
{
    return fr_value_to_store(grid->axes.at[axis].name, fr_sweep_grid_value(grid, point, axis));
}

/* The length of the name if {NAME} begins at `at`, or 0. */
static size_t placeholder_at(const char *word, const char *at)
{
    size_t length = *at == '{' && (at == word || at[-1] != '$') ? name_length(at + 1) : 0;
    return length && at[length + 1] == '}' ? length : 0;
}

/* The first placeholder of that axis. With the number of axes for `axis`, the first that names no
 * axis. */
static const char *find_placeholder(const fr_sweep_grid *grid, char *const *command, size_t axis)
{
    for (; *command; command++)
        for (const char *at = *command; *at; at++) {
            size_t length = placeholder_at(*command, at);
            if (length && find_axis(grid, at + 1, length) == axis)
                return at;
        }
    return NULL;
}

int fr_sweep_grid_check_command(const fr_sweep_grid *grid, char *const *command, fr_error *err)
{
    for (size_t axis = 0; axis < grid->axes.count; axis++)
        if (!find_placeholder(grid, command, axis))
            return fr_fail(err,
                           "the command has no {%s}, so its values would change nothing; add it, "
                           "or for a variable begin with `env NAME={%s}`",
                           grid->axes.at[axis].name, grid->axes.at[axis].name);
    return 0;
}

char *fr_sweep_grid_stray_name(const fr_sweep_grid *grid, char *const *command)
{
    const char *at = find_placeholder(grid, command, grid->axes.count);
    return at ? fr_format("%.*s", (int)name_length(at + 1) + 2, at) : NULL;
}

fr_texts fr_sweep_grid_command(const fr_sweep_grid *grid, size_t point, char *const *command)
{
    fr_texts words = {0};
    for (; *command; command++) {
        char *word = NULL;
        const char *rest = *command;
        for (const char *at = rest; *at; at++) {
            size_t length = placeholder_at(*command, at), axis = find_axis(grid, at + 1, length);
            if (axis < grid->axes.count) {
                fr_append(&word, "", "%.*s%s", (int)(at - rest), rest,
                          fr_sweep_grid_value(grid, point, axis));
                rest = at + length + strlen("{}");
            }
        }
        fr_append(&word, "", "%s", rest);
        FR_PUSH(words, word);
    }
    FR_PUSH(words, NULL);
    return words;
}

char *fr_sweep_grid_label(const fr_sweep_grid *grid, size_t point)
{
    char *label = NULL;
    for (size_t axis = 0; axis < grid->axes.count; axis++) {
        FR_AUTO char *stored = fr_sweep_grid_stored_value(grid, point, axis),
                     *word = fr_text_shell_word(stored), *printable = fr_text_printable(word);
        fr_append(&label, " ", "%s=%s", grid->axes.at[axis].name, printable);
    }
    return label;
}

/* The axis whose name has that place in the alphabet. */
static size_t sorted_axis(const fr_sweep_grid *grid, size_t place)
{
    for (size_t axis = 0;; axis++) {
        size_t before = 0;
        FR_EACH (each, grid->axes)
            before += strcmp(each->name, grid->axes.at[axis].name) < 0;
        if (before == place)
            return axis;
    }
}

char *fr_sweep_grid_file_name(const fr_sweep_grid *grid, size_t point)
{
    FR_AUTO char *name = fr_copy_text("");
    for (size_t place = 0; place < grid->axes.count; place++) {
        size_t axis = sorted_axis(grid, place);
        fr_append(&name, ",", "%s=", grid->axes.at[axis].name);
        FR_AUTO char *value = fr_sweep_grid_stored_value(grid, point, axis);
        for (const unsigned char *at = (unsigned char *)value; *at; at++)
            fr_append(&name, "", isalnum(*at) || strchr("+-._", *at) ? "%c" : "@%02x", *at);
    }
    return strlen(name) <= LONGEST_FILE_NAME
               ? fr_copy_text(name)
               : fr_format("%.*s@@%016" PRIx64, LONGEST_FILE_NAME, name, fr_hash_text(0, name));
}

char *fr_sweep_grid_names(const fr_sweep_grid *grid)
{
    char *names = NULL;
    for (size_t place = 0; place < grid->axes.count; place++)
        fr_append(&names, " ", "%s", grid->axes.at[sorted_axis(grid, place)].name);
    return names;
}

#include "queue/cluster/includes.h"

#include <string.h>
#include <sys/stat.h>

#include "base/text/file.h"
#include "queue/cluster.h"

enum { MOST_DEPTH = 8, MOST_FILES = 1000 };

/* What follows the word Include, or NULL for a line of another kind, which stays as it is. */
static const char *included_name(char *line)
{
    static const char word[] = "Include";
    line += strspn(line, " \t");
    if (strncasecmp(line, word, strlen(word)) != 0 || !strchr(" \t", line[strlen(word)]))
        return NULL;
    line += strlen(word);
    line[strcspn(line, "#")] = '\0';
    char *name = fr_trim(line);
    size_t size = strlen(name);
    if (size < 2 || *name != '"' || name[size - 1] != '"')
        return name;
    name[size - 1] = '\0';
    return name + 1;
}

static int add_file(fr_joined_text *joined, const char *path, size_t depth, fr_error *err);

static int include(fr_joined_text *joined, const char *path, size_t line, const char *name,
                   size_t depth, fr_error *err)
{
    if (depth == MOST_DEPTH || ++joined->files > MOST_FILES)
        return fr_fail(err,
                       "%s:%zu: files include each other over 8 deep, or over 1,000 times; check "
                       "that none includes itself",
                       path, line);
    const char *slash = strrchr(path, '/');
    FR_AUTO char *inner = *name == '/' ? fr_copy_text(name)
                          : slash      ? fr_format("%.*s/%s", (int)(slash - path), path, name)
                                       : fr_format("./%s", name);
    struct stat found;
    return stat(inner, &found) == 0 && S_ISREG(found.st_mode)
               ? add_file(joined, inner, depth + 1, err)
               : fr_fail(err,
                         "%s:%zu: Include names `%.200s`, which is no file; copy that too, or "
                         "give the output of `scontrol show topology`",
                         path, line, inner);
}

static int add_file(fr_joined_text *joined, const char *path, size_t depth, fr_error *err)
{
    FR_AUTO char *text = fr_batch_cluster_built_in(path);
    text = text ? text : fr_text_file_load(path, FR_MAX_DESCRIPTION_BYTES, err);
    int status = text ? 0 : -1;
    bool begins = true;
    size_t number = 1;
    for (char *rest = text; rest && !status; number++) {
        char *line = strsep(&rest, "\n");
        const char *name = included_name(line);
        if (begins)
            FR_PUSH(joined->origins,
                    (fr_line_origin){joined->lines + 1, number, fr_copy_text(path)});
        begins = name;
        size_t size = strlen(line);
        if (name) {
            status = include(joined, path, number, name, depth, err);
        } else if (joined->text.count + size > FR_MAX_DESCRIPTION_BYTES) {
            status = fr_fail(err, "%s:%zu: the files hold over 64 MB together; include fewer", path,
                             number);
        } else {
            FR_RESERVE(joined->text, joined->text.count + size + 2);
            memcpy(stpcpy(joined->text.at + joined->text.count, line), "\n", 2);
            joined->text.count += size + 1;
            joined->lines++;
        }
    }
    return status;
}

int fr_join_includes(const char *path, fr_joined_text *joined, fr_error *err)
{
    return add_file(joined, path, 0, err);
}

void fr_joined_text_free(fr_joined_text *joined)
{
    FR_EACH (origin, joined->origins)
        free(origin->path);
    FR_FREE(joined->origins.at, joined->text.at);
}

char *fr_joined_text_place(const fr_joined_text *joined, size_t line)
{
    const fr_line_origin *origin = &FR_LAST(joined->origins);
    while (origin > joined->origins.at && origin->from > line)
        origin--;
    return fr_format("%s:%zu", origin->path, origin->line + line - origin->from);
}

/* A description's text, with the files that its Include lines name in their places. */
#ifndef FR_QUEUE_CLUSTER_INCLUDES_H
#define FR_QUEUE_CLUSTER_INCLUDES_H

#include "base/error.h"
#include "base/memory.h"

/* From line `from` of the joined text on, the lines are those of `path` from `line` on. */
typedef struct {
    size_t from, line;
    char *path;
} fr_line_origin;

typedef struct {
    FR_VEC(char) text; /* ends in a zero */
    FR_VEC(fr_line_origin) origins;
    size_t lines, files;
} fr_joined_text;

/* The path may name a built-in machine.
 * A relative name starts from the folder of the file that has it. The result must be all zeros;
 * free it either way. */
int fr_join_includes(const char *path, fr_joined_text *joined, fr_error *err);
void fr_joined_text_free(fr_joined_text *joined);
/* "file:line" for a line of the joined text. The caller frees it. */
char *fr_joined_text_place(const fr_joined_text *joined, size_t line);

#endif

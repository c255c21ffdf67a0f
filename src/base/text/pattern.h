/* Numbered files as one pattern: dump.7.h5 and dump.8.h5 are dump.*.h5. */
#ifndef FR_BASE_TEXT_PATTERN_H
#define FR_BASE_TEXT_PATTERN_H
#include "base/containers/index.h"

/* The path with a star for each number: 7, 0.5 or 1e-05. The caller frees it. */
char *fr_pattern_skeleton(const char *path);
/* Of two paths or patterns with one skeleton: stars where they differ. The caller frees it. */
char *fr_pattern_merge(const char *a, const char *b);

/* Level 0 stars the numbers in the name, but not an extension such as .h5; 1 the whole name; and 2
 * also the numbers in the folders. The caller frees it. */
char *fr_pattern_widen(const char *path, int level);

/* Adds a path to a table of bounded size. Past `limit` entries a new path is entered under ever
 * wider patterns, and at last as all that lies under `mount`; *is_pattern says so. */
uint32_t fr_pattern_enter(fr_index *paths, size_t limit, const char *path, const char *mount,
                          bool *is_pattern);

#endif

/* Paths of files and folders. */
#ifndef FR_BASE_SYSTEM_PATH_H
#define FR_BASE_SYSTEM_PATH_H

#include <stdbool.h>
#include <sys/types.h>

/* An absolute path, with the links resolved in as much of it as exists. The caller frees it. */
char *fr_path_resolve(const char *path);

/* Creates the folder and those above it, where they are missing. A failure shows at the first use.
 */
void fr_path_make_folders(const char *folder, mode_t mode);

bool fr_path_is_folder(const char *path);

/* Whether both exist, and `inner` is `outer` under any name or lies within it. */
bool fr_path_holds(const char *outer, const char *inner);

#endif

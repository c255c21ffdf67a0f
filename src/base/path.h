/* Paths that may be of another machine. */
#ifndef FR_BASE_PATH_H
#define FR_BASE_PATH_H

/* An absolute path, with the links resolved in as much of it as exists. The caller frees it. */
char *fr_path_resolve(const char *path);

#endif

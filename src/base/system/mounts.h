/* A host's mount points and the types of their file systems. */
#ifndef FR_BASE_SYSTEM_MOUNTS_H
#define FR_BASE_SYSTEM_MOUNTS_H
#include <sys/types.h>

#include "base/memory.h"

typedef struct {
    char *point, *type;
} fr_mount;
typedef FR_VEC(fr_mount) fr_mounts;

/* Reads a file laid out as /proc/PID/mountinfo. Keeps the old list if that has no mounts. */
void fr_mounts_read(fr_mounts *mounts, const char *path);
/* The mount that an absolute path lies on; one with empty texts if there is none. */
fr_mount fr_mounts_find(const fr_mounts *mounts, const char *path);
void fr_mounts_free(fr_mounts *mounts);

#endif

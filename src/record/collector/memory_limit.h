/* How much memory a process may have, and whether the kernel has killed any for the lack of it. */
#ifndef FR_RECORD_COLLECTOR_MEMORY_LIMIT_H
#define FR_RECORD_COLLECTOR_MEMORY_LIMIT_H

#include "base/common.h"

typedef struct {
    uint64_t bytes; /* the lowest limit of its cgroups, or else all of the host's memory */
    uint64_t group; /* alike for those that share that limit; 0 for the host */
    char *kills_file; /* that counts them, or NULL; the caller frees it */
} fr_memory_limit;

/* `cgroups` is the text of /proc/PID/cgroup, and `root` is where cgroups are mounted. */
fr_memory_limit fr_memory_limit_of(const char *cgroups, const char *root);
uint64_t fr_memory_kills(const fr_memory_limit *limit);

#endif

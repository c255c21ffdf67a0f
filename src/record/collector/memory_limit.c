#include "record/collector/memory_limit.h"

#include <string.h>
#include <unistd.h>

#include "base/containers/hash.h"
#include "format/host.h"
#include "record/collector/proc.h"

/* Without a limit, version 2 has "max" and version 1 a huge number. */
static uint64_t read_limit(const char *folder, const char *name)
{
    char text[32];
    FR_AUTO char *path = fr_format("%s/%s", folder, name);
    fr_read_small_file(path, text, sizeof text);
    uint64_t bytes = strtoull(text, NULL, 10);
    return bytes ? bytes : UINT64_MAX;
}

/* A line is "ID:CONTROLLERS:PATH". Version 2 names no controllers. In a container the path may be
 * the host's, and then only the root of the mount is found. */
fr_memory_limit fr_memory_limit_of(const char *cgroups, const char *root)
{
    fr_memory_limit limit = {(uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)getpagesize(), 0, NULL};
    const char *old = strstr(cgroups, ":memory:/"), *line = old ? old : strstr(cgroups, "::/");
    if (!line)
        return limit;
    line = strchr(line, '/');
    FR_AUTO char *folder =
        fr_format("%s%s%.*s", root, old ? "/memory" : "", (int)strcspn(line, "\n"), line);
    for (char *end = folder + strlen(folder); end && end >= folder + strlen(root);
         end = strrchr(folder, '/')) {
        *end = '\0';
        uint64_t bytes = read_limit(folder, old ? "memory.limit_in_bytes" : "memory.max");
        if (bytes <= limit.bytes) {
            limit.bytes = bytes;
            limit.group = fr_hash_text(0, folder) | 1;
        }
        char *kills = fr_format("%s/memory.%s", folder, old ? "oom_control" : "events");
        if (!limit.kills_file && access(kills, R_OK) == 0)
            limit.kills_file = kills;
        else
            free(kills);
    }
    return limit;
}

uint64_t fr_memory_kills(const fr_memory_limit *limit)
{
    char text[1 << 13];
    fr_read_small_file(limit->kills_file ? limit->kills_file : "/proc/vmstat", text, sizeof text);
    return fr_proc_number(text, "\noom_kill ");
}

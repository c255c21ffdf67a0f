#include "record/collector/topology.h"

#include <hwloc.h>
#include <stdio.h>
#include <string.h>

enum { MOST_NODES = 1024 };

typedef FR_VEC(uint64_t) numbers;

static uint64_t index_above(hwloc_topology_t topology, hwloc_obj_type_t type, hwloc_obj_t cpu,
                            uint64_t otherwise)
{
    hwloc_obj_t above = hwloc_get_ancestor_obj_by_type(topology, type, cpu);
    return above ? above->logical_index : otherwise;
}

unsigned fr_put_topology(fr_bytes *records, const char *description)
{
    hwloc_topology_t topology;
    if (hwloc_topology_init(&topology) != 0)
        return 0;
    /* This one would move the collector from CPU to CPU, and so disturb each rank. */
    hwloc_topology_set_components(topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
    hwloc_topology_set_cache_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_NONE);
    FR_AUTO numbers cpus = {0};
    unsigned nodes = 0;
    if ((!description || hwloc_topology_set_synthetic(topology, description) == 0) &&
        hwloc_topology_load(topology) == 0) {
        for (hwloc_obj_t cpu = NULL;
             (cpu = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_PU, cpu));) {
            FR_PUSH(cpus, cpu->os_index);
            FR_PUSH(cpus, index_above(topology, HWLOC_OBJ_CORE, cpu, cpu->logical_index));
            FR_PUSH(cpus, (uint64_t)fr_max(hwloc_bitmap_first(cpu->nodeset), 0));
            FR_PUSH(cpus, index_above(topology, HWLOC_OBJ_PACKAGE, cpu, 0));
        }
        fr_record_put(records, FR_RECORD_TOPOLOGY, cpus.at, cpus.count, FR_NOTHING);
        nodes = (unsigned)hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_NUMANODE);
    }
    hwloc_topology_destroy(topology);
    return nodes;
}

/* A line has words such as anon=3, N0=2, N1=1 and kernelpagesize_kB=4. Libraries are left out:
 * their pages lie wherever they were first read. */
static void add_mapping(numbers *bytes, const char *line)
{
    const char *size = strstr(line, " kernelpagesize_kB=");
    uint64_t page_bytes = 1024 * (size ? strtoull(strchr(size, '=') + 1, NULL, 10) : 4);
    if (strstr(line, " file=") && !strstr(line, " anon="))
        return;
    for (const char *word = line; (word = strstr(word + 1, " N"));) {
        char *end;
        uint64_t node = strtoull(word + 2, &end, 10);
        if (end == word + 2 || *end != '=' || node >= MOST_NODES)
            continue;
        FR_EXTEND(*bytes, node + 2);
        bytes->at[node + 1] += strtoull(end + 1, NULL, 10) * page_bytes;
    }
}

void fr_put_memory_placement(fr_bytes *records, uint32_t process, const char *path)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return;
    FR_AUTO numbers bytes = {0};
    FR_PUSH(bytes, process);
    FR_AUTO char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, file) > 0;)
        add_mapping(&bytes, line);
    if (bytes.count > 1)
        fr_record_put(records, FR_RECORD_MEMORY, bytes.at, bytes.count, FR_NOTHING);
    fclose(file);
}

/* A host's cores and NUMA nodes, and where a process's memory lies among them. */
#ifndef FR_RECORD_COLLECTOR_TOPOLOGY_H
#define FR_RECORD_COLLECTOR_TOPOLOGY_H
#include "format/record.h"

/* Adds an FR_RECORD_TOPOLOGY for this host, or for one that hwloc makes up from a `description`.
 * Returns its number of NUMA nodes; 0, and no record, if hwloc fails. */
unsigned fr_put_topology(fr_bytes *records, const char *description);
/* Adds an FR_RECORD_MEMORY from a file laid out as /proc/PID/numa_maps. */
void fr_put_memory_placement(fr_bytes *records, uint32_t process, const char *path);

#endif

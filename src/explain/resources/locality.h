/* Where the threads of a job ran, and how they shared the cores of their hosts. */
#ifndef FR_EXPLAIN_RESOURCES_LOCALITY_H
#define FR_EXPLAIN_RESOURCES_LOCALITY_H

#include "trace/trace.h"

typedef struct {
    uint32_t location;
    uint32_t cpu; /* that it was on the longest; FR_NONE if it was never seen */
    uint32_t core, numa_node; /* of that CPU, or FR_NONE */
    uint32_t cpu_count;
    uint64_t migrations, numa_moves;
} fr_thread_placement;

typedef struct {
    uint32_t threads, ranks; /* that work at once */
    uint32_t cpus, cores, numa_nodes; /* 0 if unknown */
    uint32_t allowed_cpus; /* that any of its ranks may use, or that a thread was seen on */
    uint32_t most_threads; /* of one rank */
    uint32_t used_cores;
    double doubled_ns; /* that its cores had two working threads or more, summed over the cores */
} fr_host_use;

typedef struct {
    FR_VEC(fr_thread_placement) threads; /* the working ones */
    fr_host_use *hosts;
    double
        *remote_shares; /* for each process: of its memory, on nodes where it did not run; or NaN */
} fr_locality;

/* Fewer threads would mend it. With more ranks than CPUs, they would not. */
static inline bool fr_has_too_many_threads(const fr_host_use *host)
{
    return host->cpus && host->ranks <= host->cpus && host->threads > host->cpus;
}

/* One for each host. The caller frees it. */
fr_host_use *fr_count_hosts(const fr_trace *trace);
fr_locality fr_locality_find(const fr_trace *trace);
void fr_locality_free(fr_locality *locality);
/* The options that give each of the host's threads a core. The caller frees it. */
char *fr_binding_advice(const fr_trace *trace, const fr_host_use *host);

#endif

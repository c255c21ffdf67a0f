/* The system load of a job: what the kernel counted for its processes and on its hosts. */
#ifndef FR_EXPLAIN_RESOURCES_LOAD_H
#define FR_EXPLAIN_RESOURCES_LOAD_H
#include "trace/trace.h"

/* What the counters of load.h rose by in a stretch. A load average and a number of CPUs are those
 * at its end. */
typedef struct {
    double counters[FR_LOAD_COUNT];
} fr_load_change;

typedef struct {
    bool measured;
    size_t intervals; /* of equal length; no more than there are samples */
    int64_t interval_ns;
    /* For each process and host: the whole time, and then each interval. */
    fr_load_change *processes, *hosts;
    fr_load_change job; /* all processes, the whole time */
    /* Of the processes and their children, read and written. */
    bool has_bytes;
    double kernel_bytes[2], device_bytes[2], recorded_bytes[2], other_bytes[2], missed_bytes[2];
} fr_system_load;

fr_system_load fr_system_load_find(const fr_trace *trace);
void fr_system_load_free(fr_system_load *load);

/* During the whole trace. */
fr_load_change fr_process_load(const fr_trace *trace, const fr_process *process);

/* Of all hosts, with whatever else ran there. */
double fr_huge_faults(const fr_trace *trace);

/* A host's CPU time during the trace that the run has not used. */
typedef struct {
    double foreign_ns; /* of other processes, and of a hypervisor's other guests */
    double idle_ns;
} fr_host_rest;

/* One for each host. The caller frees them. */
fr_host_rest *fr_rest_of_hosts(const fr_trace *trace);

/* Row 0 is the whole time. */
static inline const double *fr_load_row(const fr_system_load *load, const fr_load_change *table,
                                        size_t member, size_t row)
{
    return table[member * (load->intervals + 1) + row].counters;
}

/* All the time of a host's CPUs. */
static inline double fr_host_time(const double *counters)
{
    return counters[FR_HOST_USER_NS] + counters[FR_HOST_SYSTEM_NS] + counters[FR_HOST_IO_WAIT_NS] +
           counters[FR_HOST_STOLEN_NS] + counters[FR_HOST_IDLE_NS];
}

#endif

/* The counters that FR_RECORD_LOAD, FR_RECORD_HOST_LOAD and FR_RECORD_ENERGY store, in this order:
 * add to the ends only. All but the load average and resident memory count up from an arbitrary
 * start. */
#ifndef FR_FORMAT_LOAD_H
#define FR_FORMAT_LOAD_H

typedef enum {
    FR_LOAD_USER_NS,
    FR_LOAD_SYSTEM_NS,
    FR_LOAD_IO_WAIT_NS, /* asleep inside file calls */
    FR_LOAD_VOLUNTARY_SWITCHES,
    FR_LOAD_FORCED_SWITCHES,
    FR_LOAD_MINOR_FAULTS,
    FR_LOAD_MAJOR_FAULTS,
    /* Bytes, each as read and then written. The kernel's include those of children that ended. */
    FR_LOAD_KERNEL_READ,
    FR_LOAD_KERNEL_WRITTEN,
    FR_LOAD_DEVICE_READ,
    FR_LOAD_DEVICE_WRITTEN,
    FR_LOAD_RECORDED_READ,
    FR_LOAD_RECORDED_WRITTEN,
    FR_LOAD_OTHER_READ, /* sockets, pipes, terminals, /proc and MPI's own files */
    FR_LOAD_OTHER_WRITTEN,
    FR_LOAD_HAS_KERNEL_BYTES, /* 1 or 0 */
    FR_LOAD_CYCLES, /* in user code; these stay 0 where the kernel has no such counters */
    FR_LOAD_INSTRUCTIONS,
    FR_LOAD_CACHE_MISSES,
    /* To a standard output or error that is no file. The calls that may reach the kernel are timed.
     */
    FR_LOAD_PRINTED_BYTES,
    FR_LOAD_FORMATTED_BYTES, /* by those calls themselves */
    FR_LOAD_PRINTING_NS,
    FR_LOAD_RESIDENT_BYTES, /* 0 if not measured */
    FR_LOAD_ANONYMOUS_BYTES, /* of those, what belongs to no file and is not shared */
    FR_LOAD_COUNT
} fr_load_counter;

/* Times are summed over the host's CPUs. */
typedef enum {
    FR_HOST_USER_NS,
    FR_HOST_SYSTEM_NS,
    FR_HOST_IO_WAIT_NS,
    FR_HOST_STOLEN_NS,
    FR_HOST_IDLE_NS,
    FR_HOST_LOAD_PERCENT, /* the one-minute load average, times 100 */
    FR_HOST_CPUS,
    FR_HOST_HUGE_FAULTS, /* page faults that have mapped a huge page */
    FR_HOST_COUNT
} fr_host_counter;

/* In microjoules. The total counts nothing twice: it is the node's, or else the sum of the rest. */
typedef enum {
    FR_ENERGY_TOTAL,
    FR_ENERGY_NODE,
    FR_ENERGY_CPU,
    FR_ENERGY_MEMORY,
    FR_ENERGY_GPU,
    FR_ENERGY_COUNT
} fr_energy_counter;

#endif

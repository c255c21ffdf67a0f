/* A process's hardware counters, where the kernel gives them. */
#ifndef FR_RECORD_SENSORS_COUNTERS_H
#define FR_RECORD_SENSORS_COUNTERS_H
#include <sys/types.h>

#include "base/common.h"

enum { FR_COUNTERS = 3 };

/* Of perf_event_open. */
typedef struct {
    uint32_t type;
    uint64_t config;
    uint64_t period; /* between two overflows, where those are sampled */
} fr_counter_kind;

/* Cycles, instructions and cache misses, in the order of load.h. */
extern const fr_counter_kind fr_hardware_counters[FR_COUNTERS];

/* Counts in user code, also on threads that start later. Returns a descriptor, or -1. */
int fr_counter_open(pid_t pid, fr_counter_kind kind);
/* Scaled up if the counter had to take turns with others; 0 for -1. */
uint64_t fr_counter_read(int fd);

#endif

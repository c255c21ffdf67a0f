/* The program's point-to-point messages: between whom, and how large. */
#ifndef FR_EXPLAIN_RESOURCES_TRAFFIC_H
#define FR_EXPLAIN_RESOURCES_TRAFFIC_H

#include "trace/trace.h"

/* Class 0 holds empty messages, and class k those of 2^(k-1) to 2^k - 1 bytes. */
enum { FR_SIZE_CLASSES = 65 };

typedef struct {
    uint64_t count, bytes;
    uint64_t outside; /* to ranks of another job; these are in no pair */
    FR_VEC(fr_traffic_pair) pairs; /* by sender, then receiver */
    fr_traffic_pair sizes[FR_SIZE_CLASSES];
} fr_traffic;

/* The caller frees pairs.at. */
fr_traffic fr_traffic_count(const fr_trace *trace);

#endif

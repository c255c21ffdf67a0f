/* A job's resident memory over time, against its limits. */
#ifndef FR_EXPLAIN_RESOURCES_MEMORY_H
#define FR_EXPLAIN_RESOURCES_MEMORY_H

#include "trace/trace.h"

typedef struct {
    double last_bytes; /* at the latest reading before it began to end; 0 if not measured */
    double growth_bytes_per_s; /* NAN with too few readings */
    bool grows; /* steadily, up to its end, and by enough to matter */
    /* With all that share its limit: their memory at those readings, and their steady growth. */
    double group_bytes, group_growth_bytes_per_s;
} fr_rank_memory;

typedef struct {
    fr_rank_memory *processes;
    fr_ids growing; /* ranks */
    uint32_t tightest; /* the process that would reach its limit first, or is nearest; or FR_NONE */
    double left_ns; /* until it would, from its last reading; infinite if it does not grow */
} fr_memory_use;

fr_memory_use fr_memory_use_find(const fr_trace *trace);
void fr_memory_use_free(fr_memory_use *use);

/* At a time since the start of the trace; NAN where there is no reading before or none after. */
double fr_resident_bytes_at(const fr_trace *trace, const fr_process *process, int64_t ns);

#endif

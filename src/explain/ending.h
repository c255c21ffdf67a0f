/* How a job ended, and if not well, where each rank was. */
#ifndef FR_EXPLAIN_ENDING_H
#define FR_EXPLAIN_ENDING_H

#include "trace/trace.h"

typedef struct {
    fr_ids blocked; /* locations that did not end well */
    fr_ids missing; /* ranks that were not recorded */
    fr_ids missing_hosts; /* names: those that the job was given, and that have no recorded rank */
    fr_ids deadlock; /* ranks that wait for each other */
    uint32_t first_to_end; /* a location that ended while others still ran, or FR_NONE */
    bool running; /* or the recording stops before the job does */
} fr_job_ending;

fr_job_ending fr_ending_find(const fr_trace *trace);
void fr_ending_free(fr_job_ending *ending);

#endif

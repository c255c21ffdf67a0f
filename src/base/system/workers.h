/* Shares independent jobs among the cores that this process may use. */
#ifndef FR_BASE_SYSTEM_WORKERS_H
#define FR_BASE_SYSTEM_WORKERS_H

#include "base/common.h"

/* The CPUs in the affinity mask, or the number in FORERUN_THREADS. */
size_t fr_worker_count(void);
/* From now on all jobs run on the calling thread. */
void fr_work_alone(void);

typedef void fr_job(void *context, size_t index);
/* Runs the jobs 0 to `count` - 1, starting them in that order, on at most `most_threads` threads,
 * of which the caller's is one. Returns when all are done. */
void fr_share_work(size_t count, size_t most_threads, fr_job *job, void *context);

#endif

/* Logs and clusters for the tests of the batch queue. */
#ifndef FR_TESTS_SUPPORT_BATCH_JOBS_H
#define FR_TESTS_SUPPORT_BATCH_JOBS_H

#include "queue/schedule.h"

/* Each fails the test if the text is refused. */
fr_batch_log batch_log_from(const char *text, const char *columns);
/* From a file whose name ends in m. Returns NULL and fills err. */
fr_batch_cluster *open_cluster_text(const char *text, fr_error *err);
fr_batch_cluster *cluster_from(const char *text);

/* Up to that many jobs, with many ties among their times and sizes. */
fr_batch_log random_batch_log(size_t most_jobs, uint32_t most_nodes);
fr_queue_rules queue_rules(const fr_batch_policy *policy, fr_job_placement placement);

static inline fr_batch_jobs jobs_of(const fr_batch_log *log)
{
    return (fr_batch_jobs){log->jobs.at, log->jobs.count};
}

#endif

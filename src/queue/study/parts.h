/* The steps of a study. */
#ifndef FR_QUEUE_STUDY_PARTS_H
#define FR_QUEUE_STUDY_PARTS_H

#include "queue/study.h"

static inline double fr_since_submit_s(const fr_batch_job *job, int64_t ms)
{
    return (double)(ms - 1000 * job->submit_s) / 1e3;
}

/* The value that this share of them is below or at. It reorders them. NaN for none. */
double fr_queue_quantile(double *values, size_t count, double share);

/* Fills the figures of a scenario that has its schedule. `groups` has each job's. */
void fr_scenario_measure(const fr_queue_study *study, fr_queue_scenario *scenario,
                         uint32_t *const groups[FR_GROUPINGS]);
/* Fills its waits, and holds them against the log's. */
void fr_scenario_describe_waits(const fr_batch_log *log, fr_queue_scenario *scenario);

typedef struct {
    fr_batch_jobs jobs;
    fr_queue_rules rules;
    fr_batch_schedule *schedule; /* to fill, or NULL if the mean response is enough */
    double response_s;
} fr_queue_replay;

/* Runs them side by side, on the cores that this process may use. */
void fr_queue_replay_all(fr_queue_replay *replays, size_t count, const fr_batch_cluster *cluster,
                         fr_progress *progress, const char *task);

fr_break_even fr_break_even_find(const fr_queue_question *asked, double strict_response_s,
                                 fr_progress *progress);

#endif

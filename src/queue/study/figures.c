/* A schedule's means, over all jobs and over each group of them. */
#include <math.h>

#include "queue/study/parts.h"

/* Bounded slowdown counts a shorter run as this long, as is usual, or such jobs would decide it. */
#define SHORTEST_RUN_S 10.0

static void add(fr_queue_figures *sum, const fr_queue_figures *one)
{
    sum->jobs++;
    sum->relaxed += one->relaxed;
    sum->sooner += one->sooner;
    sum->later += one->later;
    sum->wait_s += one->wait_s;
    sum->response_s += one->response_s;
    sum->bounded_slowdown += one->bounded_slowdown;
    sum->utilisation += one->utilisation;
    sum->real_jobs += one->real_jobs;
    sum->real_wait_s += one->real_wait_s;
}

/* Turns sums into means. `first` may be the same figures. */
static void divide(fr_queue_figures *sum, const fr_queue_figures *first, double capacity_node_ms)
{
    double jobs = sum->jobs ? (double)sum->jobs : NAN;
    sum->wait_s /= jobs;
    sum->response_s /= jobs;
    sum->bounded_slowdown /= jobs;
    sum->utilisation /= capacity_node_ms;
    sum->real_wait_s /= sum->real_jobs ? (double)sum->real_jobs : NAN;
    sum->gain = 1 - sum->response_s / first->response_s;
}

void fr_scenario_measure(const fr_queue_study *study, fr_queue_scenario *scenario,
                         uint32_t *const groups[FR_GROUPINGS])
{
    const fr_batch_log *log = study->asked.log;
    const fr_queue_scenario *first = &study->scenarios[0];
    const fr_batch_schedule *schedule = &scenario->schedule;
    for (size_t by = 0; by < FR_GROUPINGS; by++)
        scenario->groups[by] = FR_NEW(fr_queue_figures, study->group_counts[by]);
    for (size_t i = 0; i < log->jobs.count; i++) {
        const fr_batch_job *job = &log->jobs.at[i];
        const fr_job_outcome *outcome = &schedule->jobs[i];
        double run_ms = (double)(outcome->end_ms - outcome->start_ms),
               response_s = fr_since_submit_s(job, outcome->end_ms);
        int order = FR_ORDER(outcome->end_ms, first->schedule.jobs[i].end_ms);
        /* Slowdown is over the log's run time, or a job would look better for running longer. */
        fr_queue_figures one = {.relaxed = outcome->is_relaxed,
                                .sooner = order == -1,
                                .later = order == 1,
                                .wait_s = fr_since_submit_s(job, outcome->start_ms),
                                .response_s = response_s,
                                .bounded_slowdown =
                                    fmax(1, response_s / fmax(job->run_s, SHORTEST_RUN_S)),
                                .utilisation = job->nodes * run_ms,
                                .real_jobs = job->real_wait_s >= 0,
                                .real_wait_s = job->real_wait_s >= 0 ? job->real_wait_s : 0};
        add(&scenario->all, &one);
        for (size_t by = 0; by < FR_GROUPINGS; by++)
            if (groups[by][i] != FR_NONE)
                add(&scenario->groups[by][groups[by][i]], &one);
        scenario->useful_utilisation += 1e3 * job->nodes * job->run_s;
        scenario->rounding_node_ms += (outcome->held_nodes - job->nodes) * run_ms;
    }
    double capacity = fr_capacity_node_ms(study->asked.cluster, schedule);
    scenario->useful_utilisation /= capacity;
    divide(&scenario->all, &first->all, capacity);
    for (size_t by = 0; by < FR_GROUPINGS; by++)
        for (size_t i = 0; i < study->group_counts[by]; i++)
            divide(&scenario->groups[by][i], &first->groups[by][i], capacity);
}

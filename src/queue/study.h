/* What `forerun queue` answers: a scenario for each placement, held against the first. */
#ifndef FR_QUEUE_STUDY_H
#define FR_QUEUE_STUDY_H

#include "base/system/progress.h"
#include "queue/schedule.h"
#include "queue/slowdown.h"

enum { FR_QUEUE_WINDOW_S = 14 * 86400, FR_HOUR_MS = 3600000 };

/* Over some jobs. */
typedef struct {
    size_t jobs, relaxed;
    size_t sooner, later; /* jobs that end before or after they do in the first scenario */
    double wait_s, response_s, bounded_slowdown; /* means; NaN without jobs */
    double utilisation; /* their part of the scenario's */
    double gain; /* the share of the first scenario's mean response that is saved */
    size_t real_jobs; /* with a wait in the log */
    double real_wait_s;
} fr_queue_figures;

typedef enum {
    FR_BY_SIZE,
    FR_BY_USER,
    FR_BY_APPLICATION,
    FR_BY_WINDOW,
    FR_GROUPINGS
} fr_queue_grouping;

/* NaN without values. */
typedef struct {
    double least, median, most;
} fr_queue_spread;

typedef struct {
    double mean_s, median_s, p90_s, most_s;
} fr_queue_waits;

/* Of the jobs that have a wait in the log. */
typedef struct {
    size_t jobs;
    fr_queue_waits real, simulated;
    double median_error_s;
    double close_share; /* within a factor of two, or ten minutes */
    double correlation; /* of the waits' logarithms, or NaN */
} fr_wait_match;

typedef struct {
    fr_job_placement placement;
    fr_batch_schedule schedule;
    fr_queue_figures all, *groups[FR_GROUPINGS];
    fr_queue_waits waits;
    double useful_utilisation; /* without the time that slowdown adds */
    double rounding_node_ms; /* held beyond what jobs asked for */
    double *gains_alone; /* of each window, replayed from an empty machine; NULL in the first */
    fr_queue_spread window_wait_s, window_response_s, window_gain, window_gain_alone;
    fr_wait_match match;
} fr_queue_scenario;

typedef struct {
    double slowdown, gain;
} fr_curve_point;

/* Relaxed placement against the strict one, as one slowdown for all jobs but the marked grows. */
typedef struct {
    FR_VEC(fr_curve_point) points; /* ascending; none unless both were compared */
    double slowdown; /* where the gain ends; NaN if there is none to speak of, or it never ends */
    double first_loss_at, last_gain_at; /* of the slowdowns that were tried, or NaN */
} fr_break_even;

typedef struct {
    uint32_t least_nodes, most_nodes;
} fr_size_class;

typedef struct {
    int64_t begin_s;
    fr_batch_jobs jobs;
    bool is_whole; /* the log goes on past its end */
} fr_queue_window;

typedef struct {
    const fr_batch_log *log;
    const fr_batch_cluster *cluster;
    const fr_slowdowns *slowdowns;
    fr_slowdown_use slowdown_use;
    fr_queue_rules rules; /* but for the placement */
    uint32_t cores_per_node;
    size_t placement_count; /* with none, all that can differ on this machine and log */
    fr_job_placement placements[FR_PLACEMENTS];
    const char *log_name, *machine_name;
} fr_queue_question;

typedef struct {
    fr_queue_question asked;
    FR_VEC(fr_size_class) sizes;
    FR_VEC(fr_queue_window) windows; /* those with jobs */
    size_t whole_windows, group_counts[FR_GROUPINGS];
    size_t rounded_up, can_relax; /* jobs */
    size_t insensitive, marked; /* among those that can relax */
    double mean_slowdown; /* of those that can relax and are not marked */
    double load; /* what jobs hold, over the machine from the first submission to the last */
    size_t scenario_count;
    size_t best; /* the scenario after the first with the most gain; 0 if there is only one */
    fr_queue_scenario scenarios[FR_PLACEMENTS];
    fr_break_even break_even;
} fr_queue_study;

/* Borrows all that the question points to. */
fr_queue_study *fr_queue_study_make(const fr_queue_question *asked, fr_progress *progress);
void fr_queue_study_free(fr_queue_study *study);

static inline const char *fr_queue_scenario_name(const fr_queue_study *study, size_t scenario)
{
    return fr_placement_names[study->scenarios[scenario].placement];
}

/* Whether any job may be relaxed in any scenario. */
static inline bool fr_queue_study_relaxes(const fr_queue_study *study)
{
    return study->can_relax &&
           (study->scenario_count > 1 || study->scenarios[0].placement != FR_PLACE_STRICT);
}

#endif

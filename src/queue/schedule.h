/* Replays jobs through a scheduler. Times are milliseconds on the log's clock. */
#ifndef FR_QUEUE_SCHEDULE_H
#define FR_QUEUE_SCHEDULE_H

#include "queue/cluster.h"
#include "queue/log.h"

typedef struct fr_simulation fr_simulation;

typedef struct {
    const char *name, *words;
    bool ranks_by_wfp;
    /* Starts what may start now, after all of this instant's ends and arrivals. */
    void (*pass)(fr_simulation *sim);
    void (*finish)(fr_simulation *sim); /* may be NULL */
} fr_batch_policy;

extern const fr_batch_policy fr_batch_policy_fcfs, fr_batch_policy_easy,
    fr_batch_policy_conservative, fr_batch_policy_wfp;
/* In any letter case. NULL for an unknown name. */
const fr_batch_policy *fr_batch_policy_find(const char *name);

typedef enum {
    FR_PLACE_STRICT,
    FR_PLACE_RELAXED,
    FR_PLACE_INSENSITIVE, /* only such jobs relax */
    FR_PLACE_WAIT_THEN_RELAX,
    FR_PLACEMENTS
} fr_job_placement;
extern const char *const fr_placement_names[FR_PLACEMENTS];

typedef struct {
    const fr_batch_policy *policy;
    fr_job_placement placement;
    int64_t patience_ms; /* after which wait-then-relax does */
    double wfp_exponent;
    uint32_t most_reservations; /* of conservative backfilling */
    bool has_one_slowdown; /* which then replaces that of every job that is not marked */
    double slowdown;
    bool names_places, keeps_occupancy;
    bool skips_idle; /* the schedule then has no occupancy at all */
} fr_queue_rules;

/* In the order of their submission, and none larger than the cluster's largest job. */
typedef struct {
    const fr_batch_job *at;
    size_t count;
} fr_batch_jobs;

typedef struct {
    int64_t start_ms, end_ms;
    uint32_t held_nodes;
    bool is_relaxed;
} fr_job_outcome;

/* What a node does at an instant. Of the idle ones, those beyond what all waiting jobs need have no
 * demand. Those that waiting jobs would fill, if only they had a place, are lost to the topology.
 * The rest drain: they are too few for any job, or kept for one that is ahead. */
typedef enum {
    FR_NODE_STRICT,
    FR_NODE_RELAXED,
    FR_NODE_FRAGMENTED,
    FR_NODE_DRAINING,
    FR_NODE_NO_DEMAND,
    FR_NODE_STATES
} fr_node_state;

typedef struct {
    double node_ms[FR_NODE_STATES], waiting_job_ms;
} fr_occupancy;

typedef struct {
    fr_job_outcome *jobs;
    int64_t begin_ms, end_ms; /* the first submission and the last end */
    fr_occupancy total;
    int64_t step_ms;
    FR_VEC(fr_occupancy) steps; /* with keeps_occupancy */
    fr_index place_names; /* with names_places, unless the cluster is flat */
    uint32_t *places; /* then each job's number among those */
    bool lacked_reservations; /* more jobs waited than most_reservations */
} fr_batch_schedule;

/* There must be a job. */
fr_batch_schedule fr_batch_schedule_make(fr_batch_jobs jobs, const fr_batch_cluster *cluster,
                                         const fr_queue_rules *rules);
void fr_batch_schedule_free(fr_batch_schedule *schedule);

static inline double fr_capacity_node_ms(const fr_batch_cluster *cluster,
                                         const fr_batch_schedule *schedule)
{
    return cluster->nodes * (double)(schedule->end_ms - schedule->begin_ms);
}

#endif

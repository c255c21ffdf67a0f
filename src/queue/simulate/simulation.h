/* The state that the event loop shares with a policy. */
#ifndef FR_QUEUE_SIMULATE_SIMULATION_H
#define FR_QUEUE_SIMULATE_SIMULATION_H

#include "queue/simulate/backlog.h"

typedef struct {
    int64_t due_ms; /* when its request runs out */
    uint32_t job;
    fr_queue_claim claim;
} fr_running_job;

typedef struct {
    int64_t ms;
    uint32_t slot; /* in `running` */
} fr_job_time;

struct fr_simulation {
    const fr_batch_cluster *cluster;
    const fr_queue_rules *rules;
    fr_batch_schedule schedule;
    fr_backlog backlog;
    int64_t now_ms;
    uint32_t arrived, oldest; /* how many jobs have come, and the first that has not started */
    uint32_t overdue; /* how many have run out of patience, or started */
    uint32_t waiting;
    uint64_t demand_nodes, relaxed_nodes; /* of the waiting jobs, and of the running ones */
    uint64_t *available, *spare[2]; /* what is free now, and two copies for a policy to work in */
    fr_queue_claim claim; /* for a policy to work in */
    FR_VEC(fr_running_job) running;
    fr_ids free_slots;
    FR_VEC(fr_job_time) ends; /* a heap */
    FR_VEC(fr_job_time) dues; /* the latest first */

    /* Since the last pass: the slots of the jobs that ended, and whether a job may now relax. */
    fr_ids ended;
    bool has_new_choices;
    int64_t wake_ms; /* when the policy wants a pass though nothing happens */
    void *policy_state;
};

/* Starts a waiting job now. It copies the claim, whose resources must be free. */
void fr_simulation_start(fr_simulation *sim, uint32_t job, bool relaxed,
                         const fr_queue_claim *claim);

/* Books the time from now until then, in which nothing changes. */
void fr_simulation_account(fr_simulation *sim, int64_t until_ms);

#endif

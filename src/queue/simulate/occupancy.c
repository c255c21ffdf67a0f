/* Books what each node does between two events; schedule.h defines the states. */
#include "queue/simulate/simulation.h"

enum { MOST_STEPS = 1500 };

/* How many idle nodes the waiting jobs that have no place would fill, the largest first. */
static uint64_t count_fragmented(const fr_simulation *sim)
{
    uint64_t left = sim->available[0];
    for (size_t i = sim->backlog.busy.count; sim->cluster->layout && i-- > 0;) {
        const fr_job_class *class = &sim->backlog.all.at[sim->backlog.busy.at[i]];
        uint64_t jobs = (uint64_t)fr_min(class->loosest, (int64_t)(left / class->need.nodes));
        if (jobs && !fr_resources_find(sim->cluster, sim->available, class->request, NULL))
            left -= jobs * class->need.nodes;
    }
    return sim->available[0] - left;
}

static void add(fr_occupancy *sum, const fr_occupancy *part, double times)
{
    for (size_t state = 0; state < FR_NODE_STATES; state++)
        sum->node_ms[state] += part->node_ms[state] * times;
    sum->waiting_job_ms += part->waiting_job_ms * times;
}

/* The schedule's length is not known beforehand, so its steps grow with it. */
static void double_steps(fr_batch_schedule *schedule)
{
    for (size_t i = 0; i < schedule->steps.count; i++) {
        fr_occupancy part = schedule->steps.at[i];
        schedule->steps.at[i] = (fr_occupancy){0};
        add(&schedule->steps.at[i / 2], &part, 1);
    }
    schedule->steps.count = (schedule->steps.count + 1) / 2;
    schedule->step_ms *= 2;
}

void fr_simulation_account(fr_simulation *sim, int64_t until_ms)
{
    fr_batch_schedule *schedule = &sim->schedule;
    uint64_t idle = sim->available[0], wanted = idle < sim->demand_nodes ? idle : sim->demand_nodes,
             fragmented = count_fragmented(sim);
    fr_occupancy each_ms = {
        {[FR_NODE_STRICT] = (double)(sim->cluster->nodes - idle - sim->relaxed_nodes),
         [FR_NODE_RELAXED] = (double)sim->relaxed_nodes,
         [FR_NODE_FRAGMENTED] = (double)fragmented,
         [FR_NODE_DRAINING] = (double)(wanted - fragmented),
         [FR_NODE_NO_DEMAND] = (double)(idle - wanted)},
        sim->waiting};
    add(&schedule->total, &each_ms, (double)(until_ms - sim->now_ms));
    if (!sim->rules->keeps_occupancy)
        return;
    int64_t from_ms = sim->now_ms - schedule->begin_ms, to_ms = until_ms - schedule->begin_ms;
    while (to_ms > MOST_STEPS * schedule->step_ms)
        double_steps(schedule);
    while (from_ms < to_ms) {
        int64_t step = from_ms / schedule->step_ms,
                end_ms = fr_min(to_ms, (step + 1) * schedule->step_ms);
        FR_EXTEND(schedule->steps, (size_t)step + 1);
        add(&schedule->steps.at[step], &each_ms, (double)(end_ms - from_ms));
        from_ms = end_ms;
    }
}

/* The event loop. At each instant all ends come first, then all arrivals, then one pass. */
#include "queue/simulate/simulation.h"

#include <string.h>
#include <strings.h>

#include "base/containers/heap.h"

const char *const fr_placement_names[FR_PLACEMENTS] = {"strict", "relaxed", "insensitive",
                                                       "wait-then-relax"};

static const fr_batch_policy *const policies[] = {&fr_batch_policy_easy, &fr_batch_policy_fcfs,
                                                  &fr_batch_policy_conservative,
                                                  &fr_batch_policy_wfp};

const fr_batch_policy *fr_batch_policy_find(const char *name)
{
    for (size_t i = 0; i < FR_COUNT(policies); i++)
        if (strcasecmp(policies[i]->name, name) == 0)
            return policies[i];
    return NULL;
}

static bool is_earlier(const void *a, const void *b, const void *context)
{
    (void)context;
    return ((const fr_job_time *)a)->ms < ((const fr_job_time *)b)->ms;
}

static fr_heap ends_of(fr_simulation *sim)
{
    return (fr_heap){sim->ends.at, sizeof(fr_job_time), is_earlier, NULL, NULL};
}

/* Where the slot's due time stands, or belongs. */
static size_t find_due(const fr_simulation *sim, uint32_t slot)
{
    int64_t ms = sim->running.at[slot].due_ms;
    const fr_job_time *dues = sim->dues.at;
    return FR_FIRST_WHERE(i, 0, sim->dues.count,
                          dues[i].ms < ms || (dues[i].ms == ms && dues[i].slot >= slot));
}

void fr_simulation_start(fr_simulation *sim, uint32_t job, bool relaxed,
                         const fr_queue_claim *claim)
{
    const fr_batch_job *own = &sim->backlog.jobs.at[job];
    uint32_t slot = sim->free_slots.count ? sim->free_slots.at[--sim->free_slots.count]
                                          : (uint32_t)sim->running.count;
    FR_EXTEND(sim->running, (size_t)slot + 1);
    fr_running_job *running = &sim->running.at[slot];
    running->job = job;
    running->due_ms =
        sim->now_ms + fr_backlog_stretch_ms(&sim->backlog, job, relaxed, own->request_s);
    running->claim.nodes = claim->nodes;
    running->claim.pieces.count = 0;
    FR_EACH (piece, claim->pieces)
        FR_PUSH(running->claim.pieces, *piece);
    fr_resources_take(sim->available, claim);

    int64_t end_ms = sim->now_ms + fr_backlog_stretch_ms(&sim->backlog, job, relaxed, own->run_s);
    sim->schedule.jobs[job] = (fr_job_outcome){sim->now_ms, end_ms, claim->nodes, relaxed};
    FR_RESERVE(sim->ends, sim->ends.count + 1);
    fr_heap_rise(ends_of(sim), sim->ends.count++, &(fr_job_time){end_ms, slot});
    FR_RESERVE(sim->dues, sim->dues.count + 1);
    size_t at = find_due(sim, slot);
    memmove(sim->dues.at + at + 1, sim->dues.at + at,
            (sim->dues.count++ - at) * sizeof(fr_job_time));
    sim->dues.at[at] = (fr_job_time){running->due_ms, slot};

    fr_backlog_leave(&sim->backlog, job);
    sim->waiting--;
    sim->demand_nodes -= claim->nodes;
    sim->relaxed_nodes += relaxed ? claim->nodes : 0;
    while (sim->oldest < sim->arrived && sim->schedule.jobs[sim->oldest].held_nodes)
        sim->oldest++;
    if (sim->schedule.places) {
        FR_AUTO char *name = sim->cluster->kind->name_place(sim->cluster, claim);
        sim->schedule.places[job] = fr_index_add_text(&sim->schedule.place_names, name);
    }
}

static void end_jobs(fr_simulation *sim)
{
    sim->ended.count = 0;
    while (sim->ends.count && sim->ends.at[0].ms == sim->now_ms) {
        uint32_t slot = sim->ends.at[0].slot;
        fr_heap_remove_first(ends_of(sim), --sim->ends.count);
        const fr_running_job *running = &sim->running.at[slot];
        size_t at = find_due(sim, slot);
        memmove(sim->dues.at + at, sim->dues.at + at + 1,
                (--sim->dues.count - at) * sizeof(fr_job_time));
        fr_resources_give(sim->available, &running->claim);
        sim->relaxed_nodes -=
            sim->schedule.jobs[running->job].is_relaxed ? running->claim.nodes : 0;
        FR_PUSH(sim->free_slots, slot);
        FR_PUSH(sim->ended, slot);
    }
}

static int64_t next_arrival_ms(const fr_simulation *sim)
{
    const fr_batch_jobs *jobs = &sim->backlog.jobs;
    return sim->arrived < jobs->count ? 1000 * jobs->at[sim->arrived].submit_s : FR_NEVER;
}

/* When the next waiting job will have waited long enough to relax. */
static int64_t next_overdue_ms(fr_simulation *sim)
{
    if (sim->rules->placement != FR_PLACE_WAIT_THEN_RELAX)
        return FR_NEVER;
    for (; sim->overdue < sim->arrived; sim->overdue++)
        if (!sim->schedule.jobs[sim->overdue].held_nodes &&
            sim->backlog.positions[sim->overdue].leaf[true] != FR_NONE)
            return 1000 * sim->backlog.jobs.at[sim->overdue].submit_s + sim->rules->patience_ms;
    return FR_NEVER;
}

static void admit_jobs(fr_simulation *sim)
{
    while (next_arrival_ms(sim) == sim->now_ms) {
        uint32_t job = sim->arrived++;
        sim->waiting++;
        sim->demand_nodes += fr_backlog_class(&sim->backlog, job, false)->need.nodes;
        fr_backlog_enter(&sim->backlog, job, false);
        if (sim->rules->placement != FR_PLACE_WAIT_THEN_RELAX)
            fr_backlog_enter(&sim->backlog, job, true);
    }
    sim->has_new_choices = next_overdue_ms(sim) == sim->now_ms;
    while (next_overdue_ms(sim) == sim->now_ms) {
        /* A torus blocks its neighbour's mesh too, so a job that still preferred a torus would
         * never meet a mesh that helps. */
        if (sim->cluster->kind->relaxes_always)
            fr_backlog_leave(&sim->backlog, sim->overdue);
        fr_backlog_enter(&sim->backlog, sim->overdue++, true);
    }
}

static void release(fr_simulation *sim)
{
    if (sim->rules->policy->finish)
        sim->rules->policy->finish(sim);
    FR_EACH (each, sim->running)
        free(each->claim.pieces.at);
    fr_backlog_free(&sim->backlog);
    FR_FREE(sim->available, sim->claim.pieces.at, sim->running.at, sim->free_slots.at, sim->ends.at,
            sim->dues.at, sim->ended.at);
}

fr_batch_schedule fr_batch_schedule_make(fr_batch_jobs jobs, const fr_batch_cluster *cluster,
                                         const fr_queue_rules *rules)
{
    fr_simulation sim = {.cluster = cluster,
                         .rules = rules,
                         .schedule = {FR_NEW(fr_job_outcome, jobs.count),
                                      1000 * jobs.at[0].submit_s, .step_ms = 1000},
                         .backlog = fr_backlog_make(jobs, cluster, rules),
                         .now_ms = 1000 * jobs.at[0].submit_s,
                         .available = FR_NEW(uint64_t, 3 * cluster->width),
                         .wake_ms = FR_NEVER};
    memcpy(sim.available, cluster->empty, cluster->width * sizeof *sim.available);
    sim.spare[0] = sim.available + cluster->width;
    sim.spare[1] = sim.available + 2 * cluster->width;
    if (rules->names_places && cluster->layout)
        sim.schedule.places = FR_NEW(uint32_t, jobs.count);
    for (int64_t next_ms = sim.now_ms; next_ms != FR_NEVER;) {
        if (!rules->skips_idle)
            fr_simulation_account(&sim, next_ms);
        sim.now_ms = next_ms;
        end_jobs(&sim);
        admit_jobs(&sim);
        rules->policy->pass(&sim);
        next_ms = fr_min(fr_min(next_arrival_ms(&sim), next_overdue_ms(&sim)),
                         fr_min(sim.ends.count ? sim.ends.at[0].ms : FR_NEVER, sim.wake_ms));
    }
    sim.schedule.end_ms = sim.now_ms;
    release(&sim);
    return sim.schedule;
}

void fr_batch_schedule_free(fr_batch_schedule *schedule)
{
    FR_FREE(schedule->jobs, schedule->steps.at, schedule->places);
    fr_index_free(&schedule->place_names);
    *schedule = (fr_batch_schedule){0};
}

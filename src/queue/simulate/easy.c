/* The policies in which only the head of the queue has a claim: FCFS, EASY, and WFP, which is EASY
 * in another order. */
#include <string.h>

#include "queue/simulate/simulation.h"

static uint32_t find_head(const fr_simulation *sim)
{
    const fr_backlog *backlog = &sim->backlog;
    if (!sim->rules->policy->ranks_by_wfp)
        return sim->waiting ? sim->oldest : FR_NONE;
    fr_pick pick = fr_no_pick;
    for (size_t i = backlog->busy.count; i-- > 0;)
        fr_backlog_pick(backlog, &backlog->all.at[backlog->busy.at[i]], sim->now_ms, FR_NEVER,
                        &pick);
    return pick.job;
}

/* Leaves its claim in sim->claim. */
static bool has_place(fr_simulation *sim, uint32_t job, bool relaxed, const uint64_t *available)
{
    return fr_resources_find(sim->cluster, available,
                             fr_backlog_class(&sim->backlog, job, relaxed)->request, &sim->claim);
}

/* Returns the head that is left, or FR_NONE. */
static uint32_t start_heads(fr_simulation *sim)
{
    for (;;) {
        uint32_t head = find_head(sim);
        if (head == FR_NONE)
            return head;
        bool strict = fr_backlog_holds(&sim->backlog, head, false) &&
                      has_place(sim, head, false, sim->available);
        if (!strict && !(fr_backlog_holds(&sim->backlog, head, true) &&
                         has_place(sim, head, true, sim->available)))
            return head;
        fr_simulation_start(sim, head, !strict, &sim->claim);
    }
}

/* Returns when the head will fit, by the requests, and leaves in `extra` what is then free beside
 * it. */
static int64_t reserve(fr_simulation *sim, uint32_t head, uint64_t *extra)
{
    bool ways[2] = {fr_backlog_holds(&sim->backlog, head, false),
                    fr_backlog_holds(&sim->backlog, head, true)};
    uint32_t nodes = fr_backlog_class(&sim->backlog, head, false)->need.nodes;
    memcpy(extra, sim->available, sim->cluster->width * sizeof *extra);
    for (size_t i = sim->dues.count; i-- > 0;) {
        const fr_job_time *due = &sim->dues.at[i];
        fr_resources_give(extra, &sim->running.at[due->slot].claim);
        if (extra[0] < nodes || (i && due[-1].ms == due->ms))
            continue;
        if ((ways[0] && has_place(sim, head, false, extra)) ||
            (ways[1] && has_place(sim, head, true, extra))) {
            fr_resources_take(extra, &sim->claim);
            return due->ms;
        }
    }
    return FR_NEVER; /* not reached: every job fits the empty machine */
}

/* The first job that fits now, and either ends within the limit or fits into `lasting`. Free
 * resources only shrink during a pass, so asking again after each start equals one walk along the
 * queue. */
static uint32_t find_filler(const fr_simulation *sim, const uint64_t *lasting, int64_t limit_ms)
{
    const fr_backlog *backlog = &sim->backlog;
    fr_pick pick = fr_no_pick;
    FR_EACH (number, backlog->busy) {
        const fr_job_class *class = &backlog->all.at[*number];
        if (class->need.nodes > sim->available[0])
            break;
        /* Looking for a place costs more than looking for a job that would be worth one. */
        fr_pick any = pick, brief = pick;
        fr_backlog_pick(backlog, class, sim->now_ms, limit_ms, &brief);
        if (class->need.nodes <= lasting[0])
            fr_backlog_pick(backlog, class, sim->now_ms, FR_NEVER, &any);
        if (any.job != pick.job && fr_resources_find(sim->cluster, lasting, class->request, NULL))
            pick = any;
        else if (brief.job != pick.job &&
                 fr_resources_find(sim->cluster, sim->available, class->request, NULL))
            pick = brief;
    }
    return pick.job;
}

static void backfill(fr_simulation *sim)
{
    const fr_backlog *backlog = &sim->backlog;
    uint32_t head = start_heads(sim);
    if (sim->waiting < 2 || backlog->all.at[backlog->busy.at[0]].need.nodes > sim->available[0])
        return;
    uint64_t *extra = sim->spare[0], *lasting = sim->spare[1];
    int64_t limit_ms = reserve(sim, head, extra) - sim->now_ms;
    for (;;) {
        memcpy(lasting, extra, sim->cluster->width * sizeof *lasting);
        fr_resources_intersect(sim->cluster, lasting, sim->available);
        uint32_t job = find_filler(sim, lasting, limit_ms);
        if (job == FR_NONE)
            return;
        for (int relaxed = 0; relaxed < 2; relaxed++) {
            bool is_short = fr_backlog_stretch_ms(backlog, job, relaxed,
                                                  backlog->jobs.at[job].request_s) <= limit_ms;
            if (!fr_backlog_holds(backlog, job, relaxed) ||
                !has_place(sim, job, relaxed, is_short ? sim->available : lasting))
                continue;
            if (!is_short)
                fr_resources_take(extra, &sim->claim);
            fr_simulation_start(sim, job, relaxed, &sim->claim);
        }
    }
}

static void serve_in_order(fr_simulation *sim)
{
    start_heads(sim);
}

const fr_batch_policy fr_batch_policy_fcfs = {"fcfs", "first come, first served", false,
                                              serve_in_order, NULL},
                      fr_batch_policy_easy = {"easy", "EASY backfilling", false, backfill, NULL},
                      fr_batch_policy_wfp = {"wfp", "WFP with backfilling", true, backfill, NULL};

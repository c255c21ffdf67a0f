/* A task farm whose master cannot keep up, or that hands out its long tasks last. Fixes: the
 * workers do the master's part of each task; the longest tasks come first. */
#include "replay/changes/farms.h"
#include "explain/findings/search.h"

static const fr_fault slow_master = {
    .symptom = "{ranks} cannot keep up as the master: it spends {mean_time_s} on each of {count} "
               "tasks, most in {work}, while the workers wait in {waits_in}.",
    .remedies = {
        {FR_CHANGE_JOB_SCRIPT, "More ranks gain nothing here, and fewer would take no longer."},
        {FR_CHANGE_CODE, "Let the workers do that part of their tasks themselves."}}};
static const fr_fault long_tasks_last = {
    .symptom =
        "{ranks} hands out long tasks last: of {count} tasks, with {mean_work_s} on average, "
        "one of {time_s} runs on while the other workers have nothing left.",
    .remedies = {{FR_CHANGE_INPUT, "If the tasks may run in any order, put the longest first."},
                 {FR_CHANGE_CODE, "Split the long ones."}},
    .assumption = "The saving assumes that their lengths are known beforehand."};

static int64_t work_ns(const void *search, uint32_t event)
{
    return fr_work_ns(search, event);
}

/* Returns the work of those bursts, and leaves none of it to the later finders. */
static double take_work(fr_search *search, uint32_t after, uint32_t last, fr_tally *pools,
                        uint32_t row)
{
    double sum_ns = 0;
    for (uint32_t event = after + 1; event <= last; event++) {
        int64_t ns = fr_work_ns(search, event);
        fr_tally_add(pools, row, fr_pool_id(search->trace, event), (double)ns);
        fr_add_work(search, event, -ns);
        sum_ns += (double)ns;
    }
    return sum_ns;
}

static void gather_evidence(fr_search *search, fr_finding *candidate, const fr_farms *farms,
                            bool blames_master)
{
    enum { WORKERS, MASTER };
    const fr_trace *trace = search->trace;
    FR_SCOPED(fr_tally) pools = {0};
    fr_evidence *evidence = &candidate->evidence;
    double master_ns = 0, last_ns = 0;
    FR_EACH (farm, *farms) {
        const fr_farm_task *last = farm->tasks.at;
        fr_involve(candidate, fr_location_of(trace, last->handed)->rank);
        master_ns += take_work(search, last->handed, farm->last_answer, &pools, MASTER);
        FR_EACH (task, farm->tasks) {
            double ns = take_work(search, task->received, task->returned, &pools, WORKERS);
            evidence->base += ns;
            if (fr_enter_ns(trace, task->returned) >= fr_enter_ns(trace, last->returned)) {
                last = task;
                last_ns = ns;
            }
        }
        evidence->count += (double)farm->tasks.count;
        evidence->wait_site = fr_pool_of(trace, last->awaited)->site;
    }
    evidence->ns = blames_master ? master_ns : last_ns;
    const fr_tally_cell *top = fr_tally_largest(&pools, blames_master ? MASTER : WORKERS);
    const fr_pool *pool =
        fr_pool_at(trace, (top ? top : fr_tally_largest(&pools, WORKERS))->column);
    fr_blame_work(trace, candidate, fr_top_place(trace, pool), pool->site);
}

/* Either fix sets every worker's time, so the two cannot be combined, and the better one is taken.
 */
void fr_find_farm_faults(fr_search *search)
{
    const fr_trace *trace = search->trace;
    FR_SCOPED(fr_farms) farms = fr_farms_find(trace);
    if (!farms.count)
        return;
    const fr_dealing ways[] = {{work_ns, search, false, false},
                               {work_ns, search, .workers_prepare = true},
                               {work_ns, search, .longest_first = true}};
    double lengths_ns[FR_COUNT(ways)] = {0};
    FR_EACH (farm, farms)
        for (size_t i = 0; i < FR_COUNT(ways); i++)
            lengths_ns[i] += (double)fr_farm_deal(trace, farm, ways[i], NULL);
    size_t best = lengths_ns[1] <= lengths_ns[2] ? 1 : 2;
    uint32_t id = fr_candidate_for(search, 0, FR_PLACE_UNKNOWN);
    fr_finding *candidate = &search->candidates.at[id];
    candidate->estimate_ns = lengths_ns[0] - lengths_ns[best];
    FR_EACH (farm, farms)
        fr_farm_deal(trace, farm, ways[best], &candidate->fix);
    gather_evidence(search, candidate, &farms, ways[best].workers_prepare);
    if (!fr_is_promising(search, candidate))
        return;
    candidate->kind = ways[best].workers_prepare ? "master" : "task-order";
    candidate->fault = ways[best].workers_prepare ? &slow_master : &long_tasks_last;
}

#include "queue/simulate/lanes.h"

#include <math.h>
#include <string.h>

#include "base/map.h"

static double stretch_of(const fr_lanes *lanes, uint32_t job)
{
    const fr_batch_job *own = &lanes->jobs.at[job];
    return 1 + (lanes->rules->has_one_slowdown && !own->is_marked ? lanes->rules->slowdown
                                                                  : own->slowdown);
}

int64_t fr_lanes_stretch_ms(const fr_lanes *lanes, uint32_t job, bool relaxed, uint32_t length_s)
{
    return relaxed ? llround(1e3 * length_s * stretch_of(lanes, job)) : 1000 * (int64_t)length_s;
}

/* Fills `sizes` with one more than the size's number, for each count of nodes that a job has. */
static void list_sizes(fr_lanes *lanes, const fr_cluster *cluster, fr_map *sizes)
{
    static const unsigned uses[FR_PLACEMENTS] = {FR_USES_STRICT, FR_USES_RELAXED,
                                                 FR_USES_STRICT | FR_USES_RELAXED,
                                                 FR_USES_STRICT | FR_USES_RELAXED};
    fr_ids counts = {0};
    for (size_t i = 0; i < lanes->jobs.count; i++)
        if (!fr_map_get(sizes, lanes->jobs.at[i].nodes)) {
            fr_map_set(sizes, lanes->jobs.at[i].nodes, 1);
            FR_PUSH(counts, lanes->jobs.at[i].nodes);
        }
    fr_ids_make_set(&counts);
    FR_RESERVE(lanes->all, 2 * counts.count);
    for (size_t i = 0; i < counts.count; i++) {
        fr_need need = cluster->kind->need(cluster, counts.at[i]);
        bool is_new = !lanes->all.count || FR_LAST(lanes->all).need.nodes != need.nodes;
        for (int relaxed = 0; is_new && relaxed < 2; relaxed++) {
            fr_lane *lane = &lanes->all.at[lanes->all.count++];
            *lane =
                (fr_lane){need, {&lane->need, relaxed, uses[lanes->rules->placement]}, .leaves = 1};
        }
        fr_map_set(sizes, counts.at[i], (uint32_t)lanes->all.count / 2);
    }
    free(counts.at);
}

static void seat(fr_lanes *lanes, const fr_cluster *cluster, uint32_t job)
{
    const fr_batch_job *own = &lanes->jobs.at[job];
    fr_placement placement = lanes->rules->placement;
    bool relaxes = fr_lane_of(lanes, job, false)->need.can_relax && placement != FR_PLACE_STRICT &&
                   (placement != FR_PLACE_INSENSITIVE || own->is_insensitive),
         takes[2] = {!relaxes || !cluster->kind->relaxes_always ||
                         placement == FR_PLACE_WAIT_THEN_RELAX,
                     relaxes};
    /* WFP's order is that of its root, in which the wait is linear. */
    if (lanes->wfp_weights)
        lanes->wfp_weights[job] = pow(own->nodes, 1 / lanes->rules->wfp_exponent) / own->request_s;
    for (int relaxed = 0; relaxed < 2; relaxed++) {
        fr_lane *lane = fr_lane_of(lanes, job, relaxed);
        lanes->seats[job].leaf[relaxed] = takes[relaxed] ? (uint32_t)lane->jobs.count : FR_NONE;
        if (!takes[relaxed])
            continue;
        FR_PUSH(lane->jobs, job);
        double request_ms = (double)fr_lanes_stretch_ms(lanes, job, relaxed, own->request_s);
        if (lanes->wfp_weights)
            lane->wfp_bound =
                fmax(lane->wfp_bound, lanes->wfp_weights[job] * request_ms * (1 + 1e-9));
    }
}

fr_lanes fr_lanes_make(fr_batch_jobs jobs, const fr_cluster *cluster, const fr_queue_rules *rules)
{
    fr_lanes lanes = {jobs, rules, .seats = FR_NEW(fr_seat, jobs.count),
                      .wfp_weights =
                          rules->policy->ranks_by_wfp ? FR_NEW(double, jobs.count) : NULL};
    fr_map sizes = {0};
    list_sizes(&lanes, cluster, &sizes);
    for (uint32_t job = 0; job < jobs.count; job++) {
        lanes.seats[job].size = fr_map_get(&sizes, jobs.at[job].nodes) - 1;
        seat(&lanes, cluster, job);
    }
    free(sizes.entries);
    for (fr_lane *lane = lanes.all.at; lane < lanes.all.at + lanes.all.count; lane++) {
        while (lane->leaves < lane->jobs.count)
            lane->leaves *= 2;
        lane->least_ms = FR_NEW(int64_t, 2 * lane->leaves);
        for (size_t i = 0; i < 2 * lane->leaves; i++)
            lane->least_ms[i] = FR_NEVER;
    }
    FR_RESERVE(lanes.busy, lanes.all.count);
    return lanes;
}

void fr_lanes_free(fr_lanes *lanes)
{
    for (size_t i = 0; i < lanes->all.count; i++) {
        free(lanes->all.at[i].jobs.at);
        free(lanes->all.at[i].least_ms);
    }
    free(lanes->all.at);
    free(lanes->seats);
    free(lanes->wfp_weights);
    free(lanes->busy.at);
}

static void set_request(fr_lanes *lanes, uint32_t job, bool relaxed, int64_t request_ms)
{
    fr_lane *lane = fr_lane_of(lanes, job, relaxed);
    int64_t *tree = lane->least_ms;
    bool was_busy = tree[1] != FR_NEVER;
    for (size_t at = lane->leaves + lanes->seats[job].leaf[relaxed]; at && tree[at] != request_ms;
         at /= 2) {
        tree[at] = request_ms;
        request_ms = fr_min(request_ms, tree[at ^ 1]);
    }
    if (was_busy == (tree[1] != FR_NEVER))
        return;
    uint32_t number = (uint32_t)(lane - lanes->all.at), *at = lanes->busy.at,
             *end = at + lanes->busy.count;
    while (at < end && *at < number)
        at++;
    if (was_busy) {
        memmove(at, at + 1, (size_t)(end - at - 1) * sizeof *at);
        lanes->busy.count--;
    } else {
        memmove(at + 1, at, (size_t)(end - at) * sizeof *at);
        *at = number;
        lanes->busy.count++;
    }
}

void fr_lanes_enter(fr_lanes *lanes, uint32_t job, bool relaxed)
{
    if (lanes->seats[job].leaf[relaxed] == FR_NONE)
        return;
    fr_lane_of(lanes, job, false)->loosest -= fr_lanes_hold(lanes, job, false);
    fr_lane_of(lanes, job, relaxed)->loosest++;
    set_request(lanes, job, relaxed,
                fr_lanes_stretch_ms(lanes, job, relaxed, lanes->jobs.at[job].request_s));
}

void fr_lanes_leave(fr_lanes *lanes, uint32_t job)
{
    fr_lane_of(lanes, job, fr_lanes_hold(lanes, job, true))->loosest--;
    for (int relaxed = 0; relaxed < 2; relaxed++)
        if (fr_lanes_hold(lanes, job, relaxed))
            set_request(lanes, job, relaxed, FR_NEVER);
}

typedef struct {
    const fr_lanes *lanes;
    const fr_lane *lane;
    int64_t now_ms, limit_ms;
    fr_pick *pick;
} search;

/* Branch and bound: no job below a node is older than its first, or shorter than its minimum. */
static void pick_by_wfp(const search *by, size_t at, size_t span)
{
    const fr_lane *lane = by->lane;
    if (lane->least_ms[at] > by->limit_ms)
        return;
    uint32_t job = lane->jobs.at[at * span - lane->leaves];
    double wait_ms = (double)(by->now_ms - 1000 * by->lanes->jobs.at[job].submit_s),
           priority = wait_ms * (span == 1 ? by->lanes->wfp_weights[job]
                                           : lane->wfp_bound / (double)lane->least_ms[at]);
    if (priority < by->pick->priority || (priority == by->pick->priority && job >= by->pick->job))
        return;
    if (span == 1) {
        *by->pick = (fr_pick){job, priority};
        return;
    }
    pick_by_wfp(by, 2 * at, span / 2);
    pick_by_wfp(by, 2 * at + 1, span / 2);
}

void fr_lanes_pick(const fr_lanes *lanes, const fr_lane *lane, int64_t now_ms, int64_t limit_ms,
                   fr_pick *pick)
{
    limit_ms = fr_min(limit_ms, FR_NEVER - 1);
    if (lanes->wfp_weights) {
        pick_by_wfp(&(search){lanes, lane, now_ms, limit_ms, pick}, 1, lane->leaves);
    } else if (lane->least_ms[1] <= limit_ms) {
        size_t at = 1;
        while (at < lane->leaves)
            at = 2 * at + (lane->least_ms[2 * at] > limit_ms);
        pick->job = (uint32_t)fr_min(pick->job, lane->jobs.at[at - lane->leaves]);
    }
}

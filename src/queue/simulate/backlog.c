#include "queue/simulate/backlog.h"

#include <math.h>
#include <string.h>

#include "base/containers/map.h"

static double stretch_of(const fr_backlog *backlog, uint32_t job)
{
    const fr_batch_job *own = &backlog->jobs.at[job];
    return 1 + (backlog->rules->has_one_slowdown && !own->is_marked ? backlog->rules->slowdown
                                                                    : own->slowdown);
}

int64_t fr_backlog_stretch_ms(const fr_backlog *backlog, uint32_t job, bool relaxed,
                              uint32_t length_s)
{
    return relaxed ? llround(1e3 * length_s * stretch_of(backlog, job)) : 1000 * (int64_t)length_s;
}

/* Maps each count of nodes that a job has to the number of its size, plus one. */
static void list_sizes(fr_backlog *backlog, const fr_batch_cluster *cluster, fr_map *sizes)
{
    static const unsigned uses[FR_PLACEMENTS] = {FR_USES_STRICT, FR_USES_RELAXED,
                                                 FR_USES_STRICT | FR_USES_RELAXED,
                                                 FR_USES_STRICT | FR_USES_RELAXED};
    FR_AUTO fr_ids counts = {0};
    FR_EACH (job, backlog->jobs)
        if (!fr_map_get(sizes, job->nodes)) {
            fr_map_set(sizes, job->nodes, 1);
            FR_PUSH(counts, job->nodes);
        }
    fr_ids_make_set(&counts);
    FR_RESERVE(backlog->all, 2 * counts.count);
    FR_EACH (count, counts) {
        fr_need need = cluster->kind->need(cluster, *count);
        bool is_new = !backlog->all.count || FR_LAST(backlog->all).need.nodes != need.nodes;
        for (int relaxed = 0; is_new && relaxed < 2; relaxed++) {
            fr_job_class *class = &backlog->all.at[backlog->all.count++];
            *class = (fr_job_class){
                need, {&class->need, relaxed, uses[backlog->rules->placement]}, .leaves = 1};
        }
        fr_map_set(sizes, *count, (uint32_t)backlog->all.count / 2);
    }
}

static void assign_classes(fr_backlog *backlog, const fr_batch_cluster *cluster, uint32_t job)
{
    const fr_batch_job *own = &backlog->jobs.at[job];
    fr_job_placement placement = backlog->rules->placement;
    bool relaxes = fr_backlog_class(backlog, job, false)->need.can_relax &&
                   placement != FR_PLACE_STRICT &&
                   (placement != FR_PLACE_INSENSITIVE || own->is_insensitive),
         takes[2] = {!relaxes || !cluster->kind->relaxes_always ||
                         placement == FR_PLACE_WAIT_THEN_RELAX,
                     relaxes};
    /* Taking the root of WFP's priority keeps its order, and makes it linear in the wait. */
    if (backlog->wfp_weights)
        backlog->wfp_weights[job] =
            pow(own->nodes, 1 / backlog->rules->wfp_exponent) / own->request_s;
    for (int relaxed = 0; relaxed < 2; relaxed++) {
        fr_job_class *class = fr_backlog_class(backlog, job, relaxed);
        backlog->positions[job].leaf[relaxed] =
            takes[relaxed] ? (uint32_t) class->jobs.count : FR_NONE;
        if (!takes[relaxed])
            continue;
        FR_PUSH(class->jobs, job);
        double request_ms = (double)fr_backlog_stretch_ms(backlog, job, relaxed, own->request_s);
        if (backlog->wfp_weights)
            class->wfp_bound =
                fmax(class->wfp_bound, backlog->wfp_weights[job] * request_ms * (1 + 1e-9));
    }
}

fr_backlog fr_backlog_make(fr_batch_jobs jobs, const fr_batch_cluster *cluster,
                           const fr_queue_rules *rules)
{
    fr_backlog backlog = {jobs, rules, .positions = FR_NEW(fr_class_position, jobs.count),
                          .wfp_weights =
                              rules->policy->ranks_by_wfp ? FR_NEW(double, jobs.count) : NULL};
    FR_AUTO fr_map sizes = {0};
    list_sizes(&backlog, cluster, &sizes);
    for (uint32_t job = 0; job < jobs.count; job++) {
        backlog.positions[job].size = fr_map_get(&sizes, jobs.at[job].nodes) - 1;
        assign_classes(&backlog, cluster, job);
    }
    FR_EACH (class, backlog.all) {
        while (class->leaves < class->jobs.count)
            class->leaves *= 2;
        class->least_ms = FR_NEW(int64_t, 2 * class->leaves);
        for (size_t i = 0; i < 2 * class->leaves; i++)
            class->least_ms[i] = FR_NEVER;
    }
    FR_RESERVE(backlog.busy, backlog.all.count);
    return backlog;
}

void fr_backlog_free(fr_backlog *backlog)
{
    FR_EACH (each, backlog->all)
        FR_FREE(each->jobs.at, each->least_ms);
    FR_FREE(backlog->all.at, backlog->positions, backlog->wfp_weights, backlog->busy.at);
}

/* The first leaf within the limit, of which there must be one. It climbs from the oldest, so it
 * costs the logarithm of the distance rather than of the log's length. */
static size_t find_leaf(const fr_job_class *class, int64_t limit_ms)
{
    size_t at = class->leaves + class->oldest;
    while (class->least_ms[at] > limit_ms)
        at = (at + 1) >> __builtin_ctzll(at + 1);
    while (at < class->leaves)
        at = 2 * at + (class->least_ms[2 * at] > limit_ms);
    return at - class->leaves;
}

static void set_request(fr_backlog *backlog, uint32_t job, bool relaxed, int64_t request_ms)
{
    fr_job_class *class = fr_backlog_class(backlog, job, relaxed);
    int64_t *tree = class->least_ms;
    bool was_busy = tree[1] != FR_NEVER;
    for (size_t at = class->leaves + backlog->positions[job].leaf[relaxed];
         at && tree[at] != request_ms; at /= 2) {
        tree[at] = request_ms;
        request_ms = fr_min(request_ms, tree[at ^ 1]);
    }
    /* Jobs enter a class in its order. */
    if (tree[1] != FR_NEVER)
        class->oldest =
            was_busy ? find_leaf(class, FR_NEVER - 1) : backlog->positions[job].leaf[relaxed];
    if (was_busy == (tree[1] != FR_NEVER))
        return;
    uint32_t number = (uint32_t)(class - backlog->all.at), *at = backlog->busy.at,
             *end = at + backlog->busy.count;
    while (at < end && *at < number)
        at++;
    if (was_busy) {
        memmove(at, at + 1, (size_t)(end - at - 1) * sizeof *at);
        backlog->busy.count--;
    } else {
        memmove(at + 1, at, (size_t)(end - at) * sizeof *at);
        *at = number;
        backlog->busy.count++;
    }
}

void fr_backlog_enter(fr_backlog *backlog, uint32_t job, bool relaxed)
{
    if (backlog->positions[job].leaf[relaxed] == FR_NONE)
        return;
    fr_backlog_class(backlog, job, false)->loosest -= fr_backlog_holds(backlog, job, false);
    fr_backlog_class(backlog, job, relaxed)->loosest++;
    set_request(backlog, job, relaxed,
                fr_backlog_stretch_ms(backlog, job, relaxed, backlog->jobs.at[job].request_s));
}

void fr_backlog_leave(fr_backlog *backlog, uint32_t job)
{
    fr_backlog_class(backlog, job, fr_backlog_holds(backlog, job, true))->loosest--;
    for (int relaxed = 0; relaxed < 2; relaxed++)
        if (fr_backlog_holds(backlog, job, relaxed))
            set_request(backlog, job, relaxed, FR_NEVER);
}

typedef struct {
    const fr_backlog *backlog;
    const fr_job_class *class;
    int64_t now_ms, limit_ms;
    fr_pick *pick;
} search;

/* Branch and bound: no job in a subtree is older than its first job, or shorter than its
 * minimum. */
static void pick_by_wfp(const search *by, size_t at, size_t span)
{
    const fr_job_class *class = by->class;
    if (class->least_ms[at] > by->limit_ms)
        return;
    uint32_t job = class->jobs.at[at * span - class->leaves];
    double wait_ms = (double)(by->now_ms - 1000 * by->backlog->jobs.at[job].submit_s),
           priority = wait_ms * (span == 1 ? by->backlog->wfp_weights[job]
                                           : class->wfp_bound / (double)class->least_ms[at]);
    if (priority < by->pick->priority || (priority == by->pick->priority && job >= by->pick->job))
        return;
    if (span == 1) {
        *by->pick = (fr_pick){job, priority};
        return;
    }
    pick_by_wfp(by, 2 * at, span / 2);
    pick_by_wfp(by, 2 * at + 1, span / 2);
}

void fr_backlog_pick(const fr_backlog *backlog, const fr_job_class *class, int64_t now_ms,
                     int64_t limit_ms, fr_pick *pick)
{
    limit_ms = fr_min(limit_ms, FR_NEVER - 1);
    if (backlog->wfp_weights) {
        pick_by_wfp(&(search){backlog, class, now_ms, limit_ms, pick}, 1, class->leaves);
    } else if (class->least_ms[1] <= limit_ms && class->jobs.at[class->oldest] < pick->job) {
        pick->job = (uint32_t)fr_min(pick->job, class->jobs.at[find_leaf(class, limit_ms)]);
    }
}

#include <math.h>

#include "base/containers/map.h"
#include "queue/study/parts.h"

/* The jobs of one number of nodes. A tree takes long to say what they need. */
typedef struct {
    uint32_t nodes;
    fr_need need;
    uint32_t class; /* among the study's sizes */
} job_size;

/* The most nodes in a job's class: its partition's, or else the next power of two. */
static uint32_t class_of(const fr_batch_cluster *cluster, fr_need need)
{
    return cluster->kind->has_bits || need.nodes == 1 ? need.nodes
                                                      : 1U << (32 - __builtin_clz(need.nodes - 1));
}

FR_ORDERING(by_nodes, job_size, FR_UP(nodes))

static void group_by_size(fr_queue_study *study, uint32_t *group)
{
    const fr_batch_log *log = study->asked.log;
    const fr_batch_cluster *cluster = study->asked.cluster;
    FR_AUTO FR_VEC(job_size) sizes = {0};
    FR_AUTO fr_map positions = {0}; /* in `sizes`, plus one */
    FR_RESERVE(sizes, 1);
    FR_EACH (job, log->jobs)
        if (fr_map_number(&positions, job->nodes) == sizes.count)
            FR_PUSH(sizes, (job_size){job->nodes, cluster->kind->need(cluster, job->nodes), 0});
    FR_SORT(sizes, by_nodes);
    FR_EACH (size, sizes) {
        uint32_t nodes = cluster->kind->has_bits ? size->need.nodes : size->nodes;
        if (size == sizes.at || class_of(cluster, size->need) != class_of(cluster, size[-1].need))
            FR_PUSH(study->sizes, (fr_size_class){.least_nodes = nodes});
        FR_LAST(study->sizes).most_nodes = nodes;
        size->class = (uint32_t)study->sizes.count - 1;
        fr_map_set(&positions, size->nodes, (uint32_t)(size - sizes.at) + 1);
    }
    FR_EACH (job, log->jobs) {
        const job_size *size = &sizes.at[fr_map_get(&positions, job->nodes) - 1];
        fr_need need = size->need;
        *group++ = size->class;
        study->can_relax += need.can_relax;
        study->insensitive += need.can_relax && job->is_insensitive;
        study->marked += need.can_relax && job->is_marked;
        study->rounded_up += need.nodes > job->nodes;
        study->mean_slowdown += need.can_relax ? job->slowdown : 0;
        study->load += (double)need.nodes * job->run_s;
    }
    int64_t span_s = fr_batch_log_span_s(log);
    study->mean_slowdown /= (double)fr_max((int64_t)(study->can_relax - study->marked), 1);
    study->load /= span_s ? cluster->nodes * (double)span_s : NAN;
}

static void group_by_window(fr_queue_study *study, uint32_t *group)
{
    const fr_batch_log *log = study->asked.log;
    for (size_t i = 0; i < log->jobs.count; i++) {
        const fr_batch_job *job = &log->jobs.at[i];
        int64_t begin_s =
            job->submit_s - (job->submit_s - log->jobs.at[0].submit_s) % FR_QUEUE_WINDOW_S;
        if (!study->windows.count || FR_LAST(study->windows).begin_s != begin_s) {
            bool is_whole = begin_s + FR_QUEUE_WINDOW_S <= FR_LAST(log->jobs).submit_s;
            FR_PUSH(study->windows, (fr_queue_window){begin_s, {job, 0}, is_whole});
            study->whole_windows += is_whole;
        }
        FR_LAST(study->windows).jobs.count++;
        group[i] = (uint32_t)study->windows.count - 1;
    }
}

static void group_jobs(fr_queue_study *study, uint32_t *groups[FR_GROUPINGS])
{
    const fr_batch_log *log = study->asked.log;
    for (size_t by = 0; by < FR_GROUPINGS; by++)
        groups[by] = FR_NEW(uint32_t, log->jobs.count);
    group_by_size(study, groups[FR_BY_SIZE]);
    group_by_window(study, groups[FR_BY_WINDOW]);
    for (size_t i = 0; i < log->jobs.count; i++) {
        groups[FR_BY_USER][i] = log->jobs.at[i].user;
        groups[FR_BY_APPLICATION][i] = log->jobs.at[i].application;
    }
    study->group_counts[FR_BY_SIZE] = study->sizes.count;
    study->group_counts[FR_BY_USER] = log->users.count;
    study->group_counts[FR_BY_APPLICATION] = log->applications.count;
    study->group_counts[FR_BY_WINDOW] = study->windows.count;
}

static void choose_scenarios(fr_queue_study *study)
{
    const fr_queue_question *asked = &study->asked;
    for (size_t i = 0; i < asked->placement_count; i++)
        study->scenarios[study->scenario_count++].placement = asked->placements[i];
    for (fr_job_placement each = 0; !asked->placement_count && each < FR_PLACEMENTS; each++)
        if (each == FR_PLACE_STRICT ||
            (study->can_relax && (each != FR_PLACE_INSENSITIVE ||
                                  (study->insensitive && study->insensitive < study->can_relax))))
            study->scenarios[study->scenario_count++].placement = each;
}

/* Over the whole windows, which come first. */
static fr_queue_spread spread(const fr_queue_study *study, const double *first, size_t stride)
{
    size_t count = study->whole_windows;
    FR_AUTO double *values = FR_NEW(double, count);
    for (size_t i = 0; i < count; i++)
        values[i] = *(const double *)((const char *)first + i * stride);
    fr_queue_spread found = {fr_queue_quantile(values, count, 0),
                             fr_queue_quantile(values, count, 0.5),
                             fr_queue_quantile(values, count, 1)};
    return found;
}

/* A long replay carries its backlog from one window into the next. Replayed alone, each window is
 * an independent sample. */
static void replay_windows(fr_queue_study *study, fr_progress *progress)
{
    size_t count = study->scenario_count, total = count * study->windows.count;
    FR_AUTO fr_queue_replay *replays = FR_NEW(fr_queue_replay, total);
    for (size_t i = 0; i < total; i++) {
        replays[i] = (fr_queue_replay){.jobs = study->windows.at[i / count].jobs,
                                       .rules = study->asked.rules};
        replays[i].rules.placement = study->scenarios[i % count].placement;
    }
    fr_queue_replay_all(replays, total, study->asked.cluster, progress, "replaying each window");
    for (size_t s = 1; s < count; s++) {
        fr_queue_scenario *each = &study->scenarios[s];
        each->gains_alone = FR_NEW(double, study->windows.count);
        for (size_t i = 0; i < study->windows.count; i++)
            each->gains_alone[i] =
                1 - replays[i * count + s].response_s / replays[i * count].response_s;
        each->window_gain_alone = spread(study, each->gains_alone, sizeof(double));
    }
}

fr_queue_study *fr_queue_study_make(const fr_queue_question *asked, fr_progress *progress)
{
    fr_queue_study *study = FR_NEW(fr_queue_study, 1);
    study->asked = *asked;
    uint32_t *groups[FR_GROUPINGS];
    group_jobs(study, groups);
    choose_scenarios(study);
    bool has_relaxed = false;
    fr_queue_replay replays[FR_PLACEMENTS];
    for (size_t s = 0; s < study->scenario_count; s++) {
        replays[s] = (fr_queue_replay){{asked->log->jobs.at, asked->log->jobs.count},
                                       asked->rules,
                                       &study->scenarios[s].schedule,
                                       0};
        replays[s].rules.placement = study->scenarios[s].placement;
        has_relaxed |= study->scenarios[s].placement == FR_PLACE_RELAXED;
    }
    fr_queue_replay_all(replays, study->scenario_count, asked->cluster, progress, "simulating");
    for (size_t s = 0; s < study->scenario_count; s++) {
        fr_queue_scenario *scenario = &study->scenarios[s];
        fr_scenario_measure(study, scenario, groups);
        fr_scenario_describe_waits(asked->log, scenario);
        if (s == 1 || scenario->all.gain > study->scenarios[study->best].all.gain)
            study->best = s;
        const fr_queue_figures *windows = scenario->groups[FR_BY_WINDOW];
        scenario->window_wait_s = spread(study, &windows->wait_s, sizeof *windows);
        scenario->window_response_s = spread(study, &windows->response_s, sizeof *windows);
        scenario->window_gain = spread(study, &windows->gain, sizeof *windows);
    }
    for (size_t by = 0; by < FR_GROUPINGS; by++)
        free(groups[by]);
    if (study->scenario_count > 1)
        replay_windows(study, progress);
    if (has_relaxed && study->scenarios[0].placement == FR_PLACE_STRICT && study->can_relax)
        study->break_even = fr_break_even_find(asked, study->scenarios[0].all.response_s, progress);
    return study;
}

void fr_queue_study_free(fr_queue_study *study)
{
    if (!study)
        return;
    for (fr_queue_scenario *each = study->scenarios;
         each < study->scenarios + study->scenario_count; each++) {
        fr_batch_schedule_free(&each->schedule);
        for (size_t by = 0; by < FR_GROUPINGS; by++)
            free(each->groups[by]);
        free(each->gains_alone);
    }
    FR_FREE(study->sizes.at, study->windows.at, study->break_even.points.at, study);
}

/* Sweeps over the claims in order of time. Where they ask for more cores than there are, each gets
 * the same share of what it asks for. */
#include <math.h>

#include "explain/job/survey.h"

/* Processes without MPI count as using so many cores if they do for this share of their time. Two
 * that overlap for a moment, as in a pipe, do not make the job any wider. */
#define SUSTAINED 0.1

typedef struct {
    int64_t ns;
    const fr_core_claim *claim;
    bool begins;
} edge;
typedef FR_VEC(edge) edges;

FR_ORDERING(by_time, edge, FR_UP(ns), FR_DOWN(begins), FR_UP(claim))

static edges sort_edges(const fr_job_survey *survey)
{
    edges all = {0};
    FR_EACH (claim, survey->claims) {
        FR_PUSH(all, (edge){claim->begin_ns, claim, true});
        FR_PUSH(all, (edge){claim->end_ns, claim, false});
    }
    FR_SORT(all, by_time);
    return all;
}

typedef struct {
    double cores, ns;
} level;

FR_ORDERING(by_cores, level, FR_DOWN(cores))

static double find_peak(const fr_job_survey *survey, edges all)
{
    FR_AUTO FR_VEC(level) levels = {0};
    double asked = 0, by_ranks = 0, peak = 1, total_ns = 0, above_ns = 0;
    FR_EACH (each, all) {
        if (asked > 0) {
            FR_PUSH(levels, (level){asked, (double)(each->ns - each[-1].ns)});
            total_ns += FR_LAST(levels).ns;
            peak = FR_LAST(levels).ns > 0 ? fmax(peak, by_ranks) : peak;
        }
        double change = each->claim->manner != FR_WORKS ? 0
                        : each->begins                  ? each->claim->cores
                                                        : -(double)each->claim->cores;
        asked += change;
        by_ranks += survey->job->steps.at[each->claim->step].ranks ? change : 0;
    }
    FR_SORT(levels, by_cores);
    FR_EACH (each, levels) {
        above_ns += each->ns;
        if (above_ns >= SUSTAINED * total_ns)
            return fmax(peak, each->cores);
    }
    return peak;
}

/* A batch system counts hardware threads, of which a job need use only one on each core. */
static void find_cores(fr_job_survey *survey, edges all)
{
    const fr_outline *outline = survey->outline;
    double peak = find_peak(survey, all), allocated = outline->allocated_cpus;
    if (outline->cpus && !survey->report->ending.missing_hosts.count)
        peak = fmin(peak, outline->cpus);
    if (allocated > 0)
        peak = fmin(peak, allocated);
    survey->used_cores = (uint32_t)fmin(peak, UINT32_MAX);
    survey->job->cores = (uint32_t)fmax(
        survey->used_cores,
        outline->cpus ? floor(allocated * outline->cores / outline->cpus) : allocated);
}

typedef struct {
    double asked; /* by those that work */
    double share_ns; /* what a claim for one core would have had since the start */
    const fr_core_claim *last[FR_MANNERS]; /* of those that have begun, the one that ends last */
    fr_map programs; /* at work, with their numbers of claims */
    uint32_t *living; /* for each step: its claims, but for those that wait for children */
    double *cores; /* and what it asks for */
} sweep;

static void pass_time(fr_job_survey *survey, sweep *now, int64_t from_ns, int64_t to_ns)
{
    double ns = (double)(to_ns - from_ns), held = fmin(now->asked, survey->job->cores);
    int manner = 0;
    while (manner < FR_MANNERS && (!now->last[manner] || now->last[manner]->end_ns < to_ns))
        manner++;
    if (manner == FR_MANNERS) {
        survey->launch_ns += ns;
        return;
    }
    fr_step_survey *step = &survey->steps[now->last[manner]->step];
    if (manner != FR_WORKS) {
        step->gap_ns[manner] += ns;
        return;
    }
    now->share_ns += ns * held / now->asked;
    step->pacing_ns += ns;
    step->idle_ns += ns * (survey->job->cores - held);
    step->alone_ns += now->programs.count == 1 ? ns : 0;
}

static void pass_edge(fr_job_survey *survey, sweep *now, const edge *at)
{
    const fr_core_claim *claim = at->claim, **last = &now->last[claim->manner];
    fr_step_survey *step = &survey->steps[claim->step];
    fr_job_step *shown = &survey->job->steps.at[claim->step];
    int change = at->begins ? 1 : -1;
    if (at->begins && shown->ranks && now->asked <= 0)
        survey->launching_ns =
            fmin(survey->launching_ns, (double)(at->ns - (*last ? (*last)->end_ns : 0)));
    if (!*last || claim->end_ns > (*last)->end_ns)
        *last = claim;
    shown->begin_ns = fr_min(shown->begin_ns, claim->begin_ns);
    shown->cores = (uint32_t)fr_max(shown->cores, 1);
    if (claim->manner >= FR_DRIVES)
        return;
    now->living[claim->step] += (uint32_t)change;
    if (now->living[claim->step] == at->begins)
        step->living_ns -= change * (double)at->ns;
    if (claim->manner != FR_WORKS)
        return;
    now->asked += change * (double)claim->cores;
    now->cores[claim->step] += change * (double)claim->cores;
    shown->cores = (uint32_t)fmin(fmax(shown->cores, now->cores[claim->step]), survey->job->cores);
    step->held_ns -= change * (double)claim->cores * now->share_ns;
    fr_map_set(&now->programs, step->program,
               fr_map_get(&now->programs, step->program) + (uint32_t)change);
}

void fr_sweep_claims(fr_job_survey *survey)
{
    FR_AUTO edges all = sort_edges(survey);
    find_cores(survey, all);
    sweep now = {.living = FR_NEW(uint32_t, survey->job->steps.count),
                 .cores = FR_NEW(double, survey->job->steps.count)};
    int64_t ns = 0;
    survey->launching_ns = INFINITY;
    FR_EACH (each, all) {
        if (each->ns > ns)
            pass_time(survey, &now, ns, each->ns);
        ns = each->ns;
        pass_edge(survey, &now, each);
    }
    survey->launch_ns += (double)(survey->job->runtime_ns - ns);
    FR_FREE(now.living, now.cores, now.programs.entries);
}

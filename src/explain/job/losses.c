/* Divides the job's core time into what is useful and the losses, and sets the findings against
 * those.
 */
#include <math.h>

#include "explain/job/survey.h"

/* A shell or a driver is listed if it is awake for this share of the job. */
#define NOTABLE_PARENT 0.01
/* A sleeper holds the job up if nothing else runs for this share of its life. Otherwise it is in
 * the background. */
#define HOLDS_UP 0.8
#define LEAST_LAUNCH_NS (100.0 * FR_MS)

static double sum_kinds(const double *ns)
{
    double sum_ns = 0;
    for (fr_use kind = 0; kind < FR_USE_KINDS; kind++)
        sum_ns += ns[kind];
    return sum_ns;
}

/* With a core for each thread, the two times are the same. With fewer, computing has needed its
 * core, and the other kinds share what that leaves. */
static void divide_held(const fr_step_survey *step, bool is_model, double *core_ns)
{
    double all_ns = sum_kinds(step->thread_ns),
           scale = is_model ? 1 : step->held_ns / fmax(step->model_held_ns, 1),
           useful_ns = fmin(scale * step->thread_ns[FR_USEFUL], step->held_ns),
           lost_ns = all_ns - step->thread_ns[FR_USEFUL];
    for (fr_use kind = 0; kind < FR_LOSS_KINDS && lost_ns > 0; kind++)
        core_ns[kind] = (step->held_ns - useful_ns) * step->thread_ns[kind] / lost_ns;
    core_ns[FR_USEFUL] = lost_ns > 0 ? useful_ns : step->held_ns;
    core_ns[FR_LOSS_IDLE] += step->idle_ns;
}

/* Launches are alike, so the quickest one says what they all take, with their ends and some margin.
 */
static double most_launching_ns(const fr_job_survey *survey)
{
    /* A process is seen only once it is loaded, and takes a while to be reaped. */
    const double process_ns = 5.0 * FR_MS;
    double jobs = 0, processes = 0;
    FR_EACH (step, survey->job->steps) {
        jobs += step->ranks > 0;
        processes += step->ranks ? 0 : step->process_count;
    }
    return LEAST_LAUNCH_NS + processes * process_ns +
           (jobs > 0 ? jobs * (2 * survey->launching_ns + LEAST_LAUNCH_NS) : 0);
}

/* What sleepers do while awake is taken to lie in the gaps. The rest of those is sleep on all
 * cores, or the start of a parent's children. Returns how long they were awake. */
static double divide_gaps(fr_job_survey *survey, fr_step_survey *step, double *core_ns)
{
    double cores = survey->job->cores, awake_ns = 0,
           gap_ns = step->gap_ns[FR_SLEEPS] + step->gap_ns[FR_DRIVES] + step->gap_ns[FR_IS_SHELL];
    for (fr_use kind = 0; kind < FR_USE_KINDS; kind++) {
        if (kind == FR_LOSS_SLEEP || kind == FR_LOSS_WAITING)
            continue;
        core_ns[kind] += step->sleepers_ns[kind];
        awake_ns += step->sleepers_ns[kind];
    }
    double working_ns = fmin(awake_ns, gap_ns),
           asleep_ns = step->gap_ns[FR_SLEEPS] >= HOLDS_UP * step->living_ns
                           ? fmin(step->gap_ns[FR_SLEEPS], gap_ns - working_ns)
                           : 0;
    /* What was not recorded may have been what a driver waited for. */
    if (survey->is_complete && step->gap_ns[FR_DRIVES] > 0)
        asleep_ns += fmax(step->gap_ns[FR_DRIVES] - working_ns - most_launching_ns(survey), 0);
    step->pacing_ns += working_ns;
    step->alone_ns += working_ns;
    step->idle_ns += working_ns * (cores - 1);
    core_ns[FR_LOSS_IDLE] += working_ns * (cores - 1);
    core_ns[FR_LOSS_SLEEP] += asleep_ns * cores;
    step->pause_ns = asleep_ns;
    survey->launch_ns += gap_ns - working_ns - asleep_ns;
    return awake_ns;
}

static void divide_step(fr_job_survey *survey, uint32_t position)
{
    fr_step_survey *step = &survey->steps[position];
    fr_job_step *shown = &survey->job->steps.at[position];
    if (step->model)
        step->model_held_ns = survey->steps[step->model - 1].held_ns;
    divide_held(step, step->model == position + 1, shown->core_ns);
    double awake_ns = divide_gaps(survey, step, shown->core_ns),
           copies = fr_count_copies(survey, position);
    shown->core_ns[FR_LOSS_COPIES] = shown->core_ns[FR_USEFUL] * (1 - 1 / copies);
    shown->core_ns[FR_USEFUL] /= copies;
    shown->runtime_ns =
        llround(fmax(step->living_ns, fmin(step->pacing_ns, (double)survey->job->runtime_ns)));
    shown->is_listed = shown->begin_ns != INT64_MAX &&
                       (step->living_ns > 0 || survey->job->steps.count == 1 ||
                        awake_ns > NOTABLE_PARENT * (double)survey->job->runtime_ns);
}

static void place_loss(fr_whole_job *job, fr_use kind)
{
    static const fr_loss_place usual[FR_LOSS_KINDS] = {
        [FR_LOSS_IDLE] = {"Cores have no rank or thread to run."},
        [FR_LOSS_PREEMPTED] =
            {"Other threads or processes, such as the collector, have the cores."},
        [FR_LOSS_SLEEP] = {"It sleeps, or waits for something that is not recorded."},
        [FR_LOSS_STARTUP] = {"Its ranks start late."},
        [FR_LOSS_LAUNCH] =
            {"No program runs: the time goes to launchers, and to the script's own waiting."},
        [FR_LOSS_UNRECORDED] = {
            "The recording was paused there or has a gap, or that step was not analysed."}};
    fr_loss *loss = &job->losses[kind];
    FR_EACH (step, job->steps)
        if (step->core_ns[kind] > (loss->step ? loss->step->core_ns[kind] : 0))
            loss->step = step;
    loss->place =
        loss->step && loss->step->places[kind].text ? &loss->step->places[kind] : &usual[kind];
}

/* Sleepers that wake beside other work are counted on top of it, so that must go somewhere: first
 * into idle cores, and then into everything alike. */
static void fit_runtime(fr_whole_job *job, double *ns)
{
    ns[FR_LOSS_IDLE] = fmax(ns[FR_LOSS_IDLE] - fmax(sum_kinds(ns) - (double)job->runtime_ns, 0), 0);
    double all_ns = sum_kinds(ns), scale = all_ns > 0 ? (double)job->runtime_ns / all_ns : 0;
    job->useful_ns = ns[FR_USEFUL] * scale;
    for (fr_use kind = 0; kind < FR_LOSS_KINDS; kind++)
        job->losses[kind].ns = ns[kind] * scale;
}

void fr_divide_cores(fr_job_survey *survey)
{
    fr_whole_job *job = survey->job;
    double ns[FR_USE_KINDS] = {0};
    bool lacks_steps = false;
    for (uint32_t i = 0; i < job->steps.count; i++) {
        lacks_steps |= !survey->steps[i].model;
        divide_step(survey, i);
        for (fr_use kind = 0; kind < FR_USE_KINDS; kind++)
            ns[kind] += job->steps.at[i].core_ns[kind] / job->cores;
    }
    /* Between the steps that were asked for lie the others. */
    if (!job->is_whole && lacks_steps) {
        job->runtime_ns = fr_max(job->runtime_ns - llround(survey->launch_ns), 0);
        survey->launch_ns = 0;
    }
    /* A gap in the recording is most often a program that has run in that time. */
    bool has_gaps = fr_trace_source(survey->report->trace)->gaps.count;
    ns[has_gaps ? FR_LOSS_UNRECORDED : FR_LOSS_LAUNCH] += survey->launch_ns;
    fit_runtime(job, ns);
    for (fr_use kind = 0; kind < FR_LOSS_KINDS; kind++)
        place_loss(job, kind);
}

/* The losses that a kind of finding takes its saving from, in order. */
static const fr_use *losses_of(const fr_job_finding *finding)
{
    static const struct {
        const char *kinds;
        fr_use losses[5];
    } rows[] = {
        {"busy-host shared-core", {FR_LOSS_PREEMPTED, FR_LOSS_WAITING, FR_LOSS_STARTUP, FR_USEFUL}},
        {"serial-step idle-cores", {FR_LOSS_IDLE, FR_USEFUL}},
        {"copies output printing", {FR_USEFUL}},
        {"short-steps", {FR_LOSS_LAUNCH, FR_LOSS_STARTUP, FR_USEFUL}},
        {"sleep", {FR_LOSS_SLEEP, FR_USEFUL}},
        {"small-messages serialised", {FR_LOSS_TRANSFER, FR_LOSS_WAITING, FR_USEFUL}},
        {"device-idle copy-overlap", {FR_LOSS_DEVICE, FR_LOSS_TRANSFER, FR_USEFUL}},
    };
    static const fr_use files[] = {FR_LOSS_FILES, FR_LOSS_WAITING, FR_USEFUL},
                        others[] = {FR_LOSS_WAITING, FR_LOSS_IDLE, FR_LOSS_STARTUP, FR_USEFUL};
    for (size_t i = 0; i < FR_COUNT(rows); i++)
        if (fr_name_fits(finding->kind, rows[i].kinds))
            return rows[i].losses;
    return finding->path ? files : others;
}

void fr_explain_losses(fr_job_survey *survey)
{
    fr_whole_job *job = survey->job;
    for (fr_use kind = 0; kind < FR_LOSS_KINDS; kind++)
        if (kind != FR_LOSS_COPIES && kind != FR_LOSS_OUTPUT && kind != FR_LOSS_RECORDING)
            job->losses[kind].unexplained_ns = job->losses[kind].ns;
    FR_EACH (finding, job->findings) {
        double left_ns = finding->high_ns;
        for (const fr_use *kind = losses_of(finding); *kind != FR_USEFUL; kind++) {
            double taken_ns = fmin(left_ns, job->losses[*kind].unexplained_ns);
            job->losses[*kind].unexplained_ns -= taken_ns;
            left_ns -= taken_ns;
        }
    }
}

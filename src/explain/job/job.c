#include "explain/job/survey.h"

#include <math.h>

#include "trace/build/load.h"
#include "trace/read/run.h"

/* Each step that is analysed is a reading of the run. The others follow one with the same program
 * and ranks. */
enum { MOST_ANALYSED = 16 };
/* Shares of the job: of a kind of step that is worth analysing, and of a further step of that kind.
 */
#define NOTABLE_KIND 0.002
#define NOTABLE_STEP 0.02
/* Runs of one job differ by half of this. */
#define HEALTHY_LOSS 0.05

static void start_steps(fr_job_survey *survey)
{
    const fr_source *source = fr_trace_source(survey->report->trace);
    fr_whole_job *job = survey->job;
    fr_step whole = {
        source->processes.at->program ? source->processes.at->program : source->command,
        source->mpi ? source->rank_count : 0, .process_count = (uint32_t)source->processes.count};
    size_t count = source->outline.steps.count ? source->outline.steps.count : 1;
    survey->steps = FR_NEW(fr_step_survey, count);
    for (uint32_t i = 0; i < count; i++) {
        const fr_step *step = source->outline.steps.count ? &source->outline.steps.at[i] : &whole;
        FR_PUSH(job->steps, (fr_job_step){i + 1, fr_name(source, step->program), step->ranks,
                                          step->process_count, .begin_ns = INT64_MAX});
        survey->steps[i].program = step->program;
    }
}

/* A run that is still growing may number its steps differently by now. */
static void analyse(fr_job_survey *survey, const char *path, uint32_t step)
{
    fr_error err;
    fr_source *source = fr_run_open(path, step, true, &err);
    if (source)
        source->progress = fr_trace_source(survey->report->trace)->progress;
    fr_trace *trace = source ? fr_trace_load(source, (fr_window){0}, &err) : NULL;
    if (trace && source->outline.steps.count == survey->outline->steps.count) {
        fr_report *report = fr_report_make_with(trace, fr_replay_here);
        fr_survey_report(survey, report);
        fr_report_free(report);
    } else {
        survey->is_complete = false;
    }
    fr_trace_free(trace);
}

typedef struct {
    uint32_t position, kind;
    double ns, kind_ns;
} mpi_job;

FR_ORDERING(by_kind_and_length, mpi_job, FR_DOWN(kind_ns), FR_UP(kind), FR_DOWN(ns),
            FR_UP(position))

/* First the longest of each kind, and then the other long ones. */
static void analyse_mpi_jobs(fr_job_survey *survey, const char *path, uint32_t count)
{
    FR_AUTO FR_VEC(mpi_job) jobs = {0};
    FR_AUTO fr_map kinds = {0};
    FR_AUTO double *kind_ns = FR_NEW(double, count);
    FR_AUTO uint32_t *models = FR_NEW(uint32_t, count);
    for (uint32_t i = 0; i < count; i++) {
        const fr_step *step = &survey->outline->steps.at[i];
        mpi_job job = {i, fr_map_number(&kinds, (uint64_t)step->ranks << 32 | step->program),
                       (double)(step->end_ns - step->begin_ns), 0};
        kind_ns[job.kind] += job.ns;
        models[job.kind] = survey->steps[i].model ? i + 1 : models[job.kind];
        FR_PUSH(jobs, job);
    }
    FR_EACH (job, jobs)
        job->kind_ns = kind_ns[job->kind];
    FR_SORT(jobs, by_kind_and_length);
    double runtime_ns = (double)survey->job->runtime_ns;
    for (int pass = 0, left = MOST_ANALYSED; pass < 2; pass++) {
        FR_EACH (job, jobs) {
            bool is_wanted = pass ? job->ns >= NOTABLE_STEP * runtime_ns &&
                                        fr_count_copies(survey, job->position) == 1
                                  : !models[job->kind] && job->kind_ns >= NOTABLE_KIND * runtime_ns;
            if (!is_wanted || survey->steps[job->position].model || !left)
                continue;
            left--;
            analyse(survey, path, job->position + 1);
            models[job->kind] =
                models[job->kind] ? models[job->kind] : survey->steps[job->position].model;
        }
    }
    FR_EACH (job, jobs) {
        if (survey->steps[job->position].model)
            continue;
        survey->steps[job->position].model = models[job->kind];
        fr_survey_like_model(survey, job->position);
    }
}

static void free_survey(fr_job_survey *survey)
{
    for (fr_step_survey *step = survey->steps; step < survey->steps + survey->job->steps.count;
         step++) {
        FR_EACH (finding, step->findings)
            fr_job_finding_free(finding);
        fr_tally_free(&step->file_bytes);
        FR_FREE(step->findings.at, step->libraries, step->functions);
    }
    fr_index_free(&survey->patterns);
    FR_FREE(survey->steps, survey->claims.at);
}

fr_whole_job *fr_job_make(const fr_report *report, fr_job_request request)
{
    const fr_trace *trace = report->trace;
    const fr_source *source = fr_trace_source(trace);
    const fr_outline *outline = &source->outline;
    fr_whole_job *job = FR_NEW(fr_whole_job, 1);
    job->places = fr_source_new();
    job->is_whole = request.path && outline->steps.count;
    job->runtime_ns = fr_runtime_ns(trace);
    fr_job_survey survey = {
        job, report, outline, request.advice, fr_zero_ns(trace), .is_complete = true};
    if (job->is_whole) {
        survey.zero_ns = outline->begin_ns;
        job->runtime_ns = fr_max(outline->end_ns - outline->begin_ns, job->runtime_ns);
    }
    start_steps(&survey);
    fr_survey_report(&survey, report);
    if (job->is_whole && source->mpi) {
        analyse_mpi_jobs(&survey, request.path, source->step_count);
        if (outline->steps.count > source->step_count)
            analyse(&survey, request.path, FR_OTHER_STEP);
    }
    fr_sweep_claims(&survey);
    fr_divide_cores(&survey);
    fr_gather_findings(&survey);
    fr_explain_losses(&survey);
    free_survey(&survey);
    return job;
}

void fr_job_free(fr_whole_job *job)
{
    if (!job)
        return;
    FR_EACH (step, job->steps)
        for (const fr_loss_place *place = step->places; place < step->places + FR_LOSS_KINDS;
             place++)
            FR_FREE(place->text, place->where, place->cause);
    FR_EACH (finding, job->findings)
        fr_job_finding_free(finding);
    fr_source_free(job->places);
    FR_FREE(job->steps.at, job->findings.at, job);
}

bool fr_job_is_healthy(const fr_whole_job *job)
{
    return !job->findings.count && job->useful_ns + job->losses[FR_LOSS_RECORDING].ns >=
                                       (1 - HEALTHY_LOSS) * (double)job->runtime_ns;
}

double fr_busy_cores(const fr_job_step *step)
{
    double ns = 0;
    for (fr_use kind = 0; kind < FR_USE_KINDS; kind++)
        if (kind != FR_LOSS_IDLE && kind != FR_LOSS_SLEEP && kind != FR_LOSS_PREEMPTED &&
            kind != FR_LOSS_LAUNCH)
            ns += step->core_ns[kind];
    return fmin(ns / fmax((double)step->runtime_ns, 1), step->cores);
}

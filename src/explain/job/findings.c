/* Turns the findings of steps into the job's. A step's saving counts as far as the job waits for
 * that step, and a fault that recurs in several steps is one finding. */
#include <math.h>

#include "base/text/pattern.h"
#include "base/text/text.h"
#include "explain/job/survey.h"

enum { MOST_OWN_WORDS = 4 };
/* A step works on another's output if that is this share of what it reads. */
#define CONSUMES 0.5
/* Of the steps that work on it, less output leaves this share. */
#define LEFT_OF_CONSUMERS 0.1

void fr_job_finding_free(fr_job_finding *finding)
{
    FR_FREE(finding->ranks.at, finding->path);
    fr_wording_free(&finding->wording);
}

/* What of a saving in the model's trace the job gains in this step. */
static double job_saving_ns(const fr_job_survey *survey, uint32_t position,
                            const fr_job_finding *finding, double saving_ns)
{
    const fr_step_survey *step = &survey->steps[position], *model = &survey->steps[step->model - 1];
    /* Only what cures the programs beside it too can save more than the time in which it runs
     * alone. */
    double most_ns =
        fr_name_fits(finding->kind, "shared-core busy-host") ? step->pacing_ns : step->alone_ns;
    /* The replay of processes without MPI knows which of them follow each other. */
    if (!survey->job->steps.at[position].ranks)
        return fr_trace_source(survey->report->trace)->mpi ? fmin(saving_ns, most_ns) : saving_ns;
    return fmin(saving_ns * step->pacing_ns / fmax(model->traced_ns, 1), most_ns);
}

static uint32_t number_of(const fr_job_survey *survey, fr_index *keys,
                          const fr_job_finding *finding)
{
    const fr_source *places = survey->job->places;
    FR_AUTO char *files = fr_pattern_skeleton(finding->path ? finding->path : ""),
                 *key = fr_format(
                     "%s %u %u %s", finding->kind, fr_place_at(places, finding->place)->function,
                     finding->place ? survey->steps[finding->step - 1].program : 0, files);
    return fr_index_add_text(keys, key);
}

typedef struct {
    fr_job_finding *largest;
    double saving_ns, low_ns, high_ns;
    uint32_t steps, last_step; /* how many it is in; the position + 1 of the latest */
} recurrence;

/* Moves the steps' findings to the job. `left` gets the share of each step's time that they leave.
 */
static void merge_steps(fr_job_survey *survey, double *left)
{
    fr_whole_job *job = survey->job;
    FR_SCOPED(fr_index) keys = {0};
    FR_AUTO FR_VEC(recurrence) all = {0};
    FR_AUTO fr_map numbers = {0};
    for (uint32_t i = 0; i < job->steps.count; i++) {
        const fr_step_survey *model =
            &survey->steps[survey->steps[i].model ? survey->steps[i].model - 1 : i];
        double sum_ns = 0;
        FR_EACH (finding, model->findings) {
            uint64_t key = number_of(survey, &keys, finding);
            uint32_t number = fr_map_number(&numbers, key);
            /* Two findings of one step were told apart for a reason. */
            while (number < all.count && all.at[number].last_step == i + 1)
                number = fr_map_number(&numbers, key += UINT64_C(1) << 32);
            FR_EXTEND(all, (size_t)number + 1);
            recurrence *to = &all.at[number];
            to->largest =
                !to->largest || finding->saving_ns > to->largest->saving_ns ? finding : to->largest;
            to->saving_ns += job_saving_ns(survey, i, finding, finding->saving_ns);
            to->low_ns += job_saving_ns(survey, i, finding, finding->low_ns);
            to->high_ns += job_saving_ns(survey, i, finding, finding->high_ns);
            to->steps += survey->steps[i].pacing_ns > 0;
            to->last_step = i + 1;
            sum_ns += job_saving_ns(survey, i, finding, finding->saving_ns);
        }
        job->combined_saving_ns += model->counted_share * sum_ns;
        left[i] = fmax(1 - model->counted_share * sum_ns / fmax(survey->steps[i].pacing_ns, 1), 0);
    }
    FR_EACH (each, all) {
        FR_PUSH(job->findings, *each->largest);
        *each->largest = (fr_job_finding){0};
        fr_job_finding *finding = &FR_LAST(job->findings);
        finding->saving_ns = each->saving_ns;
        finding->low_ns = each->low_ns;
        finding->high_ns = each->high_ns;
        if (each->steps > 1)
            fr_append(&finding->wording.symptom, " ",
                      "The saving is for %u steps that have this fault.", each->steps);
    }
}

static bool consumes(const fr_job_survey *survey, uint32_t reader, const fr_job_finding *output)
{
    FR_AUTO char *skeleton = fr_pattern_skeleton(output->path);
    const fr_tally *read = &survey->steps[reader].file_bytes,
                   *written = &survey->steps[output->step - 1].file_bytes;
    double bytes[2] = {0, 0};
    FR_EACH (cell, read->cells)
        bytes[fr_tally_get(written, true, cell->column) > 0] += cell->row ? 0 : cell->sum;
    return survey->job->steps.at[reader].begin_ns >
               survey->job->steps.at[output->step - 1].begin_ns &&
           fr_tally_get(read, false, fr_index_find(&survey->patterns, skeleton, strlen(skeleton))) >
               0 &&
           bytes[true] >= CONSUMES * (bytes[false] + bytes[true]);
}

/* A later step that works on the output may shrink with it, and its own output does for sure. */
static void add_consumer(fr_job_survey *survey, fr_job_finding *output, uint32_t reader,
                         double *left)
{
    fr_whole_job *job = survey->job;
    double sure_ns = 0, most_ns = (1 - LEFT_OF_CONSUMERS) * survey->steps[reader].alone_ns;
    FR_EACH (other, job->findings) {
        if (other->step != reader + 1 || strcmp(other->kind, "output") != 0)
            continue;
        sure_ns += other->saving_ns;
        other->saving_ns = 0;
    }
    double further_ns = fmax(most_ns - sure_ns, 0);
    output->low_ns += sure_ns;
    output->saving_ns += sure_ns + further_ns / 2;
    output->high_ns += sure_ns + further_ns;
    job->combined_saving_ns += further_ns / 2;
    left[reader] =
        fmax(left[reader] - further_ns / 2 / fmax(survey->steps[reader].pacing_ns, 1), 0);
    fr_append(&output->wording.symptom, " ", "Then %s takes %s to work on it.",
              fr_text_basename(job->steps.at[reader].program),
              fr_show_time(survey->steps[reader].alone_ns).text);
}

static void add_consumers(fr_job_survey *survey, double *left)
{
    fr_whole_job *job = survey->job;
    FR_AUTO bool *is_taken = FR_NEW(bool, job->steps.count);
    FR_EACH (finding, job->findings) {
        if (strcmp(finding->kind, "output") != 0 || finding->saving_ns <= 0 ||
            !finding->is_repeated)
            continue;
        for (uint32_t i = 0; i < job->steps.count; i++) {
            if (is_taken[i] ||
                survey->steps[i].alone_ns < FR_LEAST_SAVING * (double)job->runtime_ns ||
                !consumes(survey, i, finding))
                continue;
            is_taken[i] = true;
            add_consumer(survey, finding, i, left);
        }
    }
}

static void add_own_words(const fr_job_survey *survey, fr_job_finding *finding)
{
    const fr_source *source = fr_trace_source(survey->report->trace);
    const fr_step_survey *step = &survey->steps[finding->step - 1];
    step = step->model ? &survey->steps[step->model - 1] : step;
    fr_advice_question question = {
        fr_text_basename(fr_name(source, step->program)), step->libraries ? step->libraries : "",
        finding->is_repeated ? "output" : finding->kind, fr_name(source, source->command),
        step->functions ? step->functions : ""};
    fr_advice_row rows[MOST_OWN_WORDS];
    size_t count = fr_advice_find(survey->advice, &question, rows, MOST_OWN_WORDS);
    for (size_t i = 0; i < count; i++)
        fr_add_remedy(&finding->wording, rows[i].changes, fr_copy_text(rows[i].text));
}

FR_ORDERING(by_saving, fr_job_finding, FR_DOWN(saving_ns), FR_UP(position), FR_UP(step))

void fr_gather_findings(fr_job_survey *survey)
{
    fr_whole_job *job = survey->job;
    FR_AUTO double *left = FR_NEW(double, job->steps.count);
    merge_steps(survey, left);
    add_consumers(survey, left);
    size_t of_steps = job->findings.count, kept = 0;
    fr_find_launch_faults(survey);
    /* Launching takes as long in a job of any length, and hides no finding of a short one. */
    double least_ns = FR_LEAST_SAVING * ((double)job->runtime_ns - survey->launch_ns) * (1 - 1e-6),
           sum_ns = 0;
    for (size_t i = 0; i < job->findings.count; i++) {
        fr_job_finding *finding = &job->findings.at[i];
        if (i >= of_steps) {
            job->combined_saving_ns += finding->saving_ns * left[finding->step - 1];
            left[finding->step - 1] *= fmax(
                1 - finding->saving_ns / fmax(survey->steps[finding->step - 1].pacing_ns, 1), 0);
        }
        if (finding->saving_ns < least_ns || finding->saving_ns <= 0) {
            fr_job_finding_free(finding);
            continue;
        }
        if (survey->advice)
            add_own_words(survey, finding);
        sum_ns += finding->saving_ns;
        job->findings.at[kept++] = *finding;
    }
    job->findings.count = kept;
    FR_SORT(job->findings, by_saving);
    job->combined_saving_ns =
        fmin(fmax(job->combined_saving_ns, kept ? job->findings.at->saving_ns : 0),
             fmin(sum_ns, (double)job->runtime_ns));
}

#include "fit/model/study.h"

#include <fnmatch.h>
#include <math.h>
#include <string.h>

/* A prediction that differs from the printed formula by more would puzzle a reader, so it is
 * flagged. */
#define DEPARTURE 0.05
/* An interval whose ends differ by a larger factor is too wide to act on. */
#define UNCLEAR_RATIO 2.0
/* An interval wider than this is worth another measurement. */
#define WIDE_RATIO 1.25
/* A region grows faster if, all but surely, it gains this much on the others. */
#define FASTER 1.2
enum { MOST_SCALED = 3, MOST_NAMED_FAILURES = 3 };

static bool is_one_of(const char *word, const char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strcasecmp(word, words[i]) == 0)
            return true;
    return false;
}

size_t fr_find_rank_parameter(const fr_measurements *table)
{
    static const char *const names[] = {"p",     "ranks",  "np",    "procs", "nprocs",  "processes",
                                        "tasks", "ntasks", "nodes", "cores", "threads", "gpus"};
    for (size_t i = 0; i < FR_COUNT(names); i++)
        for (size_t d = 0; d < table->parameter_count; d++)
            if (strcasecmp(table->parameters[d], names[i]) == 0)
                return d;
    return FR_NONE;
}

static int by_first(const void *a, const void *b)
{
    return FR_ORDER(((const fr_target *)a)->at[0], ((const fr_target *)b)->at[0]);
}

static bool move_together(const fr_measurements *table, size_t one, size_t other)
{
    FR_VEC(fr_target) pairs = {0};
    for (const fr_measured *series = table->series.at;
         series < table->series.at + table->series.count; series++)
        for (size_t i = 0; i < series->measurements.count; i++)
            FR_PUSH(pairs, (fr_target){{series->measurements.at[i].at[one],
                                        series->measurements.at[i].at[other]}});
    FR_SORT(pairs, by_first);
    size_t rises = 0, falls = 0, alone = 0;
    for (size_t i = 1; i < pairs.count; i++) {
        const double *now = pairs.at[i].at, *before = pairs.at[i - 1].at;
        rises += now[1] > before[1];
        falls += now[1] < before[1];
        alone += (now[0] == before[0]) != (now[1] == before[1]);
    }
    free(pairs.at);
    return !alone && !rises != !falls;
}

size_t fr_find_companion(const fr_measurements *table, size_t parameter)
{
    for (size_t d = 0; d < table->parameter_count; d++)
        if (d != parameter && move_together(table, parameter, d))
            return d;
    return FR_NONE;
}

static void note_companions(fr_study *study)
{
    char *const *names = study->table->parameters;
    for (size_t d = 1; d < study->table->parameter_count; d++) {
        size_t other = fr_find_companion(study->table, d);
        if (other < d)
            FR_PUSH(study->notes,
                    fr_format("`%s` and `%s` move together, so the data cannot tell their effects "
                              "apart. Vary one alone, or keep one column of a table with --param.",
                              names[other], names[d]));
    }
}

static bool is_time(const fr_measured *series)
{
    static const char *const units[] = {"s", "ms", "us", "µs", "ns", "sec", "seconds", "min", "h"},
                             *const plain[] = {"", "value", "<default>"};
    return *series->unit
               ? is_one_of(series->unit, units, FR_COUNT(units)) &&
                     !strcasestr(series->metric, "wait") && !strcasestr(series->metric, "I/O")
               : strcasestr(series->metric, "time") || strcasestr(series->metric, "seconds") ||
                     is_one_of(series->metric, plain, FR_COUNT(plain));
}

static bool is_whole_job(const fr_measured *series)
{
    return strcmp(series->region, FR_WHOLE_JOB) == 0;
}

fr_model *fr_study_model(const fr_study *study, const fr_measured *series, fr_error *err)
{
    return fr_model_fit(series->measurements.at, series->measurements.count,
                        study->table->parameter_count, study->questions->shape, err);
}

static fr_answer answer(const fr_model *model, const double *at)
{
    const fr_data *data = &model->data;
    fr_answer found = {.estimate = fr_model_predict(model, at),
                       .formula = fr_model_formula_at(model, at),
                       .share = NAN};
    double nearest[FR_MAX_PARAMETERS] = {0}, low = found.estimate.low, high = found.estimate.high;
    bool never_varied = false;
    for (size_t d = 0; d < data->dimensions; d++) {
        nearest[d] = fmin(fmax(at[d], data->least[d]), data->most[d]);
        never_varied |= data->levels[d] < 2 && at[d] != nearest[d] && !model->given.shape;
    }
    double before = fr_model_predict(model, nearest).value;
    found.growth = before > 0 ? found.estimate.value / before : NAN;
    found.departs = fabs(found.estimate.value - found.formula) > DEPARTURE * fabs(found.formula);
    found.is_unclear =
        never_varied || !(fabs(high - low) <= (UNCLEAR_RATIO - 1) * fmin(fabs(low), fabs(high)));
    if (never_varied) {
        found.estimate.low = data->is_signed ? -INFINITY : 0;
        found.estimate.high = INFINITY;
        for (size_t d = 0; d < data->dimensions; d++)
            found.next.at[d] = data->levels[d] > 1
                                   ? nearest[d]
                                   : fmin(fmax(at[d], nearest[d] / 2), 2 * nearest[d]);
    }
    found.has_next =
        never_varied || (high > WIDE_RATIO * low && fr_model_next_point(model, at, found.next.at));
    return found;
}

static void add_fitted(fr_study *study, const fr_measured *series, const fr_model *model)
{
    const fr_questions *asked = study->questions;
    const fr_data *data = &model->data;
    fr_fitted fitted = {.series = series,
                        .formula = fr_model_text(model, study->table->parameters),
                        .quality = model->quality,
                        .points = data->points.count,
                        .measurements = data->measurements,
                        .dropped = data->dropped,
                        .noise = data->noise_freedom > 0 ? data->noise : NAN,
                        .cost = fr_model_predict(model, data->most).value,
                        .answers = FR_NEW(fr_answer, asked->targets.count)};
    for (size_t t = 0; t < asked->targets.count; t++)
        fitted.cost = (fitted.answers[t] = answer(model, asked->targets.at[t].at)).estimate.value;
    fitted.cost = isnan(fitted.cost) ? -INFINITY : fitted.cost;
    for (size_t k = 0; model->given.shape && k < study->coefficient_count; k++)
        fitted.coefficients[k] = fr_given_coefficient(&model->given, k);
    for (size_t d = 0; d < data->dimensions; d++) {
        study->least[d] =
            study->fitted.count ? fmin(study->least[d], data->least[d]) : data->least[d];
        study->most[d] = fmax(study->most[d], data->most[d]);
    }
    FR_PUSH(study->fitted, fitted);
}

static int by_metric_and_cost(const void *a, const void *b, void *metrics)
{
    const fr_fitted *x = a, *y = b;
    int order = FR_ORDER(fr_index_add_text(metrics, x->series->metric),
                         fr_index_add_text(metrics, y->series->metric));
    order = order ? order : is_whole_job(y->series) - is_whole_job(x->series);
    order = order ? order : FR_ORDER(y->cost, x->cost);
    return order ? order : FR_ORDER(x->series, y->series);
}

/* The whole job, and a run's named regions, overlap the functions. */
static bool is_part(const fr_measured *series)
{
    const char *mark = strrchr(series->region, ' ');
    return !is_whole_job(series) && !(mark && strcmp(mark, " (region)") == 0);
}

/* Compares the regions from `first` up to `end`, which have one metric. */
static void compare_regions(fr_fitted *first, const fr_fitted *end, size_t target)
{
    double now = 0, before = 0;
    size_t parts = 0;
    for (const fr_fitted *each = first; each < end; each++) {
        const fr_answer *own = &each->answers[target];
        if (!is_part(each->series) || !(own->growth > 0))
            continue;
        now += own->estimate.value;
        before += own->estimate.value / own->growth;
        parts++;
    }
    for (fr_fitted *each = first; each < end && parts > 1; each++) {
        fr_answer *own = &each->answers[target];
        if (!is_part(each->series))
            continue;
        double value = own->estimate.value, others = (now - value) / (before - value / own->growth);
        own->share = now > 0 ? value / now : NAN;
        own->grows_faster =
            own->growth > 1 && own->growth * own->estimate.low / value > FASTER * others;
    }
}

/* Each series is fitted alone, so a part may be predicted to outgrow its whole. */
static void note_outgrowing(fr_study *study, const fr_fitted *job, const fr_fitted *end)
{
    if (!is_whole_job(job->series) || !is_time(job->series))
        return;
    for (const fr_fitted *each = job + 1; each < end; each++) {
        for (size_t t = 0; t < study->questions->targets.count; t++) {
            const fr_answer *whole = &job->answers[t], *part = &each->answers[t];
            double ratio = part->estimate.value / whole->estimate.value;
            if (!(ratio > FASTER && ratio * whole->growth / part->growth <= 1))
                continue;
            FR_PUSH(study->notes,
                    fr_format("%s alone is predicted to take longer than the whole job, whose "
                              "formula may miss its growth. Measure nearer to the target.",
                              each->series->region));
            return;
        }
    }
}

/* For the whole job; without one, for the costliest few series of time. */
static void add_scaling(fr_study *study)
{
    const fr_questions *asked = study->questions;
    size_t d = asked->ranks, count = 0;
    bool has_job = false;
    for (fr_fitted *each = study->fitted.at;
         each < study->fitted.at + study->fitted.count && count < MOST_SCALED; each++) {
        if (!is_time(each->series) || (has_job && !is_whole_job(each->series)))
            continue;
        has_job |= is_whole_job(each->series);
        fr_error err;
        fr_model *model = fr_study_model(study, each->series, &err);
        if (model->data.levels[d] >= FR_LEAST_POINTS && model->data.least[d] >= 1 &&
            model->data.is_positive &&
            !(asked->targets.count && isinf(each->answers[asked->targets.count - 1].estimate.high)))
            each->scaling = fr_scaling_find(
                model, d, asked->targets.count ? FR_LAST(asked->targets).at : model->data.most,
                asked->scaling, asked->efficiency);
        fr_model_free(model);
        count++;
    }
}

/* Returns how many could not be fitted, and leaves the reason of the first in err. */
static size_t fit_all(fr_study *study, fr_index *metrics, fr_error *err)
{
    const fr_questions *asked = study->questions;
    size_t failures = 0;
    for (const fr_measured *series = study->table->series.at;
         series < study->table->series.at + study->table->series.count; series++) {
        if ((asked->metric && strcasecmp(asked->metric, series->metric) != 0) ||
            (asked->region && strcmp(asked->region, series->region) != 0 &&
             fnmatch(asked->region, series->region, 0) != 0))
            continue;
        fr_error reason;
        fr_model *model = fr_study_model(study, series, &reason);
        fr_index_add_text(metrics, series->metric);
        if (model)
            add_fitted(study, series, model);
        else if (!failures++)
            fr_fail(err, "%s: %s", series->origin, reason.text);
        if (!model && failures <= MOST_NAMED_FAILURES)
            FR_PUSH(study->notes, fr_format("%s: %s of %s is left out: %s.", series->origin,
                                            series->metric, series->region, reason.text));
        fr_model_free(model);
    }
    return failures;
}

fr_study *fr_study_make(const fr_measurements *table, const fr_questions *questions, fr_error *err)
{
    fr_study *study = FR_NEW(fr_study, 1);
    *study = (fr_study){.table = table, .questions = questions};
    for (; questions->shape &&
           study->coefficient_count < fr_expression_coefficients(questions->shape);
         study->coefficient_count++)
        study->coefficient_names[study->coefficient_count] =
            fr_copy_text(fr_expression_coefficient(questions->shape, study->coefficient_count));
    for (size_t i = 0; i < table->notes.count; i++)
        FR_PUSH(study->notes, fr_copy_text(table->notes.at[i]));
    note_companions(study);
    fr_index metrics = {0};
    size_t failures = fit_all(study, &metrics, err);
    if (failures > MOST_NAMED_FAILURES)
        FR_PUSH(study->notes, fr_format("So are %zu more.", failures - MOST_NAMED_FAILURES));
    if (study->fitted.count)
        qsort_r(study->fitted.at, study->fitted.count, sizeof(fr_fitted), by_metric_and_cost,
                &metrics);
    fr_index_free(&metrics);
    if (!study->fitted.count) {
        if (!failures)
            fr_fail(err, "no series has that metric and region; leave out --metric and --region to "
                         "list them");
        fr_study_free(study);
        return NULL;
    }
    for (fr_fitted *first = study->fitted.at, *end = first;
         first < study->fitted.at + study->fitted.count; first = end) {
        while (end < study->fitted.at + study->fitted.count &&
               strcmp(end->series->metric, first->series->metric) == 0)
            end++;
        for (size_t t = 0; t < questions->targets.count; t++)
            compare_regions(first, end, t);
        note_outgrowing(study, first, end);
    }
    /* The time of a message or a collective has no efficiency. Nor can the data give one if the
     * ranks only ever varied together with another parameter. */
    bool has_sizes = false;
    for (size_t d = 0; d < table->parameter_count; d++)
        has_sizes |= strcmp(table->parameters[d], "bytes") == 0;
    if (questions->ranks != FR_NONE &&
        (questions->scaling ||
         (!has_sizes && fr_find_companion(table, questions->ranks) == FR_NONE)))
        add_scaling(study);
    return study;
}

void fr_study_free(fr_study *study)
{
    if (!study)
        return;
    for (size_t i = 0; i < study->fitted.count; i++) {
        free(study->fitted.at[i].formula);
        free(study->fitted.at[i].answers);
    }
    for (size_t i = 0; i < study->notes.count; i++)
        free(study->notes.at[i]);
    for (size_t i = 0; i < study->coefficient_count; i++)
        free(study->coefficient_names[i]);
    free(study->fitted.at);
    free((void *)study->notes.at);
    free(study);
}

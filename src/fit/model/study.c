#include "fit/model/study.h"

#include <fnmatch.h>
#include <math.h>
#include <string.h>

#include "base/text/file.h"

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

static bool move_together(const fr_measurements *table, size_t one, size_t other)
{
    FR_AUTO FR_VEC(fr_target) pairs = {0};
    FR_EACH (series, table->series)
        FR_EACH (each, series->measurements)
            FR_PUSH(pairs, (fr_target){{each->at[one], each->at[other]}});
    FR_SORT(pairs, fr_by_number);
    size_t rises = 0, falls = 0, alone = 0;
    for (size_t i = 1; i < pairs.count; i++) {
        const double *now = pairs.at[i].at, *before = pairs.at[i - 1].at;
        rises += now[1] > before[1];
        falls += now[1] < before[1];
        alone += (now[0] == before[0]) != (now[1] == before[1]);
    }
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
    const char *metric = series->metric;
    if (*series->unit)
        return fr_is_one_of(series->unit, "s ms us µs ns sec seconds min h") &&
               !strcasestr(metric, "wait") && !strcasestr(metric, "I/O");
    return !*metric || strcasestr(metric, "time") || strcasestr(metric, "seconds") ||
           fr_is_one_of(metric, "value <default>");
}

bool fr_is_whole_job(const fr_measured *series)
{
    return strcmp(series->region, FR_WHOLE_JOB) == 0;
}

bool fr_is_part(const fr_measured *series)
{
    const char *mark = strrchr(series->region, ' ');
    return !fr_is_whole_job(series) && !(mark && strcmp(mark, " (region)") == 0);
}

static fr_answer answer(const fr_model *model, const double *at)
{
    const fr_data *data = &model->data;
    fr_answer found = {.estimate = fr_model_predict(model, at),
                       .formula = fr_model_formula_at(model, at),
                       .share = NAN};
    for (size_t d = 0; d < data->dimensions; d++)
        found.nearest.at[d] = fmin(fmax(at[d], data->least[d]), data->most[d]);
    found.before = fr_model_predict(model, found.nearest.at);
    double value = found.estimate.value, low = found.estimate.low, high = found.estimate.high;
    bool is_blind = fr_model_is_blind_at(model, at);
    found.growth = found.before.value > 0 ? value / found.before.value : NAN;
    found.departs = fabs(value - found.formula) > DEPARTURE * fabs(found.formula);
    found.is_unclear =
        is_blind || !(fabs(high - low) <= (UNCLEAR_RATIO - 1) * fmin(fabs(low), fabs(high)));
    found.has_next = high > WIDE_RATIO * low && fr_model_next_point(model, at, found.next.at);
    return found;
}

/* Takes over the model. */
static void add_fitted(fr_study *study, const fr_measured *series, fr_model *model)
{
    const fr_questions *asked = study->questions;
    const fr_data *data = &model->data;
    size_t count = asked->targets.count;
    fr_answer *answers = FR_NEW(fr_answer, count);
    for (size_t t = 0; t < count; t++)
        answers[t] = answer(model, asked->targets.at[t].at);
    fr_estimate cost = count ? answers[count - 1].estimate : fr_model_predict(model, data->most);
    for (size_t d = 0; d < data->dimensions; d++) {
        study->least[d] =
            study->fitted.count ? fmin(study->least[d], data->least[d]) : data->least[d];
        study->most[d] = fmax(study->most[d], data->most[d]);
    }
    fr_model_forget(model);
    FR_PUSH(study->fitted, (fr_fitted){series, model, cost, .answers = answers});
}

/* A cost that is not defined comes last. */
static int by_metric_and_cost(const void *a, const void *b, void *metrics)
{
    const fr_fitted *x = a, *y = b;
    int order = FR_ORDER(fr_index_add_text(metrics, x->series->metric),
                         fr_index_add_text(metrics, y->series->metric));
    order = order ? order : fr_is_whole_job(y->series) - fr_is_whole_job(x->series);
    order =
        order ? order : FR_ORDER(fmax(y->cost.value, -INFINITY), fmax(x->cost.value, -INFINITY));
    return order ? order : FR_ORDER(x->series, y->series);
}

static void compare_regions(fr_fitted_metric metric, size_t target)
{
    double now = 0, before = 0;
    size_t parts = 0;
    FR_EACH (each, metric) {
        const fr_answer *own = &each->answers[target];
        if (!fr_is_part(each->series) || !(own->growth > 0))
            continue;
        now += own->estimate.value;
        before += own->before.value;
        parts++;
    }
    FR_EACH (each, metric) {
        fr_answer *own = &each->answers[target];
        if (parts < 2 || !fr_is_part(each->series))
            continue;
        double value = own->estimate.value, others = (now - value) / (before - own->before.value);
        own->share = now > 0 ? value / now : NAN;
        own->grows_faster =
            own->growth > 1 && own->growth * own->estimate.low / value > FASTER * others;
    }
}

/* Each series is fitted alone, so a part may be predicted to outgrow its whole. */
static void note_outgrowing(fr_study *study, fr_fitted_metric metric)
{
    const fr_fitted *job = metric.at;
    if (!fr_is_whole_job(job->series) || !is_time(job->series))
        return;
    FR_EACH (each, metric) {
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

/* The time of a message or a collective has no efficiency. Nor can the data give one if the ranks
 * only ever varied together with another parameter. */
static bool has_scaling(const fr_measurements *table, const fr_questions *asked)
{
    bool has_sizes = false;
    for (size_t d = 0; d < table->parameter_count; d++)
        has_sizes |= strcmp(table->parameters[d], "bytes") == 0;
    return asked->ranks != FR_NONE &&
           (asked->scaling || (!has_sizes && fr_find_companion(table, asked->ranks) == FR_NONE));
}

/* For the whole job; without one, for the costliest few series of time. */
static void add_scaling(fr_study *study)
{
    const fr_questions *asked = study->questions;
    size_t d = asked->ranks, count = 0;
    bool has_job = false;
    FR_EACH (each, study->fitted) {
        if (!is_time(each->series) || (has_job && !fr_is_whole_job(each->series)))
            continue;
        if (count++ == MOST_SCALED)
            return;
        has_job |= fr_is_whole_job(each->series);
        const fr_data *data = &each->model->data;
        if (data->levels[d] < FR_LEAST_POINTS || data->least[d] < 1 || !data->is_positive ||
            (asked->targets.count && isinf(each->cost.high)))
            continue;
        fr_model_recall(each->model);
        each->scaling = fr_scaling_find(
            each->model, d, asked->targets.count ? FR_LAST(asked->targets).at : data->most,
            asked->scaling, asked->efficiency);
        fr_model_forget(each->model);
    }
}

static size_t choose_main_parameter(const fr_study *study)
{
    const fr_questions *asked = study->questions;
    const double *at = asked->targets.count ? FR_LAST(asked->targets).at : study->most;
    size_t best = asked->ranks == FR_NONE ? 0 : asked->ranks;
    for (size_t d = 0; d < study->table->parameter_count; d++)
        if (study->least[d] < study->most[d] &&
            (study->least[best] == study->most[best] ||
             at[d] / study->most[d] > at[best] / study->most[best]))
            best = d;
    return best;
}

/* Returns how many could not be fitted, and leaves the reason of the first in err. */
static size_t fit_all(fr_study *study, fr_error *err)
{
    const fr_questions *asked = study->questions;
    FR_SCOPED(fr_index) metrics = {0};
    size_t failures = 0;
    FR_EACH (series, study->table->series) {
        if ((asked->metric && strcasecmp(asked->metric, series->metric) != 0) ||
            (asked->region && strcmp(asked->region, series->region) != 0 &&
             fnmatch(asked->region, series->region, 0) != 0))
            continue;
        fr_error reason;
        fr_model *model = fr_model_fit(series->measurements.at, series->measurements.count,
                                       study->table->parameter_count, asked->shape, &reason);
        fr_index_add_text(&metrics, series->metric);
        if (model)
            add_fitted(study, series, model);
        else if (!failures++)
            fr_fail(err, "%s: %s", series->origin, reason.text);
        if (!model && failures <= MOST_NAMED_FAILURES)
            FR_PUSH(study->notes, fr_format("%s: %s of %s is left out: %s.", series->origin,
                                            series->metric, series->region, reason.text));
    }
    if (failures > MOST_NAMED_FAILURES)
        FR_PUSH(study->notes, fr_format("So are %zu more.", failures - MOST_NAMED_FAILURES));
    if (study->fitted.count)
        qsort_r(study->fitted.at, study->fitted.count, sizeof(fr_fitted), by_metric_and_cost,
                &metrics);
    return failures;
}

fr_study *fr_study_make(const fr_measurements *table, const fr_questions *questions, fr_error *err)
{
    fr_study *study = FR_NEW(fr_study, 1);
    *study = (fr_study){.table = table, .questions = questions};
    note_companions(study);
    size_t failures = fit_all(study, err);
    if (!study->fitted.count) {
        if (!failures)
            fr_fail(err, "no series has that metric and region; leave out --metric and --region to "
                         "list them");
        fr_study_free(study);
        return NULL;
    }
    FR_EACH (each, study->fitted) {
        if (each == study->fitted.at || strcmp(each->series->metric, each[-1].series->metric) != 0)
            FR_PUSH(study->metrics, (fr_fitted_metric){each, 0});
        FR_LAST(study->metrics).count++;
    }
    FR_EACH (metric, study->metrics) {
        for (size_t t = 0; t < questions->targets.count; t++)
            compare_regions(*metric, t);
        note_outgrowing(study, *metric);
    }
    if (has_scaling(table, questions))
        add_scaling(study);
    study->main_parameter = choose_main_parameter(study);
    study->takeover = fr_find_takeover(study);
    return study;
}

void fr_study_free(fr_study *study)
{
    if (!study)
        return;
    FR_EACH (each, study->fitted) {
        fr_model_free(each->model);
        free(each->answers);
    }
    fr_texts_free(&study->notes);
    FR_FREE(study->fitted.at, study->metrics.at, study);
}

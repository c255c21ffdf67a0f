#include "fit/results/results.h"

#include <math.h>

#include "base/text/text.h"

/* With --json an object by the parameters' names, and on a page an array. */
static void set_point(fr_fields out, const char *key, const fr_study *study, const double *at)
{
    fr_fields point = (fr_is_for_page(out) ? fr_add_array : fr_add_group)(out, key);
    for (size_t d = 0; d < study->table->parameter_count; d++)
        fr_set(point, study->table->parameters[d], NULL,
               at[d] == floor(at[d]) && at[d] < 1e15 ? fr_rounded(at[d]) : fr_real(at[d], NULL));
}

static void set_estimate(fr_fields out, fr_estimate estimate)
{
    fr_set(out, "value", NULL, fr_real(estimate.value, NULL));
    fr_set(out, "low", NULL, fr_real(estimate.low, NULL));
    fr_set(out, "high", NULL, fr_real(estimate.high, NULL));
}

/* NULL if there are none. */
static char *remarks_on(const fr_measured *series, const fr_answer *answer)
{
    if (isnan(answer->estimate.value))
        return fr_copy_text("the formula has no value there");
    char *text = NULL;
    if (answer->grows_faster)
        fr_append(&text, "; ", "grows faster than the rest");
    if (answer->is_unclear)
        fr_append(&text, "; ", "the data cannot tell");
    if (answer->departs)
        fr_append(&text, "; ", "the formula gives %s",
                  fr_fit_show_value(series, answer->formula).text);
    return text;
}

/* For people, a row is named by its region, or by its metric among the whole job's. */
static void set_name(fr_fields row, const fr_measured *series, bool by_metric)
{
    fr_set(row, NULL, by_metric ? "metric" : "region",
           fr_string(by_metric ? series->metric : series->region));
}

static void set_answer(fr_fields row, const fr_study *study, const fr_fitted *fitted, size_t target,
                       const char *heading, bool by_metric)
{
    const fr_answer *answer = &fitted->answers[target];
    fr_estimate estimate = answer->estimate;
    set_point(row, "at", study, study->questions->targets.at[target].at);
    set_estimate(row, estimate);
    fr_set(row, NULL, heading,
           fr_shown_as(fr_real(0, NULL), "%s",
                       fr_fit_show_value(fitted->series, estimate.value).text));
    fr_set(row, NULL, "90% interval",
           fr_shown_as(fr_real(estimate.value, NULL), "%s",
                       fr_fit_show_interval(fitted->series, estimate).text));
    fr_set(row, "formula_value", NULL, fr_real(answer->formula, NULL));
    fr_set(row, "departs", NULL, fr_flag(answer->departs));
    fr_set(row, "unclear", NULL, fr_flag(answer->is_unclear));
    fr_set(row, "share", "share", fr_ratio(answer->share));
    fr_set(row, "growth", NULL, fr_real(answer->growth, NULL));
    fr_set(row, "grows_faster", NULL, fr_flag(answer->grows_faster));
    if (answer->has_next)
        set_point(row, "measure_next", study, answer->next.at);
    else
        fr_set(row, "measure_next", NULL, FR_NULL);
    set_name(row, fitted->series, by_metric);
    fr_set(row, "remarks", "", fr_owned(remarks_on(fitted->series, answer)));
}

static void set_formula(fr_fields row, const fr_study *study, const fr_fitted *fitted,
                        bool by_metric)
{
    const fr_measured *series = fitted->series;
    const fr_model *model = fitted->model;
    char *text = fr_model_text(model, study->table->parameters);
    fr_set(row, "region", NULL, fr_string(series->region));
    fr_set(row, "metric", NULL, fr_string(series->metric));
    fr_set(row, "formula", NULL, fr_string(text));
    fr_set(row, "error", "error", fr_ratio(model->quality.error));
    fr_set(row, "worst_error", NULL, fr_ratio(model->quality.worst));
    fr_set(row, "r_squared", NULL, fr_ratio(model->quality.explained));
    fr_set(row, "noise", "noise",
           fr_if(model->data.noise_freedom > 0, fr_ratio(model->data.noise)));
    fr_set(row, "points", NULL, fr_count(model->data.points.count));
    fr_set(row, "measurements", NULL, fr_count(model->data.measurements));
    fr_set(row, "outliers", NULL, fr_count(model->data.dropped));
    set_name(row, series, by_metric);
    fr_set(row, "unit", by_metric ? "in" : NULL, fr_if(*series->unit, fr_string(series->unit)));
    fr_fields coefficients = fr_add_group(row, "coefficients");
    const fr_expression *shape = study->questions->shape;
    for (size_t k = 0; shape && k < fr_expression_coefficients(shape); k++) {
        const char *name = fr_keep(row, fr_text_printable(fr_expression_coefficient(shape, k)));
        fr_estimate found = model->given ? fr_given_coefficient(model->given, k) : (fr_estimate){0};
        set_estimate(fr_add_group(coefficients, name), found);
        fr_append(&text, "; ", "  %s = %.4g, from %.4g to %.4g", name, found.value, found.low,
                  found.high);
    }
    fr_set(row, NULL, "formula", fr_owned(text));
}

static void set_scaling(fr_fields row, const fr_study *study, const fr_fitted *fitted)
{
    const fr_scaling *scaling = &fitted->scaling;
    if (!scaling->kind) {
        fr_set(row, "scaling", NULL, FR_NULL);
        return;
    }
    fr_fields out = fr_add_group(row, "scaling");
    fr_set(out, "kind", NULL, fr_string(scaling->kind == FR_STRONG ? "strong" : "weak"));
    fr_set(out, "parameter", NULL, fr_string(study->table->parameters[study->questions->ranks]));
    set_point(out, "base", study, scaling->at);
    fr_set(out, "limit", NULL, fr_rounded(scaling->limit));
    fr_set(out, "fastest", NULL,
           fr_if(scaling->fastest < scaling->limit, fr_rounded(scaling->fastest)));
    fr_set(out, "nearly_fastest", NULL, fr_rounded(scaling->nearly_fastest));
    fr_set(out, "efficiency", NULL, fr_ratio(study->questions->efficiency));
    set_estimate(fr_add_group(out, "largest_efficient"), scaling->efficient);
    fr_set(out, "advice", NULL, fr_owned(fr_fit_advice(out, study, fitted)));
}

/* The JSON has all of a series in one row. Returns whether a page leaves measurements out. */
static bool set_models(fr_fields out, const fr_fit_view *view)
{
    const fr_study *study = view->study;
    fr_rows models = fr_add_table(out, "models");
    bool is_thinned = false;
    FR_EACH (fitted, study->fitted) {
        if (view->stop_counts && !view->stop_counts[fitted - study->fitted.at])
            continue;
        fr_fields row = fr_add_row(&models);
        set_formula(row, study, fitted, false);
        fr_rows answers = fr_add_table(row, "predictions");
        for (size_t t = 0; t < study->questions->targets.count; t++)
            set_answer(fr_add_row(&answers), study, fitted, t, NULL, false);
        set_scaling(row, study, fitted);
        if (view->stop_counts)
            is_thinned |= fr_fit_set_chart_data(row, view, fitted);
    }
    return is_thinned;
}

/* The text has a table of formulas, and one for each target. */
static void show_tables(fr_fields out, const fr_study *study, fr_fitted_metric part, bool by_metric)
{
    const fr_measured *first = part.at->series;
    fr_rows formulas = fr_add_table(out, NULL);
    formulas.has_pieces = true;
    formulas.caption =
        by_metric ? "The whole job"
                  : fr_keep(out, fr_format("%s%s%s", *first->metric ? first->metric : "value",
                                           *first->unit ? ", in " : "", first->unit));
    formulas.limit = by_metric ? SIZE_MAX : formulas.limit;
    FR_EACH (fitted, part)
        set_formula(fr_add_row(&formulas), study, fitted, by_metric);
    for (size_t t = 0; t < study->questions->targets.count; t++) {
        FR_AUTO char *heading = fr_format(
            "at %s", fr_fit_point_text(out, study, study->questions->targets.at[t].at, 0));
        fr_rows answers = fr_add_table(out, NULL);
        answers.limit = formulas.limit;
        FR_EACH (fitted, part)
            set_answer(fr_add_row(&answers), study, fitted, t, heading, by_metric);
        const fr_fitted *wide = by_metric ? NULL : fr_fit_needs_measurement(part, t);
        if (wide)
            fr_add_line(out, NULL, FR_FIT_MEASURE_NEXT,
                        fr_fit_point_text(out, study, wide->answers[t].next.at, 0));
    }
}

/* A run has many metrics for each region, so past the first it shows only the whole job's. */
static void show_metrics(fr_fields out, const fr_study *study)
{
    FR_AUTO FR_VEC(fr_fitted) jobs = {0};
    size_t hidden = 0;
    FR_EACH (metric, study->metrics) {
        if (metric == study->metrics.at || !fr_is_whole_job(study->fitted.at->series)) {
            show_tables(out, study, *metric, false);
            continue;
        }
        if (fr_is_whole_job(metric->at->series))
            FR_PUSH(jobs, *metric->at);
        hidden += metric->count - fr_is_whole_job(metric->at->series);
    }
    if (jobs.count)
        show_tables(out, study, (fr_fitted_metric){jobs.at, jobs.count}, true);
    if (hidden)
        fr_sentence(fr_add_sentences(out, NULL, FR_TONE_HINT),
                    "The regions have further metrics, which --metric shows.");
}

static void set_facts(fr_fields out, const fr_fit_view *view)
{
    const fr_study *study = view->study;
    size_t measurements = 0, dropped = 0;
    FR_EACH (fitted, study->fitted) {
        measurements += fitted->model->data.measurements;
        dropped += fitted->model->data.dropped;
    }
    if (view->inputs)
        fr_add_fact(out, "%s", view->inputs);
    fr_add_fact(out, "%s from %s%s%s", fr_show_many(study->fitted.count, "formula").text,
                fr_show_many(measurements, "measurement").text, dropped ? ", without " : "",
                dropped ? fr_show_many(dropped, "slow outlier").text : "");
    fr_rows parameters = fr_add_table(out, "parameters");
    for (size_t d = 0; d < study->table->parameter_count; d++) {
        fr_fields row = fr_add_row(&parameters);
        fr_set(row, "name", NULL, fr_string(study->table->parameters[d]));
        fr_set(row, "least", NULL, fr_real(study->least[d], NULL));
        fr_set(row, "most", NULL, fr_real(study->most[d], NULL));
        if (fr_is_for_page(out))
            fr_fit_set_stops(row, "stops", &view->stops[d]);
        else
            fr_add_fact(out, "%s from %s to %s", study->table->parameters[d],
                        fr_fit_show_number(study->least[d]).text,
                        fr_fit_show_number(study->most[d]).text);
    }
}

void fr_describe_fit(fr_fields out, const void *subject)
{
    const fr_fit_view *view = subject;
    const fr_study *study = view->study;
    /* A page has a table of its own, which follows its sliders, and makes buttons of the findings.
     */
    bool is_page = fr_is_for_page(out);
    fr_fields data = fr_shown_if(out, false), text = fr_shown_if(out, !is_page);
    set_facts(out, view);
    if (is_page) {
        fr_fit_set_headline(out, study);
        fr_set(out, "ranks", NULL, fr_id((uint32_t)study->questions->ranks));
        fr_set(out, "along", NULL, fr_count(study->main_parameter));
    }
    if (text.is_shown)
        show_metrics(fr_for_people(text), study);
    bool is_thinned = fr_is_used(data) && set_models(data, view);
    fr_fit_set_findings(text, study);
    fr_sentences notes = fr_add_sentences(out, "notes", FR_TONE_NOTE);
    FR_EACH (note, study->table->notes)
        fr_sentence(notes, "%s", *note);
    FR_EACH (note, study->notes)
        fr_sentence(notes, "%s", *note);
    if (is_page && view->shown_count < study->fitted.count)
        fr_sentence(notes,
                    "The page has the costliest %s of %s series, and its sums lack the rest. "
                    "--metric and --region choose others.",
                    fr_show_count(view->shown_count).text, fr_show_count(study->fitted.count).text);
    if (is_thinned)
        fr_sentence(
            notes, "Long series are drawn from a sample of their measurements, but fitted to all.");
}

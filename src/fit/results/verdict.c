/* The answer for the first metric at the last target, and the advice on ranks. */
#include <ctype.h>
#include <math.h>
#include <string.h>

#include "fit/results/results.h"

/* A region with a smaller share decides nothing. */
#define LEAST_SHARE 0.05
/* Regions whose sum lies this factor above the job's interval contradict it. */
#define CONFLICT 1.05
/* More would crowd the first screen. */
enum { MOST_TARGETS = 8, MOST_GROWING = 2 };

static const char *metric_name(const fr_measured *series)
{
    return *series->metric && strcmp(series->metric, "<default>") != 0 ? series->metric : "value";
}

static void say_where_data_end(fr_sentences headline, const fr_study *study, const fr_fitted *lead)
{
    const fr_questions *asked = study->questions;
    if (!asked->targets.count) {
        fr_sentence(headline, "These are the largest measured values; the sliders go beyond them.");
        return;
    }
    const double *nearest = lead->answers[asked->targets.count - 1].nearest.at;
    unsigned inside = 0;
    for (size_t d = 0; d < study->table->parameter_count; d++)
        inside |= (unsigned)(nearest[d] == FR_LAST(asked->targets).at[d]) << d;
    const char *edge = fr_fit_point_text(headline.out, study, nearest, inside);
    fr_sentence(headline,
                *edge ? "The measurements end at %s." : "That lies within the measured ranges.%s",
                edge);
}

void fr_fit_set_headline(fr_fields out, const fr_study *study)
{
    const fr_fitted *lead = study->fitted.at;
    const fr_measured *series = lead->series;
    const fr_data *data = &lead->model->data;
    const fr_target *targets = study->questions->targets.at;
    size_t count = study->questions->targets.count;
    const char *name = metric_name(series),
               *point =
                   fr_fit_point_text(out, study, count ? targets[count - 1].at : data->most, 0);
    fr_label value = fr_fit_show_value(series, lead->cost.value);
    fr_sentences headline = fr_add_sentences(out, NULL, FR_TONE_HEADLINE);
    if (fr_is_whole_job(series) || study->metrics.at->count == 1)
        fr_sentence(headline, "%c%s at %s: %s", toupper((unsigned char)*name), name + 1, point,
                    value.text);
    else
        fr_sentence(headline, "At %s, %s costs the most: %s", point, series->region, value.text);
    fr_sentence(headline, "90%% interval: %s.", fr_fit_show_interval(series, lead->cost).text);
    say_where_data_end(headline, study, lead);
    for (size_t t = count > MOST_TARGETS ? count - MOST_TARGETS : 0; t + 1 < count; t++) {
        fr_estimate estimate = lead->answers[t].estimate;
        char *label = fr_format("at %s (%s)", fr_fit_point_text(out, study, targets[t].at, 0),
                                fr_fit_show_interval(series, estimate).text);
        fr_set(out, NULL, fr_keep(out, label),
               fr_string(fr_fit_show_value(series, estimate.value).text));
    }
    fr_set(out, NULL, "error of its formula", fr_ratio(lead->model->quality.error));
    fr_set(out, NULL, "noise", fr_if(data->noise_freedom > 0, fr_ratio(data->noise)));
    fr_set(out, NULL, "points measured", fr_count(data->points.count));
}

const fr_fitted *fr_fit_needs_measurement(fr_fitted_metric metric, size_t target)
{
    FR_EACH (each, metric)
        if (each->answers[target].has_next && !(each->answers[target].share < LEAST_SHARE))
            return each;
    return NULL;
}

typedef struct {
    fr_rows rows;
    fr_fields out; /* where the sentences are shown */
} findings;

static void FR_PRINTF(4, 5)
    add(findings *list, const char *kind, const fr_fitted *fitted, const char *format, ...)
{
    const char *text = fr_keep(list->out, FR_FORMAT_ARGUMENTS(format));
    fr_fields row = fr_add_row(&list->rows);
    fr_set(row, "kind", NULL, fr_string(kind));
    fr_set(row, "region", NULL, fr_string(fitted->series->region));
    fr_set(row, "metric", NULL, fr_string(fitted->series->metric));
    fr_set(row, "text", NULL, fr_string(text));
    fr_add_line(list->out, NULL, "%s", text);
}

static void add_advice(findings *list, const fr_study *study)
{
    FR_EACH (metric, study->metrics) {
        FR_EACH (each, *metric) {
            if (!each->scaling.kind)
                continue;
            char *owner = NULL, *advice = fr_fit_advice(list->out, study, each);
            if (metric > study->metrics.at)
                fr_append(&owner, "", "%s", metric_name(each->series));
            if (metric->count > 1 && !fr_is_whole_job(each->series))
                fr_append(&owner, " of ", "%s", each->series->region);
            add(list, "ranks", each, "%s%s%s", owner ? owner : "", owner ? ": " : "", advice);
            FR_FREE(owner, advice);
        }
    }
}

/* Each series is fitted alone, so regions that add up within the data may not do so beyond. */
static void add_conflict(findings *list, fr_fitted_metric metric, size_t target)
{
    const fr_answer *job = &metric.at->answers[target];
    double now = 0, before = 0;
    FR_EACH (each, metric) {
        now += fr_is_part(each->series) ? fmax(each->answers[target].estimate.value, 0) : 0;
        before += fr_is_part(each->series) ? fmax(each->answers[target].before.value, 0) : 0;
    }
    if (fr_is_whole_job(metric.at->series) && before <= job->before.high &&
        now > CONFLICT * job->estimate.high)
        add(list, "conflict", metric.at,
            "The regions, each fitted by itself, add up to %s: more than the whole job's interval "
            "allows.",
            fr_fit_show_value(metric.at->series, now).text);
}

static void add_doubts(findings *list, const fr_study *study, size_t target)
{
    fr_fitted_metric metric = *study->metrics.at;
    size_t growing = 0;
    FR_EACH (each, metric) {
        const fr_answer *own = &each->answers[target];
        if (own->grows_faster && own->share >= LEAST_SHARE && growing++ < MOST_GROWING)
            add(list, "grows", each,
                "%s grows faster than the rest: %.3g-fold beyond the measurements, to %s of all "
                "regions.",
                each->series->region, own->growth, fr_show_share(own->share, 1).text);
    }
    const fr_fitted *lead = metric.at, *wide = fr_fit_needs_measurement(metric, target);
    if (lead->answers[target].is_unclear)
        add(list, "unclear", lead, "The data cannot tell well what %s comes to at %s.",
            fr_is_whole_job(lead->series) ? "the whole job" : lead->series->region,
            fr_fit_point_text(list->out, study, study->questions->targets.at[target].at, 0));
    if (lead->answers[target].departs)
        add(list, "departs", lead,
            "The printed formula gives %s. The best estimate also weighs the others that fit.",
            fr_fit_show_value(lead->series, lead->answers[target].formula).text);
    if (wide)
        add(list, "measure", wide, FR_FIT_MEASURE_NEXT,
            fr_fit_point_text(list->out, study, wide->answers[target].next.at, 0));
}

void fr_fit_set_findings(fr_fields out, const fr_study *study)
{
    findings list = {fr_add_table(out, "findings"), out};
    fr_takeover change = study->takeover;
    if (change.to)
        add(&list, "takes-over", change.to, "%s overtakes %s between %s=%s and %s%s.",
            change.to->series->region, change.from->series->region,
            study->table->parameters[study->main_parameter], fr_fit_show_number(change.after).text,
            fr_fit_show_number(change.by).text,
            change.is_sure ? "" : ", though their intervals overlap");
    add_advice(&list, study);
    if (!study->questions->targets.count)
        return;
    size_t last = study->questions->targets.count - 1;
    add_conflict(&list, *study->metrics.at, last);
    /* The text has said these in its tables. */
    list.out = fr_shown_if(out, false);
    add_doubts(&list, study, last);
}

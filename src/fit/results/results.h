/* The result of `forerun fit`: formulas, predictions, and what follows from them. */
#ifndef FR_FIT_RESULTS_RESULTS_H
#define FR_FIT_RESULTS_RESULTS_H

#include "fit/model/stops.h"
#include "present/result.h"

typedef struct {
    const fr_study *study;
    /* The rest is for a page, and fr_fit_page sets it. */
    const char *inputs;
    fr_stops stops[FR_MAX_PARAMETERS];
    size_t *stop_counts; /* for each series: how many of those its grid has; 0 if it is left out */
    size_t shown_count;
} fr_fit_view;

/* Its subject is an fr_fit_view. */
fr_describer fr_describe_fit;

/* page.c: the whole file, which the caller frees. `inputs` is its title. */
char *fr_fit_page(const fr_study *study, const char *inputs, size_t limit_bytes);
void fr_fit_set_stops(fr_fields out, const char *key, const fr_stops *stops);
/* What the page draws of a series. Returns whether it leaves measurements out. */
bool fr_fit_set_chart_data(fr_fields row, const fr_fit_view *view, const fr_fitted *fitted);

/* verdict.c */
void fr_fit_set_headline(fr_fields out, const fr_study *study);
void fr_fit_set_findings(fr_fields out, const fr_study *study);
/* Of the metric's weighty series, the first that a further measurement would help; or NULL. */
const fr_fitted *fr_fit_needs_measurement(fr_fitted_metric metric, size_t target);
#define FR_FIT_MEASURE_NEXT "A measurement at %s would help most."

/* words.c */
/* A parameter's value. */
fr_label fr_fit_show_number(double value);
fr_label fr_fit_show_value(const fr_measured *series, double value);
fr_label fr_fit_show_interval(const fr_measured *series, fr_estimate estimate);
/* "p=256, n=2000", without the parameters whose bits are set. The text lasts as the result does. */
const char *fr_fit_point_text(fr_fields out, const fr_study *study, const double *at,
                              unsigned without);
/* What a series says of the number of ranks. The caller frees it. */
char *fr_fit_advice(fr_fields out, const fr_study *study, const fr_fitted *fitted);

#endif

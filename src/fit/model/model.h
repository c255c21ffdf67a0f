/* The fitter: a formula that a person can read, and predictions with intervals.
 *
 * Predictions come from all formulas that explain the data, weighed by their evidence, and allow
 * for each being wrong. So they can depart from the one that is printed. docs/fitting.md has the
 * method. Models are independent of each other, and may be made on several threads. */
#ifndef FR_FIT_MODEL_MODEL_H
#define FR_FIT_MODEL_MODEL_H
#include "fit/model/given.h"

enum { FR_LEAST_POINTS = 3, FR_MOST_POINTS = 20000 };

typedef struct {
    double error; /* relative: the root of the mean square over the points */
    double worst;
    double explained; /* the share of the variance; NaN if the values are all the same */
} fr_quality;

typedef struct {
    fr_data data;
    fr_pieces pieces; /* the printed formula; none with a given shape */
    fr_quality quality; /* of the printed formula */
    fr_explanations found; /* none if all values are 0, or with a given shape */
    fr_given *given; /* NULL without a shape */
    bool has_forgotten;
} fr_model;

/* `shape` may be NULL, and must outlive the model. Returns NULL and fills err, without the series'
 * name, if the points are too few or too many. */
fr_model *fr_model_fit(const fr_measurement *measurements, size_t count, size_t dimensions,
                       const fr_expression *shape, fr_error *err);
void fr_model_free(fr_model *model);
/* The explanations take most of a model's memory, and only predictions need them. Recalling them
 * takes about as long as the fit did. */
void fr_model_forget(fr_model *model);
void fr_model_recall(fr_model *model);

/* Whether the point differs in a parameter that never varied, so that the data say nothing. */
bool fr_model_is_blind_at(const fr_model *model, const double *at);
/* Never negative, unless a measurement is. NaN where the formula is not defined, as 1/p at 0. Where
 * the model is blind, the interval is endless. */
fr_estimate fr_model_predict(const fr_model *model, const double *at);
double fr_model_formula_at(const fr_model *model, const double *at);
/* The caller frees it. */
char *fr_model_text(const fr_model *model, char *const *parameters);

/* Finds the point, at most twice as far out as the data, whose measurement would narrow the
 * interval at `target` most. Returns false if none would help. */
bool fr_model_next_point(const fr_model *model, const double *target, double *next);

#endif

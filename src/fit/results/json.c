/* Fitted formulas as JSON. Released fields are never renamed or removed: docs/json.md lists them.
 */
#include <math.h>

#include "fit/results/results.h"
#include "present/json.h"

static json_t *point_of(const fr_study *study, const double *at)
{
    json_t *point = json_object();
    for (size_t d = 0; d < study->table->parameter_count; d++)
        fr_json_set(point, study->table->parameters[d],
                    at[d] == floor(at[d]) && at[d] < 1e15 ? json_integer((json_int_t)at[d])
                                                          : json_real(at[d]));
    return point;
}

static void set_estimate(json_t *object, fr_estimate estimate)
{
    fr_json_set(object, "value", fr_json_real(estimate.value));
    fr_json_set(object, "low", fr_json_real(estimate.low));
    fr_json_set(object, "high", fr_json_real(estimate.high));
}

static void add_answer(json_t *row, const fr_study *study, const fr_answer *answer,
                       const fr_target *target)
{
    fr_json_set(row, "at", point_of(study, target->at));
    set_estimate(row, answer->estimate);
    fr_json_set(row, "formula_value", fr_json_real(answer->formula));
    fr_json_set(row, "departs", json_boolean(answer->departs));
    fr_json_set(row, "unclear", json_boolean(answer->is_unclear));
    fr_json_set(row, "share", fr_json_real(answer->share));
    fr_json_set(row, "growth", fr_json_real(answer->growth));
    fr_json_set(row, "grows_faster", json_boolean(answer->grows_faster));
    fr_json_set(row, "measure_next",
                answer->has_next ? point_of(study, answer->next.at) : json_null());
}

static void add_scaling(json_t *row, const fr_study *study, const fr_scaling *scaling)
{
    json_t *object = fr_json_add_object(row, "scaling");
    fr_json_set(object, "kind", json_string(scaling->kind == FR_STRONG ? "strong" : "weak"));
    fr_json_set(object, "parameter",
                json_string(study->table->parameters[study->questions->ranks]));
    fr_json_set(object, "base", point_of(study, scaling->at));
    fr_json_set(object, "limit", fr_json_rounded(scaling->limit));
    fr_json_set(object, "fastest",
                scaling->fastest < scaling->limit ? fr_json_rounded(scaling->fastest)
                                                  : json_null());
    fr_json_set(object, "nearly_fastest", fr_json_rounded(scaling->nearly_fastest));
    fr_json_set(object, "efficiency", json_real(study->questions->efficiency));
    set_estimate(fr_json_add_object(object, "largest_efficient"), scaling->efficient);
}

json_t *fr_fitted_json(const fr_study *study, const fr_fitted *fitted)
{
    json_t *row = json_object();
    fr_json_set(row, "region", json_string(fitted->series->region));
    fr_json_set(row, "metric", json_string(fitted->series->metric));
    fr_json_set(row, "unit",
                *fitted->series->unit ? json_string(fitted->series->unit) : json_null());
    fr_json_set(row, "formula", json_string(fitted->formula));
    fr_json_set(row, "error", fr_json_real(fitted->quality.error));
    fr_json_set(row, "worst_error", fr_json_real(fitted->quality.worst));
    fr_json_set(row, "r_squared", fr_json_real(fitted->quality.explained));
    fr_json_set(row, "noise", fr_json_real(fitted->noise));
    fr_json_set(row, "points", fr_json_count(fitted->points));
    fr_json_set(row, "measurements", fr_json_count(fitted->measurements));
    fr_json_set(row, "outliers", fr_json_count(fitted->dropped));
    json_t *coefficients = fr_json_add_object(row, "coefficients"),
           *predictions = fr_json_add_array(row, "predictions");
    for (size_t k = 0; k < study->coefficient_count; k++)
        set_estimate(fr_json_add_object(coefficients, study->coefficient_names[k]),
                     fitted->coefficients[k]);
    for (size_t t = 0; t < study->questions->targets.count; t++)
        add_answer(fr_json_add_row(predictions), study, &fitted->answers[t],
                   &study->questions->targets.at[t]);
    if (fitted->scaling.kind)
        add_scaling(row, study, &fitted->scaling);
    else
        fr_json_set(row, "scaling", json_null());
    return row;
}

void fr_view_study_json(const fr_study *study, FILE *out)
{
    json_t *result = fr_json_result(), *parameters = fr_json_add_array(result, "parameters"),
           *notes = fr_json_add_array(result, "notes"),
           *models = fr_json_add_array(result, "models");
    for (size_t d = 0; d < study->table->parameter_count; d++)
        json_array_append_new(parameters,
                              json_pack("{s:s,s:f,s:f}", "name", study->table->parameters[d],
                                        "least", study->least[d], "most", study->most[d]));
    for (size_t i = 0; i < study->notes.count; i++)
        json_array_append_new(notes, json_string(study->notes.at[i]));
    for (size_t i = 0; i < study->fitted.count; i++)
        json_array_append_new(models, fr_fitted_json(study, &study->fitted.at[i]));
    fr_json_finish(result, out);
}

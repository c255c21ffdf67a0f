#include "fit/model/model.h"

#include <assert.h>
#include <math.h>
#include <string.h>

#include "fit/model/pieces.h"

/* A formula with no more error than this, or than so many times the noise, is left as it is. */
#define GOOD_ERROR 0.03
#define NOISE_MARGIN 1.5
/* A measurement must tell this much more for each parameter in which it is larger than the data. */
#define LARGER_RUN_COST 1.5
/* Another formula replaces the likeliest only if its error is under this share of the present one.
 * The harder it is to read, the more it must gain. */
#define PLAIN_FORMULA_SHARE 0.7
#define PIECES_SHARE 0.5
#define EXACT_PIECES_SHARE 0.3
/* Data that varies less, relative to the square of its mean, is constant up to rounding. */
#define LEAST_VARIANCE 1e-24

double fr_model_formula_at(const fr_model *model, const double *at)
{
    return model->given ? fr_expression_value(model->given->shape, model->given->coefficients, at)
                        : fr_pieces_value(&model->pieces, at);
}

static fr_quality judge(const fr_model *model)
{
    const fr_data *data = &model->data;
    double n = (double)data->points.count, mean = 0, total = 0, left = 0;
    fr_quality quality = {0};
    FR_EACH (each, data->points)
        mean += each->value / n;
    FR_EACH (point, data->points) {
        double miss = fr_model_formula_at(model, point->at) - point->value;
        quality.error += pow(miss / point->scale, 2) / n;
        quality.worst = fmax(quality.worst, fabs(miss) / point->scale);
        left += miss * miss;
        total += pow(point->value - mean, 2);
    }
    quality.error = sqrt(quality.error);
    quality.explained = total > LEAST_VARIANCE * mean * mean ? 1 - left / total : NAN;
    return quality;
}

/* Takes over the pieces. Keeps them if their error is under that share of the present formula's. */
static void offer(fr_model *model, fr_pieces pieces, double share)
{
    fr_pieces before = model->pieces;
    model->pieces = pieces;
    fr_quality quality = pieces.count ? judge(model) : model->quality;
    bool is_better = !before.count || quality.error < share * model->quality.error;
    model->pieces = is_better ? pieces : before;
    model->quality = is_better ? quality : model->quality;
    free((is_better ? before : pieces).at);
}

static void offer_formula(fr_model *model, const fr_formula *formula, double share)
{
    fr_pieces pieces = {0};
    FR_PUSH(pieces, (fr_piece){INFINITY, *formula});
    offer(model, pieces, share);
}

/* The likeliest formula may suit the last points alone, and then says little to a reader. */
static void choose_formula(fr_model *model)
{
    const fr_data *data = &model->data;
    double good = fmax(GOOD_ERROR, NOISE_MARGIN * data->noise / sqrt(data->mean_count));
    offer_formula(model, &model->found.all.at[model->found.best].formula, 1);
    if (model->quality.error > good)
        offer_formula(model, &model->found.plain, PLAIN_FORMULA_SHARE);
    if (model->quality.error <= good)
        return;
    offer(model, fr_find_pieces(data, GOOD_ERROR), PIECES_SHARE);
    /* A tighter tolerance may find an exact fit with no more pieces. */
    fr_pieces exact = fr_find_pieces(data, GOOD_ERROR / 10);
    exact.count = exact.count > model->pieces.count ? 0 : exact.count;
    offer(model, exact, EXACT_PIECES_SHARE);
}

fr_model *fr_model_fit(const fr_measurement *measurements, size_t count, size_t dimensions,
                       const fr_expression *shape, fr_error *err)
{
    fr_model *model = FR_NEW(fr_model, 1);
    if (count)
        model->data = fr_data_summarise(measurements, count, dimensions);
    size_t points = model->data.points.count;
    bool is_zero = true;
    for (size_t i = 0; i < points; i++)
        is_zero &= model->data.points.at[i].value == 0;
    int status = 0;
    if (points > FR_MOST_POINTS)
        status = fr_fail(
            err,
            "%zu different points are more than the %d that can be fitted; keep a sample of them",
            points, FR_MOST_POINTS);
    else if (points < (shape ? 1 : FR_LEAST_POINTS))
        status = fr_fail(err,
                         "a formula needs %d different points, and there %s %zu; measure at more, "
                         "best at 5 values of each parameter",
                         FR_LEAST_POINTS, points == 1 ? "is" : "are", points);
    else if (is_zero)
        offer_formula(model, &(fr_formula){.count = 1}, 1);
    else if (!shape)
        model->found = fr_explain(&model->data);
    else if ((status =
                  fr_given_fit(&model->data, shape, model->given = FR_NEW(fr_given, 1), err)) == 0)
        model->quality = judge(model);
    if (model->found.all.count)
        choose_formula(model);
    else if (status == 0 && !is_zero && !shape)
        status =
            fr_fail(err, "its numbers are too large or too small to fit; give them in other units");
    if (status == 0)
        return model;
    fr_model_free(model);
    return NULL;
}

void fr_model_free(fr_model *model)
{
    if (!model)
        return;
    fr_explanations_free(&model->found);
    FR_FREE(model->data.points.at, model->pieces.at, model->given, model);
}

void fr_model_forget(fr_model *model)
{
    model->has_forgotten |= model->found.all.count > 0;
    fr_explanations_free(&model->found);
    model->found = (fr_explanations){0};
}

void fr_model_recall(fr_model *model)
{
    if (model->has_forgotten)
        model->found = fr_explain(&model->data);
    model->has_forgotten = false;
}

bool fr_model_is_blind_at(const fr_model *model, const double *at)
{
    for (size_t d = 0; d < model->data.dimensions && !model->given; d++)
        if (model->data.levels[d] < 2 && at[d] != model->data.least[d])
            return true;
    return false;
}

fr_estimate fr_model_predict(const fr_model *model, const double *at)
{
    const fr_data *data = &model->data;
    assert(!model->has_forgotten);
    if (model->given)
        return fr_given_forecast(model->given, data, at);
    bool is_defined = true;
    for (size_t d = 0; d < data->dimensions; d++)
        is_defined &= at[d] > 0 || data->least[d] <= 0;
    fr_estimate estimate = !is_defined              ? (fr_estimate){NAN, NAN, NAN}
                           : model->found.all.count ? fr_forecast(data, &model->found, at)
                                                    : (fr_estimate){0};
    return fr_model_is_blind_at(model, at)
               ? (fr_estimate){estimate.value, data->is_signed ? -INFINITY : 0, INFINITY}
               : estimate;
}

char *fr_model_text(const fr_model *model, char *const *parameters)
{
    return model->given ? fr_expression_text(model->given->shape, model->given->coefficients)
                        : fr_pieces_text(&model->pieces, parameters);
}

/* How much of the variance at the target a measurement at another point would explain. Within one
 * explanation, the two points are taken to be correlated as far as their uncertainties beyond noise
 * are of similar size. */
static double gain_of(const fr_belief *here, const fr_belief *target, size_t count)
{
    double means[2] = {0}, variance = 0, covariance = 0;
    for (size_t k = 0; k < count; k++) {
        means[0] += here[k].weight * here[k].centre;
        means[1] += here[k].weight * target[k].centre;
    }
    for (size_t k = 0; k < count; k++) {
        double near = fmax(pow(here[k].spread, 2) - pow(here[k].noise, 2), 0),
               far = fmax(pow(target[k].spread, 2) - pow(target[k].noise, 2), 0);
        variance += here[k].weight * (pow(here[k].centre - means[0], 2) + pow(here[k].spread, 2));
        covariance +=
            here[k].weight *
            ((here[k].centre - means[0]) * (target[k].centre - means[1]) + fmin(near, far));
    }
    return variance > 0 ? covariance * covariance / variance : 0;
}

bool fr_model_next_point(const fr_model *model, const double *target, double *next)
{
    enum { CHOICES = 3 };
    const fr_data *data = &model->data;
    if (fr_model_is_blind_at(model, target)) {
        for (size_t d = 0; d < data->dimensions; d++) {
            double reach = data->levels[d] > 1 ? 1 : 2;
            next[d] = fmin(fmax(target[d], data->least[d] / reach), data->most[d] * reach);
        }
        return true;
    }
    FR_AUTO fr_belief *wanted = fr_beliefs_at(data, &model->found, target);
    double most = 0;
    /* Each parameter is at its least, at the measured value nearest the target, or a step past
     * that. */
    for (int choice = 0; choice < pow(CHOICES, (double)data->dimensions); choice++) {
        double at[FR_MAX_PARAMETERS] = {0};
        int steps = 0;
        for (int d = 0, rest = choice; d < (int)data->dimensions; d++, rest /= CHOICES) {
            double reach = rest % CHOICES == 2 ? 2 : 1;
            at[d] = rest % CHOICES
                        ? fmin(fmax(target[d], data->least[d] / reach), data->most[d] * reach)
                        : data->least[d];
            at[d] = target[d] == floor(target[d]) ? ceil(at[d]) : at[d];
            steps += at[d] > data->most[d];
        }
        FR_AUTO fr_belief *here = fr_beliefs_at(data, &model->found, at);
        double gain = gain_of(here, wanted, model->found.all.count) / pow(LARGER_RUN_COST, steps);
        if (gain > most)
            memcpy(next, at, sizeof at);
        most = fmax(most, gain);
    }
    return most > 0;
}

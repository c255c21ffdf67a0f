#include "fit/model/errors.h"

#include <lapacke.h>
#include <math.h>

#include "fit/model/evidence.h"

/* Without repetitions, the noise is assumed to be that of usual timings, with little confidence. */
#define USUAL_NOISE 0.02
#define LEAST_NOISE 1e-5
/* Noise differs from point to point, so no number of repetitions pins it down. */
#define MOST_FREEDOM 30
/* Once the data has settled into its last regime, the drift's variance is this share of what it was
 * before. */
#define LATER_CHANGE 0.03

/* The prior weights of the hypotheses about errors, with and without repetitions. Repetitions can
 * show that a formula is right; without them, that is seldom safe to assume. */
#define NOISE_ONLY_PRIOR(repeats) ((repeats) ? 0.7 : 0.15)
#define DEPARTURE_PRIOR(repeats) ((repeats) ? 0.03 : 0.08)
#define EXACT_DATA_PRIOR 0.05
#define OUTLIER_PRIOR 0.05
/* An outlier may miss by half of its value, and so hardly pulls on the formula. */
#define OUTLIER_VARIANCE 0.25
/* If the last points have a regime of their own, the earlier ones may drift from the formula this
 * much for each doubling. A regime of more points than this needs no hypothesis of its own. */
#define EARLY_DRIFT 0.25
#define LONGEST_REGIME 64

/* The covariance of the drift at two distances from the point where it is zero. The drift is
 * Brownian motion plus its integral, and its two sides are independent. */
static double wandering(const fr_errors *errors, double a, double b)
{
    double near = fmin(fabs(a), fabs(b)), far = fmax(fabs(a), fabs(b));
    return a * b <= 0 ? 0
                      : errors->walk * errors->walk * near +
                            errors->bend * errors->bend * near * near * (3 * far - near) / 6;
}

double fr_errors_covariance(const fr_errors *errors, const fr_data *data, const double *a,
                            const double *b)
{
    double sum = 0;
    for (size_t d = 0; d < data->dimensions && !fr_errors_are_diagonal(errors); d++) {
        double x = fr_doublings(data, d, a[d]), y = fr_doublings(data, d, b[d]),
               end = fr_doublings(data, d, data->most[d]);
        if (errors->alone && errors->alone != d + 1)
            continue;
        if (errors->settled == 0) {
            sum += wandering(errors, x - end, y - end);
            continue;
        }
        double pin = log2(errors->settled);
        sum += wandering(errors, fmin(x - pin, 0), fmin(y - pin, 0)) +
               LATER_CHANGE * wandering(errors, fmax(x - end, 0), fmax(y - end, 0));
    }
    return sum / (errors->noise * errors->noise);
}

double fr_errors_variance(const fr_errors *errors, double count)
{
    return 1 / count + errors->scatter * errors->scatter / (errors->noise * errors->noise);
}

static bool prepare(fr_errors *errors, const fr_data *data)
{
    size_t n = data->points.count, stride = fr_errors_are_diagonal(errors) ? 0 : n;
    const fr_datum *points = data->points.at;
    double *matrix = errors->whitener = FR_NEW(double, stride ? n *n : n);
    for (size_t i = 0; i < n; i++) {
        for (size_t j = 0; stride && j <= i; j++)
            matrix[i * n + j] = fr_errors_covariance(errors, data, points[i].at, points[j].at);
        matrix[i * stride + i] +=
            fr_errors_variance(errors, points[i].count) +
            (i + 1 == errors->outlier ? OUTLIER_VARIANCE / pow(errors->noise, 2) : 0);
        if (!stride)
            matrix[i] = 1 / sqrt(matrix[i]);
    }
    /* A lower triangle by rows is an upper one by columns. */
    lapack_int size = (lapack_int)n;
    if (stride && (LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'U', size, matrix, size) != 0 ||
                   LAPACKE_dtrtri_work(LAPACK_COL_MAJOR, 'U', 'N', size, matrix, size) != 0))
        return false;
    errors->log_determinant = 0;
    for (size_t i = 0; i < n; i++)
        errors->log_determinant -= 2 * log(matrix[i * stride + i]);
    return true;
}

static void add(fr_errors_list *list, const fr_data *data, fr_errors errors, double prior)
{
    errors.log_prior = log(prior);
    if (!fr_errors_are_diagonal(&errors) && data->points.count > FR_MOST_CORRELATED_POINTS)
        return;
    if (prepare(&errors, data))
        FR_PUSH(*list, errors);
    else
        free(errors.whitener);
}

fr_errors_list fr_errors_for(const fr_data *data)
{
    fr_errors_list list = {0};
    bool repeats = data->noise_freedom > 0;
    fr_errors plain = {.noise = repeats ? fmax(data->noise, LEAST_NOISE) : USUAL_NOISE,
                       .freedom = repeats ? fmin(data->noise_freedom, MOST_FREEDOM) : 1};
    add(&list, data, plain, NOISE_ONLY_PRIOR(repeats));
    if (!repeats)
        add(&list, data, (fr_errors){.noise = 10 * LEAST_NOISE, .freedom = 1}, EXACT_DATA_PRIOR);
    double each = DEPARTURE_PRIOR(repeats);
    static const double sizes[] = {0.01, 0.04, 0.16};
    for (size_t i = 0; i < FR_COUNT(sizes); i++) {
        fr_errors scattered = plain, walking = plain, bending = plain;
        scattered.scatter = walking.walk = bending.bend = sizes[i];
        walking.scatter = bending.scatter = repeats ? sizes[i] / 4 : 0;
        walking.bend = sizes[i] / 4;
        if (repeats)
            add(&list, data, scattered, each);
        if (!data->is_positive)
            continue;
        add(&list, data, walking, each);
        add(&list, data, bending, each);
        /* A regime usually changes with one parameter. */
        for (size_t d = 1; i && data->dimensions > 1 && d <= data->dimensions; d++) {
            walking.alone = bending.alone = d;
            walking.scatter = bending.scatter = repeats ? sizes[0] / 2 : 0;
            add(&list, data, walking, each / 2);
            add(&list, data, bending, each / 2);
        }
    }
    /* The last few points are in a regime of their own. */
    for (size_t last = 3; data->dimensions == 1 && data->is_positive &&
                          last + 2 <= data->points.count && last < LONGEST_REGIME;
         last += last / 2) {
        fr_errors settling = plain;
        settling.walk = EARLY_DRIFT;
        settling.settled = data->points.at[data->points.count - last].at[0];
        add(&list, data, settling, each);
    }
    return list;
}

void fr_errors_add_outlier(fr_errors_list *list, const fr_data *data, size_t point)
{
    fr_errors errors = *list->at;
    errors.outlier = point + 1;
    add(list, data, errors, exp(errors.log_prior) * OUTLIER_PRIOR);
}

void fr_errors_free(fr_errors_list *list)
{
    FR_EACH (each, *list)
        free(each->whitener);
    free(list->at);
}

void fr_whiten(const fr_errors *errors, size_t count, const double *from, double *to)
{
    for (size_t i = 0; i < count; i++)
        to[i] = fr_errors_are_diagonal(errors) ? errors->whitener[i] * from[i]
                                               : fr_dot(errors->whitener + i * count, from, i + 1);
}

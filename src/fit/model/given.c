/* Levenberg and Marquardt's method, from several starts for coefficients that are not linear. */
#include "fit/model/given.h"

#include <lapacke.h>
#include <math.h>
#include <string.h>

enum { MOST = FR_MAX_COEFFICIENTS, MOST_STEPS = 200 };
#define LEAST_DAMPING 1e-14
/* The descent ends when the damping leaves no step worth taking, or when a step gains no more than
 * rounding could. */
#define MOST_DAMPING 1e6
#define LEAST_GAIN 1e-12
/* Slopes are central differences. The step is a share of the coefficient, or fixed at 0, and a
 * smaller relative change of the value than this is mostly rounding. */
#define RELATIVE_STEP 1e-5
#define STEP_AT_ZERO 1e-7
#define VISIBLE_CHANGE 1e-8
/* A column of length 1 that leaves less than this after the others are removed depends on them. */
#define LEAST_PIVOT 1e-7

typedef struct {
    const fr_data *data;
    const fr_expression *shape;
    size_t count, rows; /* of coefficients; points and coefficients together */
    double *matrix, *residuals; /* by columns */
    double norms[MOST];
} problem;

static double weight_of(const fr_data *data, const fr_datum *point)
{
    return sqrt(point->count / data->mean_count) / point->scale;
}

static double slope_of(const fr_expression *shape, const double *coefficients, size_t which,
                       const double *at)
{
    double moved[MOST], ends[2];
    memcpy(moved, coefficients, sizeof moved);
    double step = moved[which] == 0 ? STEP_AT_ZERO : RELATIVE_STEP * fabs(moved[which]);
    for (;;) {
        for (int side = 0; side < 2; side++) {
            moved[which] = coefficients[which] + (side ? step : -step);
            ends[side] = fr_expression_value(shape, moved, at);
        }
        /* Near 0, the step of an exponent grows until rounding no longer hides its effect. */
        if (!fr_expression_is_inner(shape, which) || !(step > 0 && step < STEP_AT_ZERO) ||
            fabs(ends[1] - ends[0]) > VISIBLE_CHANGE * fabs(ends[0]))
            return (ends[1] - ends[0]) / (2 * step);
        step = fmin(100 * step, STEP_AT_ZERO);
    }
}

/* Fills in the residuals. Infinite where the shape is not defined. */
static double squares_at(const problem *in, const double *coefficients)
{
    double sum = 0;
    memset(in->residuals, 0, in->rows * sizeof *in->residuals);
    for (size_t i = 0; i < in->data->points.count; i++) {
        const fr_datum *point = &in->data->points.at[i];
        in->residuals[i] =
            (point->value - fr_expression_value(in->shape, coefficients, point->at)) *
            weight_of(in->data, point);
        sum += in->residuals[i] * in->residuals[i];
    }
    return isfinite(sum) ? sum : INFINITY;
}

/* The slopes, each column of length 1, above the damping. Held coefficients get none. */
static void fill_matrix(problem *in, const double *coefficients, double damping, bool holds_inner)
{
    size_t n = in->data->points.count;
    memset(in->matrix, 0, in->rows * in->count * sizeof *in->matrix);
    for (size_t k = 0; k < in->count; k++) {
        double *column = in->matrix + k * in->rows;
        for (size_t i = 0; i < n && !(holds_inner && fr_expression_is_inner(in->shape, k)); i++)
            column[i] = slope_of(in->shape, coefficients, k, in->data->points.at[i].at) *
                        weight_of(in->data, &in->data->points.at[i]);
        double norm = sqrt(fr_dot(column, column, n));
        in->norms[k] = isnormal(norm) ? norm : 1;
        for (size_t i = 0; i < n; i++)
            column[i] = isnormal(norm) ? column[i] / norm : 0;
        column[n + k] = sqrt(damping);
    }
}

static double descend(problem *in, double *coefficients, bool holds_inner)
{
    lapack_int rows = (lapack_int)in->rows;
    double squares = squares_at(in, coefficients), damping = LEAST_DAMPING, tried[MOST] = {0};
    for (int step = 0; step < MOST_STEPS && damping < MOST_DAMPING && isfinite(squares); step++) {
        fill_matrix(in, coefficients, damping, holds_inner);
        squares_at(in, coefficients);
        if (LAPACKE_dgels(LAPACK_COL_MAJOR, 'N', rows, (lapack_int)in->count, 1, in->matrix, rows,
                          in->residuals, rows) != 0)
            break;
        for (size_t k = 0; k < in->count; k++)
            tried[k] = coefficients[k] + in->residuals[k] / in->norms[k];
        double after = squares_at(in, tried), gain = squares - after;
        damping = gain > 0 ? fmax(damping / 10, LEAST_DAMPING) : fmax(damping * 30, 1e-8);
        if (gain > 0) {
            memcpy(coefficients, tried, sizeof tried);
            squares = after;
        }
        if (gain >= 0 && gain <= LEAST_GAIN * squares)
            break;
    }
    return squares;
}

/* Returns the first coefficient that the others can stand in for, or their count. */
static size_t find_covariance(problem *in, fr_given *given)
{
    fill_matrix(in, given->coefficients, 0, false);
    lapack_int rows = (lapack_int)in->rows, count = (lapack_int)in->count;
    double reflectors[MOST];
    LAPACKE_dgeqrf(LAPACK_COL_MAJOR, rows, count, in->matrix, rows, reflectors);
    for (size_t k = 0; k < in->count; k++)
        if (fabs(in->matrix[k * in->rows + k]) < LEAST_PIVOT)
            return k;
    LAPACKE_dpotri(LAPACK_COL_MAJOR, 'U', count, in->matrix, rows);
    for (size_t k = 0; k < in->count; k++)
        for (size_t j = 0; j <= k; j++)
            given->covariance[j * MOST + k] = given->covariance[k * MOST + j] =
                given->variance * in->matrix[k * in->rows + j] / in->norms[j] / in->norms[k];
    return in->count;
}

static void try_start(problem *in, double *start, double *best, double *least)
{
    descend(in, start, true);
    double squares = descend(in, start, false);
    if (squares < *least * (1 - 1e-9)) {
        memcpy(best, start, MOST * sizeof *start);
        *least = squares;
    }
}

/* The b of exp(b*n) is near 1/n, and that of exp(n/b) near n. Each inner coefficient starts at that
 * size alone, and then all do. */
static void try_size(problem *in, double size, size_t inner_count, double *best, double *least)
{
    static const double starts[] = {1, -1, 5, -5, 0.2};
    for (size_t chosen = 0; chosen < inner_count + (inner_count > 1); chosen++)
        for (size_t s = 0; s < FR_COUNT(starts); s++) {
            double start[MOST] = {0};
            for (size_t k = 0, inner = 0; k < in->count; k++) {
                bool is_inner = fr_expression_is_inner(in->shape, k);
                start[k] = !is_inner               ? 1
                           : chosen == inner_count ? starts[s] * size * (double)(inner + 1)
                           : chosen == inner       ? starts[s] * size
                                                   : 1;
                inner += is_inner;
            }
            try_start(in, start, best, least);
        }
}

static double find_best(problem *in, double *best)
{
    static const double starts[] = {1, 0.5, 2, -1, 3, 0.01, -0.01};
    double least = INFINITY;
    size_t inner_count = 0;
    for (size_t k = 0; k < in->count; k++)
        inner_count += fr_expression_is_inner(in->shape, k);
    for (size_t s = 0; s < (inner_count ? FR_COUNT(starts) * 2 : 1); s++) {
        double start[MOST] = {0};
        /* In the second round, exponents start apart. */
        for (size_t k = 0, inner = 0; k < in->count; k++)
            start[k] = fr_expression_is_inner(in->shape, k)
                           ? starts[(s + s / FR_COUNT(starts) * 3 * inner++) % FR_COUNT(starts)]
                           : 1;
        try_start(in, start, best, &least);
    }
    for (size_t d = 0; d < in->data->dimensions; d++) {
        double most = in->data->most[d];
        const double sizes[] = {1 / most, most, 1 / (most * most)};
        for (size_t i = 0; i < FR_COUNT(sizes) && most > 0; i++)
            try_size(in, sizes[i], inner_count, best, &least);
    }
    return least;
}

int fr_given_fit(const fr_data *data, const fr_expression *shape, fr_given *given, fr_error *err)
{
    size_t n = data->points.count, count = fr_expression_coefficients(shape);
    if (n < count || (n == count && data->noise_freedom == 0))
        return fr_fail(
            err, "%zu %s too few for %zu coefficient%s; measure more, or give a shape with fewer",
            n, n == 1 ? "point is" : "points are", count, count == 1 ? "" : "s");
    FR_AUTO double *matrix = FR_NEW(double, (n + count) * count);
    FR_AUTO double *residuals = FR_NEW(double, n + count);
    problem in = {data, shape, count, n + count, matrix, .residuals = residuals};
    *given = (fr_given){.shape = shape, .freedom = (double)(n - count)};
    double squares = find_best(&in, given->coefficients),
           noise = data->noise * data->noise / data->mean_count;
    /* Repetitions count where they show more error than the fit leaves. */
    given->variance = n > count ? squares / given->freedom : 0;
    given->freedom = noise > given->variance || n == count ? data->noise_freedom : given->freedom;
    given->variance = fmax(given->variance, noise);
    size_t loose = isfinite(squares) ? find_covariance(&in, given) : count;
    if (!isfinite(squares))
        return fr_fail(err, "--formula is not defined at some point, as when it divides by 0");
    for (size_t k = 0; k < count && loose < count; k++)
        if (fr_expression_lookalike(shape, k))
            return fr_fail(err, "`%s` of --formula is a misspelt parameter; write `%s`",
                           fr_expression_coefficient(shape, k), fr_expression_lookalike(shape, k));
    if (loose < count)
        return fr_fail(err,
                       "the points do not determine `%s` of --formula; is it a misspelt "
                       "parameter, or does another coefficient do the same?",
                       fr_expression_coefficient(shape, loose));
    return 0;
}

fr_estimate fr_given_coefficient(const fr_given *given, size_t which)
{
    return fr_beliefs_range(&(fr_belief){1, given->coefficients[which],
                                         sqrt(given->covariance[which * MOST + which]),
                                         given->freedom, 0},
                            1);
}

fr_estimate fr_given_forecast(const fr_given *given, const fr_data *data, const double *at)
{
    size_t count = fr_expression_coefficients(given->shape);
    double value = fr_expression_value(given->shape, given->coefficients, at), slopes[MOST],
           variance = given->variance * pow(data->is_signed ? data->points.at->scale : value, 2);
    for (size_t k = 0; k < count; k++)
        slopes[k] = slope_of(given->shape, given->coefficients, k, at);
    for (size_t k = 0; k < count; k++)
        variance += slopes[k] * fr_dot(given->covariance + k * MOST, slopes, count);
    if (!isfinite(value) || !isfinite(variance))
        return (fr_estimate){NAN, NAN, NAN};
    fr_estimate range =
        fr_beliefs_range(&(fr_belief){1, value, sqrt(fmax(variance, 0)), given->freedom, 0}, 1);
    return data->is_signed
               ? range
               : (fr_estimate){fmax(range.value, 0), fmax(range.low, 0), fmax(range.high, 0)};
}

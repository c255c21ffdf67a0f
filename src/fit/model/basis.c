#include "fit/model/basis.h"

#include <math.h>
#include <string.h>

#include "base/containers/map.h"

/* The prior of a term's largest share of a value is uniform in its logarithm, from this to 1. */
#define LEAST_SHARE 0.003
/* The standard deviation of the prior on a power law's exponent. */
#define EXPONENT_SPREAD 1.2
/* Gauss and Newton's steps end once no coefficient changes by more than this share. */
#define SETTLED 0.03
enum { MOST_STEPS = 8 };

/* One step changes a coefficient by at most this factor, since the logarithm is only nearly linear.
 * A coefficient that keeps wanting to be negative rules the formula out. */
#define LARGEST_STEP 4.0
#define MOST_NEGATIVE_STEPS 3

/* A term divided by the measured values, and scaled so that its largest entry is 1. */
typedef struct {
    double norm; /* 0 if it cannot be used */
    double *values, *whitened[FR_MAX_HYPOTHESES];
} column;

struct fr_basis {
    const fr_data *data;
    const fr_errors_list *errors;
    size_t points;
    double *factor_values; /* for each parameter, factor and point */
    double *scratch; /* two columns, and the whitened ones with their response */
    column response;
    fr_map column_ids;
    FR_VEC(column) columns;
};

fr_basis *fr_basis_new(const fr_data *data, const fr_errors_list *errors)
{
    size_t n = data->points.count, factors = fr_factor_count();
    fr_basis *basis = FR_NEW(fr_basis, 1);
    *basis = (fr_basis){data, errors, .points = n};
    basis->factor_values = fr_alloc(data->dimensions * factors * n, sizeof(double));
    basis->scratch = FR_NEW(double, (FR_MAX_COLUMNS + 3) * n);
    basis->response.values = FR_NEW(double, n);
    for (size_t i = 0; i < n; i++) {
        const fr_datum *point = &data->points.at[i];
        basis->response.values[i] = point->value / point->scale;
        for (size_t row = 0; row < data->dimensions * factors; row++)
            basis->factor_values[row * n + i] =
                fr_factor_value(row % factors, point->at[row / factors]);
    }
    return basis;
}

static void free_column(column *which)
{
    free(which->values);
    for (size_t i = 0; i < FR_MAX_HYPOTHESES; i++)
        free(which->whitened[i]);
}

void fr_basis_free(fr_basis *basis)
{
    FR_EACH (each, basis->columns)
        free_column(each);
    free_column(&basis->response);
    FR_FREE(basis->columns.at, basis->column_ids.entries, basis->factor_values, basis->scratch,
            basis);
}

/* Valid until the next is asked for. */
static column *column_of(fr_basis *in, fr_term term)
{
    size_t which = fr_map_number(&in->column_ids, term);
    if (which == in->columns.count) {
        column made = {.values = FR_NEW(double, in->points)};
        for (size_t i = 0; i < in->points; i++) {
            double value = 1 / in->data->points.at[i].scale;
            for (size_t d = 0; d < in->data->dimensions; d++)
                value *= in->factor_values[(d * fr_factor_count() + fr_term_factor(term, d)) *
                                               in->points +
                                           i];
            made.values[i] = value;
            made.norm = value > made.norm ? value : made.norm;
        }
        made.norm = isnormal(made.norm) ? made.norm : 0;
        for (size_t i = 0; i < in->points && made.norm > 0; i++)
            made.values[i] /= made.norm;
        FR_PUSH(in->columns, made);
    }
    return &in->columns.at[which];
}

static const double *whitened(const fr_basis *in, column *which, size_t errors)
{
    if (!which->whitened[errors]) {
        which->whitened[errors] = FR_NEW(double, in->points);
        fr_whiten(&in->errors->at[errors], in->points, which->values, which->whitened[errors]);
    }
    return which->whitened[errors];
}

/* A system of whitened columns, as it was last solved. */
typedef struct {
    const double *columns[FR_MAX_COLUMNS], *response;
    double squares, log_determinant;
} linear_system;

static bool solve(const fr_basis *in, linear_system *system, fr_explanation *found)
{
    system->squares = fr_least_squares(system->columns, found->count, system->response, in->points,
                                       &found->solution, &system->log_determinant);
    return system->squares >= 0;
}

static double weigh(const fr_basis *in, const linear_system *system, bool whole,
                    fr_explanation *found)
{
    size_t n = in->points;
    double *to = found->whitened = whole ? FR_NEW(double, (found->count + 1) * n) : NULL;
    if (whole)
        memcpy(to + found->count * n, system->response, n * sizeof *to);
    for (size_t k = 0; whole && k < found->count; k++) {
        memcpy(to + k * n, system->columns[k], n * sizeof *to);
        for (size_t i = 0; i < n; i++)
            to[found->count * n + i] -= found->solution.coefficients[k] * system->columns[k][i];
    }
    return fr_log_evidence(&in->errors->at[found->errors], n, found->count, system->squares,
                           system->log_determinant, &found->solution);
}

static double weigh_sum(const fr_basis *in, const linear_system *system, const fr_shape *shape,
                        bool whole, fr_explanation *found)
{
    const fr_solution *solution = &found->solution;
    for (size_t k = 0; k < shape->count; k++)
        if (solution->coefficients[k] < 0 && !in->data->is_signed)
            return -INFINITY;
    double evidence = weigh(in, system, whole, found), density = 1;
    found->formula.count = shape->count;
    found->formula.is_power_law = false;
    for (size_t k = 0; k < shape->count; k++) {
        double spread = 0;
        for (size_t j = k; j < shape->count; j++)
            spread += solution->inverse[j][k] * solution->inverse[j][k];
        density *= -log(LEAST_SHARE) * (fabs(solution->coefficients[k]) +
                                        sqrt(solution->variance * spread) + LEAST_SHARE);
        found->formula.terms[k] = shape->terms[k];
        found->formula.coefficients[k] = solution->coefficients[k] / found->norms[k];
    }
    return evidence - log(density);
}

static bool solve_linear(fr_basis *in, const fr_shape *shape, size_t errors, linear_system *system,
                         fr_explanation *found)
{
    found->count = shape->count;
    found->errors = errors;
    system->response = whitened(in, &in->response, errors);
    for (size_t k = 0; k < shape->count; k++) {
        column *which = column_of(in, shape->terms[k]);
        if ((found->norms[k] = which->norm) == 0)
            return false;
        system->columns[k] = whitened(in, which, errors);
    }
    return solve(in, system, found);
}

double fr_fit_sum(fr_basis *basis, const fr_shape *shape, size_t errors, bool whole,
                  fr_explanation *found)
{
    linear_system system;
    return solve_linear(basis, shape, errors, &system, found)
               ? weigh_sum(basis, &system, shape, whole, found)
               : -INFINITY;
}

static const double *whiten_scratch(const fr_basis *in, size_t errors, size_t position)
{
    double *to = in->scratch + (2 + position) * in->points;
    fr_whiten(&in->errors->at[errors], in->points, in->scratch, to);
    return to;
}

/* The logarithm of the formula is taken as linear around these coefficients. */
static bool linearise(fr_basis *in, const fr_shape *shape, size_t errors, const double *around,
                      linear_system *system)
{
    const double *values[FR_MAX_TERMS];
    double *ratios = in->scratch + in->points;
    for (size_t k = 0; k < shape->count; k++)
        values[k] = column_of(in, shape->terms[k])->values;
    for (size_t i = 0; i < in->points; i++) {
        ratios[i] = 0;
        for (size_t k = 0; k < shape->count; k++)
            ratios[i] += around[k] * values[k][i];
        if (!(ratios[i] > 0))
            return false;
        in->scratch[i] = 1 - log(ratios[i]);
    }
    system->response = whiten_scratch(in, errors, FR_MAX_COLUMNS);
    for (size_t k = 0; k < shape->count; k++) {
        for (size_t i = 0; i < in->points; i++)
            in->scratch[i] = values[k][i] / ratios[i];
        system->columns[k] = whiten_scratch(in, errors, k);
    }
    return true;
}

double fr_fit_logarithms(fr_basis *basis, const fr_shape *shape, size_t errors, bool whole,
                         fr_explanation *found)
{
    linear_system system;
    if (!solve_linear(basis, shape, 0, &system, found))
        return -INFINITY;
    found->errors = errors;
    double around[FR_MAX_TERMS], *solved = found->solution.coefficients;
    for (size_t k = 0; k < shape->count; k++)
        around[k] = solved[k] > 0 ? solved[k] : 10 * LEAST_SHARE;
    for (int step = 0, refusals = 0; step < MOST_STEPS && refusals < MOST_NEGATIVE_STEPS; step++) {
        if (!linearise(basis, shape, errors, around, &system) || !solve(basis, &system, found))
            return -INFINITY;
        double change = 0;
        bool is_negative = false;
        for (size_t k = 0; k < shape->count; k++) {
            double ratio = solved[k] / around[k];
            change = fmax(change, fabs(ratio - 1));
            is_negative |= ratio < 0;
            around[k] *= fmin(fmax(ratio, 1 / LARGEST_STEP), LARGEST_STEP);
        }
        refusals += is_negative;
        if (change < SETTLED)
            return weigh_sum(basis, &system, shape, whole, found);
    }
    return -INFINITY;
}

double fr_fit_power_law(fr_basis *basis, size_t errors, bool whole, fr_explanation *found)
{
    const fr_data *data = basis->data;
    *found = (fr_explanation){{data->dimensions + 1, .is_power_law = true}, .errors = errors};
    linear_system system;
    for (size_t i = 0; i < basis->points; i++)
        basis->scratch[i] = log(data->points.at[i].value);
    system.response = whiten_scratch(basis, errors, FR_MAX_COLUMNS);
    for (size_t d = 0; d <= data->dimensions; d++) {
        if (d && data->levels[d - 1] < 2)
            continue;
        if (d && data->least[d - 1] <= 0)
            return -INFINITY;
        for (size_t i = 0; i < basis->points; i++)
            basis->scratch[i] = d ? log(data->points.at[i].at[d - 1] / data->most[d - 1]) : 1;
        found->norms[found->count] = d ? (double)d - 1 : 0;
        system.columns[found->count] = whiten_scratch(basis, errors, found->count);
        found->count++;
    }
    if (found->count >= basis->points || !solve(basis, &system, found))
        return -INFINITY;
    double *coefficients = found->formula.coefficients, log_prior = -log(-log(LEAST_SHARE));
    coefficients[0] = exp(found->solution.coefficients[0]);
    for (size_t k = 1; k < found->count; k++) {
        size_t d = (size_t)found->norms[k];
        double exponent = coefficients[d + 1] = found->solution.coefficients[k];
        coefficients[0] /= pow(data->most[d], exponent);
        log_prior -= pow(exponent / EXPONENT_SPREAD, 2) / 2 + log(EXPONENT_SPREAD * sqrt(2 * M_PI));
    }
    return isnormal(coefficients[0]) ? log_prior + weigh(basis, &system, whole, found) : -INFINITY;
}

/* A search solves many thousands of systems of at most five unknowns, where a call to LAPACK would
 * cost more than the sums. */
#include "fit/model/evidence.h"

#include <math.h>

/* A column depends on the others if less than this share of its squared length is left after they
 * are removed. */
#define INDEPENDENT 1e-11

double fr_least_squares(const double *const *columns, size_t count, const double *response,
                        size_t points, fr_solution *solution, double *log_determinant)
{
    double projected[FR_MAX_COLUMNS], products[FR_MAX_COLUMNS], along[FR_MAX_COLUMNS];
    double determinant = 1, squares = fr_dot(response, response, points);
    for (size_t k = 0; k < count; k++) {
        double *row = solution->inverse[k];
        for (size_t j = 0; j <= k; j++)
            products[j] = fr_dot(columns[k], columns[j], points);
        for (size_t j = 0; j < k; j++)
            along[j] = fr_dot(solution->inverse[j], products, j + 1);
        double rest = products[k] - fr_dot(along, along, k);
        if (!(rest > INDEPENDENT * products[k]))
            return -1;
        determinant *= rest;
        row[k] = 1 / sqrt(rest);
        for (size_t j = 0; j < k; j++) {
            row[j] = 0;
            for (size_t i = j; i < k; i++)
                row[j] -= along[i] * solution->inverse[i][j] * row[k];
        }
        projected[k] =
            (fr_dot(columns[k], response, points) - fr_dot(along, projected, k)) * row[k];
        squares -= projected[k] * projected[k];
    }
    for (size_t j = 0; j < count; j++) {
        solution->coefficients[j] = 0;
        for (size_t k = j; k < count; k++)
            solution->coefficients[j] += solution->inverse[k][j] * projected[k];
    }
    *log_determinant = log(determinant);
    return fmax(squares, 0);
}

double fr_log_evidence(const fr_errors *errors, size_t points, size_t count, double squares,
                       double log_determinant, fr_solution *solution)
{
    double before = errors->freedom * errors->noise * errors->noise,
           left = (double)points - (double)count;
    int sign;
    solution->freedom = errors->freedom + left;
    solution->variance = (before + squares) / solution->freedom;
    return errors->log_prior + lgamma_r(solution->freedom / 2, &sign) -
           lgamma_r(errors->freedom / 2, &sign) +
           (errors->freedom * log(before) - solution->freedom * log(before + squares) -
            left * log(M_PI) - errors->log_determinant - log_determinant) /
               2;
}

double fr_solution_spread(const fr_solution *solution, size_t count, const double *combination)
{
    double sum = 0;
    for (size_t k = 0; k < count; k++) {
        double part = fr_dot(solution->inverse[k], combination, k + 1);
        sum += part * part;
    }
    return sum;
}

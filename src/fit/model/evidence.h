/* Fits one formula under one hypothesis of its errors, and weighs how well the two explain the
 * data: generalised least squares, with coefficients and the noise's level integrated out. */
#ifndef FR_FIT_MODEL_EVIDENCE_H
#define FR_FIT_MODEL_EVIDENCE_H
#include "fit/model/errors.h"

enum { FR_MAX_COLUMNS = 5 };

typedef struct {
    double coefficients[FR_MAX_COLUMNS];
    /* Of the Cholesky factor of the columns' products. */
    double inverse[FR_MAX_COLUMNS][FR_MAX_COLUMNS];
    double variance, freedom; /* the unknown variance, as the data leave it */
} fr_solution;

/* Takes whitened columns and response. Returns the sum of the squared residuals, and in
 * *log_determinant that of the products; or -1 if the columns depend on each other. */
double fr_least_squares(const double *const *columns, size_t count, const double *response,
                        size_t points, fr_solution *solution, double *log_determinant);
/* The logarithm of the evidence without the coefficients' prior. Completes the solution. */
double fr_log_evidence(const fr_errors *errors, size_t points, size_t count, double squares,
                       double log_determinant, fr_solution *solution);
/* The variance of a combination of the coefficients, as a multiple of the unknown one. */
double fr_solution_spread(const fr_solution *solution, size_t count, const double *combination);

static inline double fr_dot(const double *a, const double *b, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

#endif

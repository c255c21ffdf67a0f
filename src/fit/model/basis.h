/* Fits formulas of a given shape to one set of data. Each function returns the logarithm of the
 * evidence, or -infinity for a formula that cannot be. */
#ifndef FR_FIT_MODEL_BASIS_H
#define FR_FIT_MODEL_BASIS_H
#include "fit/model/evidence.h"
#include "fit/model/formula.h"

typedef struct {
    size_t count;
    fr_term terms[FR_MAX_TERMS]; /* ascending */
} fr_shape;

/* A formula under a hypothesis of its errors. */
typedef struct {
    fr_formula formula;
    size_t errors; /* the hypothesis */
    double weight;
    fr_solution solution;
    size_t count; /* of its columns */
    /* What each term was divided by; of a power law, the parameter of each column but the first. */
    double norms[FR_MAX_COLUMNS];
    double *whitened; /* each column for each point, and then the residuals */
} fr_explanation;

/* The terms' values at the points, worked out once. */
typedef struct fr_basis fr_basis;

/* Borrows both. The list may grow. */
fr_basis *fr_basis_new(const fr_data *data, const fr_errors_list *errors);
void fr_basis_free(fr_basis *basis);

/* Without `whole`, `whitened` is left NULL. With it, and evidence, the caller frees
 * that. Coefficients are not negative, unless some values are. */

/* By relative errors, which is linear. */
double fr_fit_sum(fr_basis *basis, const fr_shape *shape, size_t errors, bool whole,
                  fr_explanation *found);
/* By the errors of logarithms, which stay right when they are large. For positive data alone. */
double fr_fit_logarithms(fr_basis *basis, const fr_shape *shape, size_t errors, bool whole,
                         fr_explanation *found);
/* A line through the logarithms. With a wandering slope, it follows the last two points. */
double fr_fit_power_law(fr_basis *basis, size_t errors, bool whole, fr_explanation *found);

#endif

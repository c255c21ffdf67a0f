/* Hypotheses of how measurements depart from a formula, in relative terms.
 *
 * The first is noise alone. The others let the formula be wrong: each point by itself, by a level
 * that wanders from doubling to doubling, or by a slope that does. A wandering error is pinned to
 * zero at the largest measured values, so the formula answers to the points nearest to a larger
 * target, and doubt grows with the distance beyond them. */
#ifndef FR_FIT_MODEL_ERRORS_H
#define FR_FIT_MODEL_ERRORS_H
#include "fit/model/data.h"

enum { FR_MAX_HYPOTHESES = 32 };
/* With more points, errors are taken to be independent, since the work grows with their cube. */
enum { FR_MOST_CORRELATED_POINTS = 700 };

typedef struct {
    double log_prior;
    /* All variances are multiples of an unknown one, which is `noise` squared with so many degrees
     * of freedom. */
    double noise, freedom;
    double scatter, walk, bend; /* deviations; the last two for a doubling */
    double settled; /* if not 0, the wandering ends at this value of the only parameter */
    size_t alone; /* the only parameter that they wander with, + 1; or 0 */
    size_t outlier; /* a point that tells nothing, + 1; or 0 */
    double *whitener; /* the inverse of the covariance's Cholesky factor; see is_diagonal */
    double log_determinant;
} fr_errors;
typedef FR_VEC(fr_errors) fr_errors_list;

/* If so, its whitener is a vector, and otherwise a square by rows. */
static inline bool fr_errors_are_diagonal(const fr_errors *errors)
{
    return errors->walk == 0 && errors->bend == 0;
}

/* Those that suit the data, each with its whitener. */
fr_errors_list fr_errors_for(const fr_data *data);
/* Adds the first hypothesis again, without that point. */
void fr_errors_add_outlier(fr_errors_list *list, const fr_data *data, size_t point);
void fr_errors_free(fr_errors_list *list);

/* Turns a value for each point into ones whose errors are independent and equal. */
void fr_whiten(const fr_errors *errors, size_t count, const double *from, double *to);
/* Of the wandering at two points, as a multiple of the unknown variance. */
double fr_errors_covariance(const fr_errors *errors, const fr_data *data, const double *a,
                            const double *b);
/* Of a mean of `count` repetitions, without the wandering. */
double fr_errors_variance(const fr_errors *errors, double count);

#endif

#include "fit/model/forecast.h"

#include <float.h>
#include <math.h>

#include "base/student.h"

/* Logarithms are limited to this, so that a formula that is zero or infinite at a point still gives
 * a finite number. */
#define FARTHEST 600.0

/* However well a formula fits, a program may change beyond what was measured. */
#define UNSEEN_CHANGE 0.01
/* A quantile is sought within this many spreads of the centres, until its probability is this
 * close. The steps are bounded in case rounding keeps it from getting there. */
#define BRACKET_SPREADS 8
#define QUANTILE_TOLERANCE 1e-4
#define MOST_QUANTILE_STEPS 60
/* A spread of a factor of 20 already says that nothing is known. */
#define WIDEST_LOG_SPREAD 3

static double unseen_variance(const fr_data *data, const double *at)
{
    double sum = 0;
    for (size_t d = 0; d < data->dimensions; d++) {
        double here = fr_doublings(data, d, at[d]),
               beyond = fmax(fmax(here - fr_doublings(data, d, data->most[d]),
                                  fr_doublings(data, d, data->least[d]) - here),
                             0);
        sum += UNSEEN_CHANGE * UNSEEN_CHANGE * beyond * beyond;
    }
    return sum;
}

/* `nearby` is the whitened covariance between the drift at `at` and the drift at each measured
 * point. Through it, the residuals of nearby points correct the formula. */
static fr_belief belief_of(const fr_data *data, const fr_explanation *one, const fr_errors *errors,
                           const double *at, const double *nearby)
{
    size_t n = data->points.count;
    double value = fr_formula_value(&one->formula, at), change[FR_MAX_COLUMNS],
           scale = data->is_signed ? data->points.at->scale : fmax(value, exp(-FARTHEST));
    for (size_t k = 0; k < one->count; k++) {
        size_t d = one->formula.is_power_law ? (size_t)one->norms[k] : 0;
        change[k] = !one->formula.is_power_law
                        ? fr_term_value(one->formula.terms[k], at) / one->norms[k] / scale
                    : k ? log(at[d] / data->most[d])
                        : 1;
        change[k] -= fr_dot(one->whitened + k * n, nearby, n);
    }
    double own = fr_errors_variance(errors, data->mean_count),
           variance =
               own + fr_solution_spread(&one->solution, one->count, change) +
               fmax(fr_errors_covariance(errors, data, at, at) - fr_dot(nearby, nearby, n), 0),
           shift = fr_dot(one->whitened + one->count * n, nearby, n);
    fr_belief belief = {one->weight, value, sqrt(one->solution.variance * variance),
                        one->solution.freedom, sqrt(one->solution.variance * own)};
    if (data->is_signed) {
        belief.spread *= scale;
        belief.noise *= scale;
        return belief;
    }
    belief.centre = fmin(log(scale) + shift, FARTHEST);
    belief.spread =
        isfinite(belief.spread) ? fmin(belief.spread, WIDEST_LOG_SPREAD) : WIDEST_LOG_SPREAD;
    return belief;
}

fr_belief *fr_beliefs_at(const fr_data *data, const fr_explanations *found, const double *at)
{
    size_t n = data->points.count;
    fr_belief *beliefs = FR_NEW(fr_belief, found->all.count);
    FR_AUTO double *scratch = FR_NEW(double, (found->errors.count + 1) * n);
    double unseen = unseen_variance(data, at);
    FR_AUTO bool *known = FR_NEW(bool, found->errors.count);
    for (size_t k = 0; k < found->all.count; k++) {
        const fr_explanation *one = &found->all.at[k];
        const fr_errors *errors = &found->errors.at[one->errors];
        double *nearby = scratch + (one->errors + 1) * n;
        if (!known[one->errors] && !fr_errors_are_diagonal(errors)) {
            for (size_t i = 0; i < n; i++)
                scratch[i] = fr_errors_covariance(errors, data, at, data->points.at[i].at);
            fr_whiten(errors, n, scratch, nearby);
        }
        known[one->errors] = true;
        beliefs[k] = belief_of(data, one, errors, at, nearby);
        beliefs[k].spread = sqrt(pow(beliefs[k].spread, 2) +
                                 unseen * (data->is_signed ? pow(beliefs[k].centre, 2) : 1));
    }
    return beliefs;
}

static double share_below(const fr_belief *beliefs, size_t count, double limit)
{
    double sum = 0;
    for (const fr_belief *each = beliefs; each < beliefs + count; each++)
        sum += each->weight * fr_student_below((limit - each->centre) / fmax(each->spread, DBL_MIN),
                                               each->freedom);
    return sum;
}

/* The Illinois method, since each step costs a pass over all beliefs. */
static double quantile(const fr_belief *beliefs, size_t count, double share)
{
    double ends[2] = {INFINITY, -INFINITY}, misses[2];
    for (const fr_belief *each = beliefs; each < beliefs + count; each++) {
        ends[0] = fmin(ends[0], each->centre - BRACKET_SPREADS * each->spread);
        ends[1] = fmax(ends[1], each->centre + BRACKET_SPREADS * each->spread);
    }
    for (int side = 0; side < 2; side++)
        misses[side] = share_below(beliefs, count, ends[side]) - share;
    double at = beliefs->centre;
    for (int step = 0, last = -1; step < MOST_QUANTILE_STEPS && misses[1] > misses[0]; step++) {
        double miss = share_below(beliefs, count, at) - share;
        if (fabs(miss) < QUANTILE_TOLERANCE)
            break;
        int side = miss > 0;
        misses[!side] /= side == last ? 2 : 1;
        ends[side] = at;
        misses[last = side] = miss;
        at = ends[0] - misses[0] * (ends[1] - ends[0]) / (misses[1] - misses[0]);
    }
    return at;
}

fr_estimate fr_beliefs_range(const fr_belief *beliefs, size_t count)
{
    double median = quantile(beliefs, count, 0.5);
    return (fr_estimate){median, fmin(quantile(beliefs, count, 0.05), median),
                         fmax(quantile(beliefs, count, 0.95), median)};
}

fr_estimate fr_forecast(const fr_data *data, const fr_explanations *found, const double *at)
{
    FR_AUTO fr_belief *beliefs = fr_beliefs_at(data, found, at);
    fr_estimate range = fr_beliefs_range(beliefs, found->all.count);
    if (data->is_signed)
        return range;
    double *ends[] = {&range.value, &range.low, &range.high};
    for (size_t i = 0; i < FR_COUNT(ends); i++)
        *ends[i] = *ends[i] < -FARTHEST / 2 ? 0 : exp(fmin(*ends[i], FARTHEST));
    return range;
}

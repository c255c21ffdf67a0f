#include "fit/model/scaling.h"

#include <math.h>
#include <string.h>

/* Ranks are tried in steps of 9%, up to this many times the most that were measured. */
enum { REACH = 64, STEPS_PER_DOUBLING = 8 };
/* The least fall, as an exponent of the ranks, that is taken for strong scaling. */
#define STRONG_EXPONENT 0.15
/* A time within this factor of the best is as good for a user, and takes fewer ranks. */
#define NEARLY_FASTEST 1.05

/* The efficiency is relative to the fewest ranks that were measured. */
static double efficiency_at(const fr_scaling *scaling, size_t dimension, double ranks, double time)
{
    return scaling->base / time * (scaling->kind == FR_STRONG ? scaling->at[dimension] / ranks : 1);
}

static fr_estimate time_with(const fr_model *model, const fr_scaling *scaling, size_t dimension,
                             double ranks)
{
    double at[FR_MAX_PARAMETERS];
    memcpy(at, scaling->at, sizeof at);
    at[dimension] = ranks;
    return fr_model_predict(model, at);
}

/* Tries several of the first rank counts, since the time may be rising again by the second
 * doubling. */
static bool falls_at_first(const fr_model *model, const fr_scaling *scaling, size_t dimension)
{
    double least = model->data.least[dimension];
    for (int times = 2; times <= 4; times++) {
        double ranks = fmin(times * least, model->data.most[dimension]);
        if (time_with(model, scaling, dimension, ranks).value <
            scaling->base * pow(ranks / least, -STRONG_EXPONENT))
            return true;
    }
    return false;
}

fr_scaling fr_scaling_find(const fr_model *model, size_t dimension, const double *at,
                           fr_scaling_kind kind, double efficiency)
{
    double least = model->data.least[dimension], most = model->data.most[dimension];
    fr_scaling found = {.kind = kind,
                        .limit = fmax(REACH * most, at[dimension]),
                        .efficient = {least, least, least}};
    memcpy(found.at, at, sizeof found.at);
    found.at[dimension] = found.fastest = least;
    found.fastest_time = time_with(model, &found, dimension, least);
    found.base = found.fastest_time.value;
    if (!kind)
        found.kind = falls_at_first(model, &found, dimension) ? FR_STRONG : FR_WEAK;
    FR_AUTO FR_VEC(fr_measurement) tried = {0};
    FR_PUSH(tried, (fr_measurement){{least}, found.base});
    double *bounds[] = {&found.efficient.value, &found.efficient.low, &found.efficient.high};
    for (int step = 1; FR_LAST(tried).at[0] < found.limit; step++) {
        double before = FR_LAST(tried).at[0],
               ranks = fmin(round(least * exp2((double)step / STEPS_PER_DOUBLING)), found.limit);
        if (ranks <= before)
            continue;
        fr_estimate time = time_with(model, &found, dimension, ranks);
        FR_PUSH(tried, (fr_measurement){{ranks}, time.value});
        const double times[] = {time.value, time.high, time.low};
        for (size_t i = 0; i < FR_COUNT(times); i++)
            if (*bounds[i] == before &&
                efficiency_at(&found, dimension, ranks, times[i]) >= efficiency)
                *bounds[i] = ranks;
        if (time.value < found.fastest_time.value) {
            found.fastest = ranks;
            found.fastest_time = time;
        }
    }
    for (size_t i = tried.count; i--;)
        if (tried.at[i].value <= NEARLY_FASTEST * found.fastest_time.value)
            found.nearly_fastest = tried.at[i].at[0];
    return found;
}

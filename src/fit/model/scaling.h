/* What a model of time says about the number of ranks to ask for. */
#ifndef FR_FIT_MODEL_SCALING_H
#define FR_FIT_MODEL_SCALING_H
#include "fit/model/model.h"

typedef enum { FR_SCALING_UNKNOWN, FR_STRONG, FR_WEAK } fr_scaling_kind;

typedef struct {
    fr_scaling_kind kind;
    double at[FR_MAX_PARAMETERS]; /* the other parameters, and the least ranks that were measured */
    double base; /* the time there */
    double limit; /* the most ranks that were looked at */
    double fastest; /* the limit, if the time still falls there */
    fr_estimate fastest_time;
    double nearly_fastest; /* the fewest ranks that take under 5% longer */
    /* The most ranks that keep the efficiency: by the estimate, and by the ends of its interval. */
    fr_estimate efficient;
} fr_scaling;

/* `dimension` is the ranks' parameter, which must have several positive values. The other values of
 * `at` are kept. Unless `kind` says, scaling is strong if the time falls with the first ranks. */
fr_scaling fr_scaling_find(const fr_model *model, size_t dimension, const double *at,
                           fr_scaling_kind kind, double efficiency);

#endif

/* What all explanations together expect at a point. */
#ifndef FR_FIT_MODEL_FORECAST_H
#define FR_FIT_MODEL_FORECAST_H
#include "fit/model/search.h"

/* The median, and a 90% interval for the mean of as many repetitions as the data have. */
typedef struct {
    double value, low, high;
} fr_estimate;

/* One explanation's: Student's distribution, of the logarithm unless values have both signs. */
typedef struct {
    double weight, centre, spread, freedom;
    double noise; /* the part of the spread that a measurement there would have by itself */
} fr_belief;

/* One for each explanation. The caller frees it. */
fr_belief *fr_beliefs_at(const fr_data *data, const fr_explanations *found, const double *at);
/* Of the mixture, in the beliefs' own scale. */
fr_estimate fr_beliefs_range(const fr_belief *beliefs, size_t count);
fr_estimate fr_forecast(const fr_data *data, const fr_explanations *found, const double *at);

#endif

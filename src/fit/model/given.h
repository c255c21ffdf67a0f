/* The coefficients of a shape that the user gives, by least squares on relative errors. */
#ifndef FR_FIT_MODEL_GIVEN_H
#define FR_FIT_MODEL_GIVEN_H
#include "base/text/expression.h"
#include "fit/model/forecast.h"

typedef struct {
    const fr_expression *shape;
    double coefficients[FR_MAX_COEFFICIENTS];
    double covariance[FR_MAX_COEFFICIENTS * FR_MAX_COEFFICIENTS];
    double variance, freedom; /* of a point's relative error */
} fr_given;

/* Returns -1 and fills err, without the series' name, if the data cannot determine them. */
int fr_given_fit(const fr_data *data, const fr_expression *shape, fr_given *given, fr_error *err);
/* These take the shape to be right, and give 90% intervals. */
fr_estimate fr_given_coefficient(const fr_given *given, size_t which);
fr_estimate fr_given_forecast(const fr_given *given, const fr_data *data, const double *at);

#endif

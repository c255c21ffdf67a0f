/* How much more latency a job can bear. */
#ifndef FR_EXPLAIN_PREDICT_TOLERANCE_H
#define FR_EXPLAIN_PREDICT_TOLERANCE_H

#include "explain/predict/predictor.h"

enum { FR_TOLERANCES = 3 };

typedef struct {
    double slowdown; /* as a fraction */
    double added_ns; /* that causes it, to within 1%; infinite if none up to 1,000 s does */
} fr_tolerance;

/* For 1, 5 and 10%, on top of the scenario. */
int fr_find_tolerances(fr_predictor *predictor, const fr_scenario *scenario, fr_tolerance *found,
                       fr_error *err);

#endif

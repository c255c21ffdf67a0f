/* A prediction as text and as JSON. */
#ifndef FR_VIEWS_PREDICTION_H
#define FR_VIEWS_PREDICTION_H

#include <stdio.h>

#include "replay/speedup.h"

typedef struct {
    const fr_trace *trace;
    int64_t baseline_ns, predicted_ns;
    const fr_speedup *speedups;
    size_t speedup_count;
} fr_prediction;

void fr_view_prediction(const fr_prediction *prediction, FILE *out);
void fr_view_prediction_json(const fr_prediction *prediction, FILE *out);

#endif

/* A prediction as a result. */
#ifndef FR_EXPLAIN_PREDICT_RESULTS_H
#define FR_EXPLAIN_PREDICT_RESULTS_H

#include "explain/fields.h"
#include "explain/predict/knobs.h"
#include "explain/predict/tolerance.h"

/* All that one command has predicted. */
typedef struct {
    fr_prediction main;
    const fr_knob_sweep *sweep; /* perhaps without values */
    fr_prediction *points; /* for each of those */
    bool has_tolerances;
    fr_tolerance tolerances[FR_TOLERANCES];
} fr_predictions;

/* Takes fr_predictions. */
fr_describer fr_describe_predictions;

/* conditions.c: what was changed, as phrases that follow "with"; and what was assumed. */
bool fr_changes_anything(const fr_prediction *prediction);
void fr_add_changes(fr_sentences changes, const fr_prediction *prediction);
void fr_add_assumptions(fr_sentences notes, const fr_predictions *results);

#endif

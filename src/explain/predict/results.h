/* A prediction as text and as JSON. */
#ifndef FR_EXPLAIN_PREDICT_RESULTS_H
#define FR_EXPLAIN_PREDICT_RESULTS_H

#include "explain/predict/knobs.h"
#include "explain/predict/tolerance.h"
#include "explain/report/results.h"
#include "present/json.h"

/* All that one command has predicted. */
typedef struct {
    fr_prediction main;
    const fr_knob_sweep *sweep; /* perhaps without values */
    fr_prediction *points; /* for each of those */
    bool has_tolerances;
    fr_tolerance tolerances[FR_TOLERANCES];
} fr_predictions;

void fr_view_prediction(const fr_predictions *results, FILE *out);
/* prediction_json.c */
json_t *fr_prediction_json(const fr_predictions *results);

/* conditions.c: what was changed, as phrases that follow "with"; and what was assumed. */
fr_notes fr_prediction_changes(const fr_prediction *prediction);
fr_notes fr_prediction_assumptions(const fr_predictions *results);

/* The call sites whose time on the critical path has changed by 1% of the runtime or more, the
 * largest change first. The caller frees them. */
fr_ids fr_changed_sites(const fr_prediction *prediction);
extern const char *const fr_spent_names[FR_SPENT_KINDS];

#endif

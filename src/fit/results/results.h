/* Fitted formulas and their predictions, as text and as JSON. */
#ifndef FR_FIT_RESULTS_RESULTS_H
#define FR_FIT_RESULTS_RESULTS_H
#include <jansson.h>
#include <stdio.h>

#include "base/text/units.h"
#include "fit/model/grid.h"
#include "fit/model/study.h"

void fr_view_study(const fr_study *study, size_t top, FILE *out);
void fr_view_study_json(const fr_study *study, FILE *out);
/* One of its "models", as a new reference. */
json_t *fr_fitted_json(const fr_study *study, const fr_fitted *fitted);

/* What a series says of the number of ranks, in sentences. The caller frees it. */
char *fr_describe_scaling(const fr_study *study, const fr_fitted *fitted);
/* `subject` names the inputs, and is printable. */
char *fr_study_page(const fr_grid *grid, const char *subject, size_t limit_bytes);

#endif

/* A comparison as text and as JSON. `limit` is that of --fail-above as a fraction, or NaN. */
#ifndef FR_EXPLAIN_COMPARE_RESULTS_H
#define FR_EXPLAIN_COMPARE_RESULTS_H
#include <stdio.h>

#include "explain/compare/comparison.h"

void fr_view_comparison(const fr_comparison *comparison, double limit, size_t top, FILE *out);
void fr_view_comparison_json(const fr_comparison *comparison, double limit, FILE *out);
/* What that prints, as a new reference. */
struct json_t *fr_comparison_json(const fr_comparison *comparison, double limit);

#endif

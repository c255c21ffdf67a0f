/* A comparison as a result. */
#ifndef FR_EXPLAIN_COMPARE_RESULTS_H
#define FR_EXPLAIN_COMPARE_RESULTS_H

#include "explain/compare/comparison.h"
#include "present/result.h"

typedef struct {
    const fr_comparison *comparison;
    double limit; /* of --fail-above as a fraction, or NaN */
} fr_comparison_view;

/* Takes an fr_comparison_view. */
fr_describer fr_describe_comparison;

#endif

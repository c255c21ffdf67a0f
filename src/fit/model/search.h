/* Finds the formulas and hypotheses that explain the data, each with its share of the evidence. */
#ifndef FR_FIT_MODEL_SEARCH_H
#define FR_FIT_MODEL_SEARCH_H
#include "fit/model/basis.h"

typedef struct {
    fr_errors_list errors;
    FR_VEC(fr_explanation) all; /* the weightiest first; their weights add up to 1 */
    size_t best; /* the weightiest of the formula that has most weight in all */
    fr_formula plain; /* the best if errors are noise alone, which answers to all points alike */
} fr_explanations;

/* Some value must differ from 0. There is none only if the numbers overflow. */
fr_explanations fr_explain(const fr_data *data);
void fr_explanations_free(fr_explanations *found);

#endif

/* A prediction and a machine as pages. The caller frees each. */
#ifndef FR_EXPLAIN_PREDICT_PAGE_H
#define FR_EXPLAIN_PREDICT_PAGE_H

#include "explain/predict/results.h"
#include "machine/results/results.h"
#include "present/html/page.h"

char *fr_prediction_page(const fr_predictions *results);
char *fr_machine_page(const fr_machine_question *question);

#endif

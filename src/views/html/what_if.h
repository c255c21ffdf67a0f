/* A prediction and a machine as pages. The caller frees each. */
#ifndef FR_VIEWS_HTML_WHAT_IF_H
#define FR_VIEWS_HTML_WHAT_IF_H

#include "views/html/page.h"
#include "views/machine.h"
#include "views/prediction.h"

char *fr_prediction_page(const fr_predictions *results);
char *fr_machine_page(const fr_machine_question *question);

#endif

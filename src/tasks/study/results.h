/* The study of tasks under noise, as text, JSON and a page. */
#ifndef FR_TASKS_STUDY_RESULTS_H
#define FR_TASKS_STUDY_RESULTS_H

#include <jansson.h>

#include "tasks/study/noise_study.h"

void fr_view_noise_study(const fr_noise_study *study, FILE *out);
json_t *fr_noise_study_json(const fr_noise_study *study);
/* The caller frees it. */
char *fr_noise_study_page(const fr_noise_study *study);

#endif

/* A study of a batch queue as text, JSON, CSV and a page. */
#ifndef FR_QUEUE_RESULTS_RESULTS_H
#define FR_QUEUE_RESULTS_RESULTS_H

#include <jansson.h>
#include <stdio.h>

#include "queue/study.h"

void fr_view_queue(const fr_queue_study *study, FILE *out);
/* A new reference. Of users and applications it has at most `most_names`, those with most jobs. */
json_t *fr_queue_json(const fr_queue_study *study, size_t most_names);

/* Each returns a whole file, which the caller frees. The first needs the rule names_places, and the
 * second keeps_occupancy. */
char *fr_queue_schedule_csv(const fr_queue_study *study);
char *fr_queue_page(const fr_queue_study *study);

#endif

/* A study of a batch queue as a result, and its schedules as CSV. */
#ifndef FR_QUEUE_RESULTS_RESULTS_H
#define FR_QUEUE_RESULTS_RESULTS_H

#include "present/result.h"
#include "queue/study.h"

/* The subject is a fr_queue_study. A page needs the rule keeps_occupancy. */
fr_describer fr_describe_queue;

/* A whole file, which the caller frees. It needs the rule names_places. */
char *fr_queue_schedule_csv(const fr_queue_study *study);

#endif

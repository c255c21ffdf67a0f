/* The study of tasks under noise, as a result. */
#ifndef FR_TASKS_STUDY_RESULTS_H
#define FR_TASKS_STUDY_RESULTS_H

#include "present/result.h"
#include "tasks/study/noise_study.h"

/* The subject is a fr_noise_study. */
fr_describer fr_describe_noise_study;

#endif

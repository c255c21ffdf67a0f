/* The values of a parameter at which a study is worth looking at. */
#ifndef FR_FIT_MODEL_STOPS_H
#define FR_FIT_MODEL_STOPS_H
#include "fit/model/study.h"

typedef FR_VEC(double) fr_stops;

size_t fr_varying_parameters(const fr_study *study);
/* The number of stops along each parameter, by how many parameters vary. */
static const size_t fr_finest_stops[] = {1, 120, 30, 12, 7};

/* The most needed first, so that any first few make a coarser grid: the last target, the ends of
 * the data, a value far beyond them and the other targets; then measured and round values, each in
 * the widest gap. The caller frees `at`. */
fr_stops fr_stops_find(const fr_study *study, size_t dimension);

/* Sorts ascending and removes repeats. */
void fr_stops_make_set(fr_stops *stops);

#endif

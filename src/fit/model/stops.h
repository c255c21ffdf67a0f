/* The values of a parameter at which a study is worth looking at. */
#ifndef FR_FIT_MODEL_STOPS_H
#define FR_FIT_MODEL_STOPS_H
#include "fit/model/study.h"

typedef FR_VEC(double) fr_stops;

/* The most needed first, so that any first few make a coarser grid: the last target, the ends of
 * the data, a value far beyond them and the other targets; then measured and round values, each in
 * the widest gap, until there are `most`. The caller frees `at`. */
fr_stops fr_stops_find(const fr_study *study, size_t dimension, size_t most);

/* Sorts ascending and removes repeats. */
void fr_stops_make_set(fr_stops *stops);

#endif

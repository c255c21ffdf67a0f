/* Measurements to fit formulas to: for each region and metric, values at points. */
#ifndef FR_FIT_MEASUREMENTS_H
#define FR_FIT_MEASUREMENTS_H
#include "base/containers/index.h"
#include "base/memory.h"

enum { FR_MAX_PARAMETERS = 4 };

/* The region that stands for a whole job. */
#define FR_WHOLE_JOB "(job)"

/* Finite, and its parameters are not negative. Several at one point are repetitions. */
typedef struct {
    double at[FR_MAX_PARAMETERS]; /* 0 past the table's parameters */
    double value;
} fr_measurement;

/* Its texts are printable. */
typedef struct {
    char *region, *metric;
    char *unit; /* such as "s", "us" or "B"; "" if it is unknown */
    char *origin; /* "FILE:LINE" of its first measurement, or the file alone */
    FR_VEC(fr_measurement) measurements;
} fr_measured;

/* All zeros is an empty table. */
typedef struct {
    size_t parameter_count;
    char *parameters[FR_MAX_PARAMETERS]; /* printable */
    FR_VEC(fr_measured) series; /* in order of arrival */
    fr_texts notes; /* what the user must know of the input */
    fr_index keys;
} fr_measurements;

/* The series of that region and metric, which is added if it is new. Valid until the next is. */
fr_measured *fr_measured_for(fr_measurements *table, const char *region, const char *metric,
                             const char *unit, const char *origin);
/* NULL if there is none. */
fr_measured *fr_measured_find(const fr_measurements *table, const char *region, const char *metric);
void fr_measurements_free(fr_measurements *table);

#endif

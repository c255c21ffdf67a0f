/* Measurements as one value for each point, without slow outliers, and their noise. */
#ifndef FR_FIT_MODEL_DATA_H
#define FR_FIT_MODEL_DATA_H
#include "fit/measurements.h"

typedef struct {
    double at[FR_MAX_PARAMETERS];
    double value; /* the mean of the repetitions that were kept */
    double count; /* of those */
    double limit; /* a repetition above this was dropped */
    /* What errors here are relative to: the value, unless that is 0 or signs differ. */
    double scale;
} fr_datum;

typedef struct {
    size_t dimensions;
    FR_VEC(fr_datum) points; /* ascending by their parameters */
    size_t measurements, dropped;
    double noise, noise_freedom; /* a repetition's relative deviation; 0 degrees if none repeats */
    double mean_count;
    bool is_signed, is_positive; /* some values are negative; all are above 0 */
    double least[FR_MAX_PARAMETERS], most[FR_MAX_PARAMETERS];
    double least_positive[FR_MAX_PARAMETERS];
    size_t levels[FR_MAX_PARAMETERS]; /* how many values each parameter has */
} fr_data;

/* There must be a measurement. The caller frees `points.at`. */
fr_data fr_data_summarise(const fr_measurement *measurements, size_t count, size_t dimensions);

/* Compares two things that begin with a point, for qsort. */
int fr_by_point(const void *a, const void *b);
/* A parameter in doublings. Zero lies one below the least other value. */
double fr_doublings(const fr_data *data, size_t dimension, double value);

#endif

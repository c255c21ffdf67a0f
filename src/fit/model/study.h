/* Fits every series of a table, and answers what the user asks of them. */
#ifndef FR_FIT_MODEL_STUDY_H
#define FR_FIT_MODEL_STUDY_H
#include "fit/model/scaling.h"

typedef struct {
    double at[FR_MAX_PARAMETERS];
} fr_target;

typedef struct {
    FR_VEC(fr_target) targets;
    const fr_expression *shape; /* or NULL */
    size_t ranks; /* the parameter that counts them, or FR_NONE */
    fr_scaling_kind scaling;
    double efficiency;
    const char *metric, *region; /* only these, the second as a pattern of the shell's; or NULL */
} fr_questions;

typedef struct {
    fr_estimate estimate;
    double formula; /* the printed one's value */
    double growth; /* since the nearest measured values; NaN if it was 0 there */
    double share; /* of the metric's sum over the regions; NaN for the whole job */
    bool departs; /* from the printed formula, by over 5% */
    bool is_unclear; /* the interval's ends lie over a factor of 2 apart, or a parameter never
                        varied */
    bool grows_faster; /* than the metric's other regions together */
    bool has_next;
    fr_target next; /* the measurement that would help most */
} fr_answer;

typedef struct {
    const fr_measured *series;
    char *formula;
    fr_quality quality;
    size_t points, measurements, dropped;
    double noise; /* a repetition's relative deviation; NaN if none repeats */
    double cost; /* at the last target, or without one at the largest measured values */
    fr_answer *answers; /* for each target */
    fr_estimate coefficients[FR_MAX_COEFFICIENTS]; /* of a given shape */
    fr_scaling scaling; /* its kind is unknown where that was not worked out */
} fr_fitted;

typedef struct {
    const fr_measurements *table;
    const fr_questions *questions;
    /* By metric in order of arrival; then the whole job, and the regions by falling cost. */
    FR_VEC(fr_fitted) fitted;
    char *coefficient_names[FR_MAX_COEFFICIENTS];
    size_t coefficient_count;
    double least[FR_MAX_PARAMETERS], most[FR_MAX_PARAMETERS];
    FR_VEC(char *) notes;
} fr_study;

/* The parameter whose name says that it counts ranks, or FR_NONE. */
size_t fr_find_rank_parameter(const fr_measurements *table);
/* Another parameter that rises or falls with that one, value for value, or FR_NONE. */
size_t fr_find_companion(const fr_measurements *table, size_t parameter);
/* Borrows both. A series that cannot be fitted gets a note; if none can, returns NULL and fills
 * err. */
fr_study *fr_study_make(const fr_measurements *table, const fr_questions *questions, fr_error *err);
void fr_study_free(fr_study *study);
/* Makes the model of a series again, since a study keeps none. */
fr_model *fr_study_model(const fr_study *study, const fr_measured *series, fr_error *err);

#endif

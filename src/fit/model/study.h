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
    fr_target nearest; /* the nearest point within the measured ranges */
    fr_estimate before; /* the estimate there */
    double formula; /* the printed one's value */
    double growth; /* since the nearest point; NaN if it was 0 there */
    double share; /* of the metric's sum over the regions; NaN for the whole job */
    bool departs; /* from the printed formula */
    bool is_unclear; /* the interval is too wide to act on */
    bool grows_faster; /* than the metric's other regions together */
    bool has_next;
    fr_target next; /* the measurement that would help most */
} fr_answer;

typedef struct {
    const fr_measured *series;
    fr_model *model; /* it has forgotten its explanations */
    fr_estimate cost; /* at the last target, or without one at the largest measured values */
    fr_answer *answers; /* for each target */
    fr_scaling scaling; /* its kind is unknown where that was not worked out */
} fr_fitted;

/* The series of one metric: the whole job, and then the regions by falling cost. */
typedef struct {
    fr_fitted *at;
    size_t count;
} fr_fitted_metric;

/* One region overtakes another between two values of the study's main parameter. */
typedef struct {
    const fr_fitted *from, *to; /* NULL if none does */
    double after, by;
    bool is_sure; /* their intervals lie apart in the end */
} fr_takeover;

typedef struct {
    const fr_measurements *table;
    const fr_questions *questions;
    FR_VEC(fr_fitted) fitted;
    FR_VEC(fr_fitted_metric) metrics; /* divides those, in order of arrival */
    double least[FR_MAX_PARAMETERS], most[FR_MAX_PARAMETERS];
    /* The one in which the last target lies furthest beyond the data, or else the ranks. */
    size_t main_parameter;
    fr_takeover takeover; /* in the first metric */
    fr_texts notes; /* beside those of the table */
} fr_study;

bool fr_is_whole_job(const fr_measured *series);
/* False for the whole job and a run's named regions, which overlap the functions. */
bool fr_is_part(const fr_measured *series);
/* The parameter whose name says that it counts ranks, or FR_NONE. */
size_t fr_find_rank_parameter(const fr_measurements *table);
/* Another parameter that rises or falls with that one, value for value, or FR_NONE. */
size_t fr_find_companion(const fr_measurements *table, size_t parameter);
/* Borrows both. A series that cannot be fitted gets a note; if none can, returns NULL and fills
 * err. */
fr_study *fr_study_make(const fr_measurements *table, const fr_questions *questions, fr_error *err);
void fr_study_free(fr_study *study);

/* takeover.c */
fr_takeover fr_find_takeover(const fr_study *study);

#endif

/* Runs the task programs under each model, grain and noise, and with teams of each size. */
#ifndef FR_TASKS_STUDY_NOISE_STUDY_H
#define FR_TASKS_STUDY_NOISE_STUDY_H

#include "base/error.h"
#include "base/memory.h"
#include "base/system/progress.h"

enum { FR_STUDY_PROGRAMS = 3, FR_STUDY_MODELS = 3, FR_MAX_STUDY_RUNS = 100000 };

typedef FR_VEC(double) fr_values;

typedef struct {
    const char *name;
    const char *arguments; /* that make a run last a few tenths of a second */
    double grains[2];
    bool has_teams;
} fr_study_program;

extern const fr_study_program fr_study_programs[FR_STUDY_PROGRAMS];
extern const char *const fr_study_models[FR_STUDY_MODELS];

typedef struct {
    const char *folder; /* of the programs */
    const char *launcher; /* words for a shell, or NULL for one process */
    const char *policy; /* or NULL */
    uint32_t workers, repeats; /* the first may be 0 */
    bool has_program[FR_STUDY_PROGRAMS], has_model[FR_STUDY_MODELS];
    const char *arguments[FR_STUDY_PROGRAMS]; /* words for a shell */
    fr_values grains[FR_STUDY_PROGRAMS], rates_hz, durations_ns;
} fr_study_plan;

typedef struct {
    double median, low, high;
} fr_spread;

/* One setting, run in each repetition. */
typedef struct {
    uint32_t program, model;
    uint32_t team; /* 0 outside the study of teams */
    double grain, rate_hz, duration_ns; /* the last two are 0 without noise */
    uint32_t quiet; /* the point that differs in having no noise */
    fr_values seconds;
    double tasks;
    fr_spread time_s, slowdown; /* the second: over the quiet point's median */
} fr_study_point;

typedef struct {
    const fr_study_plan *plan;
    FR_VEC(fr_study_point) points; /* each quiet one, and then its noisy ones */
    uint32_t ranks, workers;
    bool leaves_noise_out; /* some pair of rate and duration would take over half of the time */
} fr_noise_study;

/* Borrows the plan. Free the study also after a failure. */
int fr_noise_study_run(fr_noise_study *study, const fr_study_plan *plan, fr_progress *progress,
                       fr_error *err);
void fr_noise_study_free(fr_noise_study *study);

/* The slowdown of a worker on its own. */
static inline double fr_least_slowdown(const fr_study_point *point)
{
    return 1 / (1 - point->rate_hz * point->duration_ns / 1e9);
}

#endif

/* How much longer a relaxed job runs: one figure, a table, or predictions on a torus and a mesh. */
#ifndef FR_QUEUE_SLOWDOWN_H
#define FR_QUEUE_SLOWDOWN_H

#include "queue/log.h"

#define FR_USUAL_SLOWDOWN 0.05
#define FR_INSENSITIVE_SLOWDOWN 0.02 /* a job that loses no more is insensitive */

enum { FR_MAX_SLOWDOWN_ROWS = 10000 };

typedef struct {
    char *application; /* "*" for all others */
    uint32_t nodes; /* 0 for every size */
    double slowdown; /* as a fraction */
    char *origin; /* the file and the line */
} fr_slowdown_row;

/* One result of `forerun predict`, which waits for its partner. */
typedef struct {
    char *program, *shape, *origin;
    uint32_t nodes;
    double ranks, predicted_s;
    bool is_mesh;
} fr_predicted_run;

/* All zeros is the usual slowdown for all. */
typedef struct {
    bool has_figure;
    double figure;
    FR_VEC(fr_slowdown_row) rows;
    FR_VEC(fr_predicted_run) predictions;
    fr_texts assumptions; /* how cells were read, each with its file and line */
} fr_slowdowns;

/* Whether the text is a number and a percent sign. */
bool fr_read_percentage(const char *text, double *fraction);
bool fr_slowdown_is_plausible(double fraction);
#define FR_SLOWDOWN_RANGE "from -50% to 1000%"

/* Each returns 0, or -1 after filling err. */

/* Adds a file: a table, or the JSON of one or more predictions. */
int fr_slowdowns_read(fr_slowdowns *all, const char *path, fr_error *err);
/* The same from a text. `path` is for messages. */
int fr_slowdowns_parse(fr_slowdowns *all, const char *text, const char *path, fr_error *err);
/* After the last file: turns pairs of predictions into rows, and sorts those. */
int fr_slowdowns_finish(fr_slowdowns *all, fr_error *err);
void fr_slowdowns_free(fr_slowdowns *all);

/* Jobs that lose nothing by relaxing, beside those that the log marks. */
typedef struct {
    double share; /* of all jobs, drawn by a fixed seed */
    FR_VEC(const char *) applications;
} fr_insensitive_jobs;

/* Where the jobs' slowdowns came from. */
typedef struct {
    size_t listed, marked, others; /* jobs */
    const fr_slowdown_row *unmatched; /* one whose application no job has, if jobs have any */
    const char *others_take; /* "usual", "figure", "star" or "mean" */
} fr_slowdown_use;

/* Sets each job's slowdown, is_marked and is_insensitive. Between a table's sizes it interpolates
 * in their logarithm, and beyond them it takes the nearest. Fails for an insensitive application
 * that no job has. */
int fr_slowdowns_apply(const fr_slowdowns *all, const fr_insensitive_jobs *insensitive,
                       fr_batch_log *log, fr_slowdown_use *use, fr_error *err);

#endif

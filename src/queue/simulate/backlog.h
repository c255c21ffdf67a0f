/* The waiting jobs, arranged so that a pass costs little however long the queue is. A job class has
 * the jobs of one size that can be placed in one way, strict or relaxed, so either all of them fit
 * into the free resources or none does. A tree of minima over their requests finds the first that
 * is short enough. A job that may be placed either way waits in two classes. */
#ifndef FR_QUEUE_SIMULATE_BACKLOG_H
#define FR_QUEUE_SIMULATE_BACKLOG_H

#include "queue/schedule.h"

#define FR_NEVER INT64_MAX

typedef struct {
    fr_need need;
    fr_place_request request;
    fr_ids jobs; /* all that will ever wait here */
    size_t leaves, oldest; /* the latter is the first leaf at which a job waits, if any does */
    int64_t *least_ms; /* the tree, from 1; FR_NEVER where no job waits */
    double wfp_bound; /* no priority is above this, times wait over request in this class */
    uint32_t loosest; /* how many wait here and in no looser class */
} fr_job_class;

typedef struct {
    uint32_t size; /* its classes are 2 * size + relaxed */
    uint32_t leaf[2]; /* FR_NONE for a way that it never takes */
} fr_class_position;

typedef struct {
    fr_batch_jobs jobs;
    const fr_queue_rules *rules;
    FR_VEC(fr_job_class) all; /* by ascending size */
    fr_class_position *positions;
    double *wfp_weights;
    fr_ids busy; /* the classes in which a job waits, ascending */
} fr_backlog;

/* The job that ranks first of those seen. Start with fr_no_pick. */
typedef struct {
    uint32_t job;
    double priority;
} fr_pick;
static const fr_pick fr_no_pick = {FR_NONE, -1};

/* Borrows all three. */
fr_backlog fr_backlog_make(fr_batch_jobs jobs, const fr_batch_cluster *cluster,
                           const fr_queue_rules *rules);
void fr_backlog_free(fr_backlog *backlog);

static inline fr_job_class *fr_backlog_class(const fr_backlog *backlog, uint32_t job, bool relaxed)
{
    return &backlog->all.at[2 * backlog->positions[job].size + relaxed];
}

static inline bool fr_backlog_holds(const fr_backlog *backlog, uint32_t job, bool relaxed)
{
    const fr_job_class *class = fr_backlog_class(backlog, job, relaxed);
    uint32_t leaf = backlog->positions[job].leaf[relaxed];
    return leaf != FR_NONE && class->least_ms[class->leaves + leaf] != FR_NEVER;
}

/* A length of the job's, as it becomes when the job is placed in that way. */
int64_t fr_backlog_stretch_ms(const fr_backlog *backlog, uint32_t job, bool relaxed,
                              uint32_t length_s);

/* Jobs enter a class in the order of their numbers, and the strict one before the relaxed one. Does
 * nothing for a way that the job never takes.
 */
void fr_backlog_enter(fr_backlog *backlog, uint32_t job, bool relaxed);
void fr_backlog_leave(fr_backlog *backlog, uint32_t job);
/* Improves the pick with the class's jobs whose request is at most `limit_ms`. */
void fr_backlog_pick(const fr_backlog *backlog, const fr_job_class *class, int64_t now_ms,
                     int64_t limit_ms, fr_pick *pick);

#endif

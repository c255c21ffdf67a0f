/* What the files of this folder share while they work out a job. job.c calls them in this order. */
#ifndef FR_EXPLAIN_JOB_SURVEY_H
#define FR_EXPLAIN_JOB_SURVEY_H

#include "base/containers/tally.h"
#include "explain/job/job.h"

/* An MPI job or a process holds so many cores from its start to its end. */
typedef struct {
    int64_t begin_ns, end_ns;
    uint32_t step; /* its position */
    uint32_t cores;
    /* One that mostly sleeps holds none. It only accounts for the time in which no other runs. */
    enum { FR_WORKS, FR_SLEEPS, FR_DRIVES /* its children */, FR_IS_SHELL, FR_MANNERS } manner;
} fr_core_claim;

typedef struct {
    uint32_t model; /* the position + 1 of the analysed step that stands for it, or 0 */
    double thread_ns[FR_USE_KINDS],
        sleepers_ns[FR_USE_KINDS]; /* of its claims that work, and the rest */
    uint32_t program; /* a name of the report's source */
    uint64_t files_used; /* a hash that is the same for each of its processes, or else 0 */
    char *libraries, *functions; /* for an fr_advice_question; may be NULL */
    fr_tally file_bytes; /* by direction and the survey's `patterns` */
    /* Its own findings, with their savings as they are in its own trace. */
    FR_VEC(fr_job_finding) findings;
    double counted_share; /* what they save together, over the sum of their savings */
    double traced_ns; /* the runtime of its trace */

    /* From the sweep. */
    double held_ns, model_held_ns; /* core time */
    double pacing_ns; /* in which it is the one that ends last of those that work */
    double idle_ns; /* core time that nobody held then */
    double alone_ns; /* of the pacing, without another program at work */
    double gap_ns[FR_MANNERS]; /* in which nothing works, and a claim of that manner is there */
    double living_ns; /* in which it has a claim, but for those that wait for children */
    double pause_ns; /* in which it sleeps, and the job with it */
} fr_step_survey;

typedef struct {
    fr_whole_job *job;
    const fr_report *report;
    const fr_outline *outline;
    const fr_advice *advice;
    int64_t zero_ns; /* the sources' time of the job's start */
    FR_VEC(fr_core_claim) claims;
    fr_step_survey *steps; /* for each of the job's */
    fr_index patterns; /* of paths */
    uint32_t used_cores; /* the most at once */
    double launching_ns; /* the shortest time without work before an MPI job */
    double launch_ns; /* in which there is no claim */
    bool is_complete;
} fr_job_survey;

/* steps.c: takes in what an analysed trace says of its steps. The trace may be freed afterwards. */
void fr_survey_report(fr_job_survey *survey, const fr_report *report);
/* The same for an MPI job that was not analysed. Without a model, its time is unknown. */
void fr_survey_like_model(fr_job_survey *survey, uint32_t position);
/* places.c: says where the losses of the report's steps lie. */
void fr_place_losses(const fr_report *report, fr_whole_job *job);
/* cores.c: finds the job's cores, and who holds them when. */
void fr_sweep_claims(fr_job_survey *survey);
/* losses.c: divides the core time. */
void fr_divide_cores(fr_job_survey *survey);
/* findings.c: prices the steps' findings for the job, and adds those of launch.c. */
void fr_gather_findings(fr_job_survey *survey);
void fr_find_launch_faults(fr_job_survey *survey);
void fr_job_finding_free(fr_job_finding *finding);
/* losses.c: works out what the findings leave of each loss. */
void fr_explain_losses(fr_job_survey *survey);

/* launch.c: how many copies of the step's work ran side by side; 1 if it has none. */
uint32_t fr_count_copies(const fr_job_survey *survey, uint32_t position);

#endif

/* The whole job: a command from its start to its end, on the cores that it was given. All of their
 * time is useful or a loss, and findings explain the losses. */
#ifndef FR_EXPLAIN_JOB_JOB_H
#define FR_EXPLAIN_JOB_JOB_H

#include "explain/findings/words.h"
#include "explain/report/report.h"

typedef enum {
    FR_LOSS_IDLE,
    FR_LOSS_COPIES,
    FR_LOSS_OUTPUT,
    FR_LOSS_WAITING,
    FR_LOSS_DEVICE,
    FR_LOSS_TRANSFER,
    FR_LOSS_FILES,
    FR_LOSS_PREEMPTED,
    FR_LOSS_SLEEP,
    FR_LOSS_STARTUP,
    FR_LOSS_LAUNCH, /* no recorded program runs */
    FR_LOSS_RECORDING,
    FR_LOSS_UNRECORDED,
    FR_LOSS_KINDS,
    FR_USEFUL = FR_LOSS_KINDS,
    FR_USE_KINDS
} fr_use;

/* Where most of one kind of loss lies. Any text may be NULL. */
typedef struct {
    char *text; /* sentences */
    char *where, *cause; /* such as the call that waits, and the code that it waits for */
} fr_loss_place;

/* Times are since the job's start, and core time is summed over cores. */
typedef struct {
    uint32_t number; /* for --step */
    const char *program; /* its path, from the report's source */
    uint32_t ranks; /* 0 without MPI */
    uint32_t process_count, cores; /* the second: the most that it used at once */
    int64_t begin_ns, runtime_ns;
    bool is_listed; /* it lies in what was asked for, and did not just wait for its children */
    double core_ns[FR_USE_KINDS];
    fr_loss_place places[FR_LOSS_KINDS];
} fr_job_step;

/* Its times are core time over the job's cores, so that they add up to the runtime. */
typedef struct {
    double ns, unexplained_ns;
    const fr_job_step *step; /* that has most of it, or NULL */
    const fr_loss_place *place;
} fr_loss;

typedef struct {
    const char *kind;
    uint32_t step; /* its number */
    uint32_t place; /* in the job's `places` */
    fr_ids ranks;
    char *path; /* or NULL; not printable */
    fr_wording wording;
    double saving_ns, low_ns, high_ns;
    bool is_extrapolated;
    bool is_repeated; /* it is about output that could be written less often */
    uint32_t position; /* among the findings of the report's own trace, or FR_NONE */
} fr_job_finding;

struct fr_whole_job {
    int64_t runtime_ns;
    uint32_t cores;
    bool is_whole; /* it is not narrowed to a step or a window */
    FR_VEC(fr_job_step) steps; /* by number */
    double useful_ns; /* over the cores */
    fr_loss losses[FR_LOSS_KINDS];
    FR_VEC(fr_job_finding) findings; /* largest saving first */
    double combined_saving_ns;
    fr_source *places;
};

typedef struct {
    /* The run whose other steps are analysed too; NULL for the report's own trace alone. */
    const char *path;
    const fr_advice *advice; /* or NULL */
} fr_job_request;

/* Borrows the report's source. */
fr_whole_job *fr_job_make(const fr_report *report, fr_job_request request);
void fr_job_free(fr_whole_job *job);

/* It has no finding, and loses next to nothing but to the recording. */
bool fr_job_is_healthy(const fr_whole_job *job);
/* How many cores the step kept from being idle, asleep or preempted, on average. */
double fr_busy_cores(const fr_job_step *step);

#endif

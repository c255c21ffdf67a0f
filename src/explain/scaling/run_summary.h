/* What a fit keeps of one run. */
#ifndef FR_EXPLAIN_SCALING_RUN_SUMMARY_H
#define FR_EXPLAIN_SCALING_RUN_SUMMARY_H
#include "trace/trace.h"

typedef enum {
    FR_RUN_TIME,
    FR_RUN_WAITING,
    FR_RUN_VISITS,
    FR_RUN_MESSAGES,
    FR_RUN_BYTES,
    FR_RUN_IO_TIME,
    FR_RUN_IO_BYTES,
    FR_RUN_METRICS
} fr_run_metric;

/* Seconds and visits are those of a mean rank; messages and bytes those of all. NaN is what was
 * not measured. */
typedef struct {
    double of[FR_RUN_METRICS];
} fr_run_figures;

typedef struct {
    char *path, *command;
    uint32_t ranks; /* 0 without MPI */
    fr_index parameters, regions; /* their names */
    FR_VEC(char *) settings; /* for each parameter */
    FR_VEC(fr_run_figures) figures; /* for each region; the first is FR_WHOLE_JOB */
} fr_run_summary;

fr_run_summary fr_run_summarise(const fr_trace *trace, const char *path);
void fr_run_summary_free(fr_run_summary *run);

#endif

/* What the graph of tasks allows with any number of workers and no time between them: its
 * critical path, its parallelism, and how much later each task could start. */
#ifndef FR_EXPLAIN_RESOURCES_SLACK_H
#define FR_EXPLAIN_RESOURCES_SLACK_H

#include "trace/dataflow.h"

typedef struct {
    uint32_t name; /* 0 for the program */
    uint64_t count;
    double ns, slack_ns; /* sums */
    double critical_ns; /* its part of the path */
} fr_task_kind_row;

typedef struct {
    double work_ns; /* a team's time counts for each member */
    double path_ns;
    double slack_ns, median_slack_ns; /* the first is the mean */
    FR_VEC(fr_task_kind_row) kinds; /* by their time, the most first */
} fr_task_profile;

/* All zeros if the trace has no such tasks. Release it with free(profile.kinds.at). */
fr_task_profile fr_task_profile_make(const fr_trace *trace);

#endif

/* One line on a terminal that says how far a long task has come. */
#ifndef FR_BASE_SYSTEM_PROGRESS_H
#define FR_BASE_SYSTEM_PROGRESS_H

#include <stdio.h>

#include "base/common.h"

/* All zeros shows nothing. */
typedef struct {
    FILE *out;
    int64_t due_ns;
    bool shown;
} fr_progress;

/* Shows nothing unless `out` is a terminal. */
fr_progress fr_progress_start(FILE *out);
/* Redraws at most ten times a second. `fraction` goes from 0 to 1. */
void fr_progress_show(fr_progress *progress, const char *task, double fraction);
/* Clears the line. */
void fr_progress_end(fr_progress *progress);

#endif

/* Measurements from recorded runs, OTF2 archives and TAU's profiles. Which regions and parameters
 * matter depends on all of them, so each is summed up first. One trace is in memory at a time. */
#ifndef FR_EXPLAIN_SCALING_RUNS_H
#define FR_EXPLAIN_SCALING_RUNS_H
#include "fit/read/collection.h"

typedef struct fr_run_set fr_run_set;

/* Whether the path is for fr_run_set_add, and no text file. */
bool fr_holds_runs(const char *path);

/* Borrows both. */
fr_run_set *fr_run_set_new(fr_collection *all, fr_error *err);
/* Adds a run, or a folder of them. */
int fr_run_set_add(fr_run_set *set, const char *path);
int fr_run_set_collect(fr_run_set *set);
void fr_run_set_free(fr_run_set *set);

#endif

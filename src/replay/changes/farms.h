/* Task farms: a master hands each task to the worker that asks next. The recorded order of those
 * messages holds only for the recorded times, so after a change the tasks are dealt out anew. */
#ifndef FR_REPLAY_CHANGES_FARMS_H
#define FR_REPLAY_CHANGES_FARMS_H

#include "replay/graph.h"

/* Its work is the worker's bursts after `received`, up to that before `returned`. What the master
 * does for it are the bursts since the task before was handed out. */
typedef struct {
    uint32_t handed, answered; /* the master's send, and its receive of the result */
    uint32_t awaited, received, returned; /* the worker's calls */
    uint32_t finished; /* its last send for this task, or the call that completes that */
    uint32_t worker; /* numbered within the farm */
} fr_farm_task;

/* It ends when all results are in. Its tasks are in the order in which they were handed out. */
typedef struct {
    FR_VEC(fr_farm_task) tasks;
    uint32_t workers;
    uint32_t last_answer; /* of the master's */
} fr_farm;
typedef FR_VEC(fr_farm) fr_farms;

fr_farms fr_farms_find(const fr_trace *trace);
void fr_farms_free(fr_farms *farms);

typedef struct {
    int64_t (*burst_ns)(const void *context, uint32_t event);
    const void *context;
    bool workers_prepare; /* each does the master's part of its tasks */
    bool longest_first;
} fr_dealing;

/* Returns how long the farm then takes. Unless `edits` is NULL, adds those that make a replay's
 * workers end when they would. */
int64_t fr_farm_deal(const fr_trace *trace, const fr_farm *farm, fr_dealing how, fr_edits *edits);

/* Deals out the tasks of each farm whose bursts have been changed. */
void fr_deal_anew(fr_graph *graph);

#endif

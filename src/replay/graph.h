/* Replays a trace with changes. Each call keeps its own time, which is what it took beyond
 * waiting; how long it waits is worked out again from its dependencies. */
#ifndef FR_REPLAY_GRAPH_H
#define FR_REPLAY_GRAPH_H

#include "replay/phases.h"

typedef enum {
    FR_EDIT_BURST, /* adds `value` to the burst before a node */
    FR_EDIT_OWN, /* adds `value` to a node's own time */
    FR_EDIT_SOURCE, /* a dependency now waits for node `value`, or with FR_NONE for nothing */
} fr_edit_kind;

typedef struct {
    fr_edit_kind kind;
    uint32_t index;
    int64_t value;
} fr_edit;
typedef FR_VEC(fr_edit) fr_edits;

typedef struct {
    const fr_trace *trace;
    /* For each node. A negative length is replayed as zero. */
    int64_t *burst_ns, *own_ns;
    int64_t *enter_ns; /* in the latest replay */
    int64_t extrapolated_ns; /* saved up to the last dropped stretch; not in `enter_ns` */
    uint32_t *sources; /* for each dependency */
    fr_lives lives; /* of a job without MPI that has several threads */
} fr_graph;

/* Borrows `trace`. Unchanged, it replays to the recorded times. */
fr_graph *fr_graph_new(const fr_trace *trace);
void fr_graph_free(fr_graph *graph);

void fr_graph_apply(fr_graph *graph, const fr_edits *edits);
/* Dependencies go back to the recorded ones, whatever other edits had made of them. */
void fr_graph_undo(fr_graph *graph, const fr_edits *edits);
/* Returns when the last thread ends. If changes have made a cycle, one of its dependencies is
 * ignored. In a thinned run each window starts at its recorded time, and what the ranks have
 * gained at its end is scaled up to the dropped stretch after it. */
int64_t fr_graph_replay(fr_graph *graph);

#endif

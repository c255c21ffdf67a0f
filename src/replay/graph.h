/* A trace laid out for changes to all of it, at 24 bytes an event. */
#ifndef FR_REPLAY_GRAPH_H
#define FR_REPLAY_GRAPH_H

#include "replay/edits.h"
#include "replay/engine.h"
#include "replay/phases.h"

typedef struct {
    const fr_trace *trace;
    /* For each event. A negative length is replayed as zero. */
    int64_t *burst_ns, *own_ns;
    int64_t *enter_ns; /* in the latest replay */
    uint32_t *sources; /* for each dependency */
    fr_lives lives;
} fr_graph;

/* Borrows `trace`. Unchanged, it replays to the recorded times. */
fr_graph *fr_graph_new(const fr_trace *trace);
void fr_graph_free(fr_graph *graph);

void fr_graph_apply(fr_graph *graph, const fr_edits *edits);
/* Dependencies go back to the recorded ones, whatever other edits had made of them. */
void fr_graph_undo(fr_graph *graph, const fr_edits *edits);
/* Returns when the last thread ends. */
int64_t fr_graph_replay(fr_graph *graph);

#endif

/* A trace laid out for changes to all of it, at 24 bytes an event. */
#ifndef FR_REPLAY_GRAPH_H
#define FR_REPLAY_GRAPH_H

#include "replay/edits.h"
#include "trace/trace.h"

typedef struct {
    const fr_trace *trace;
    /* For each event. A negative length is replayed as zero. */
    int64_t *burst_ns, *own_ns;
    int64_t *enter_ns; /* in the latest replay */
    uint32_t *sources; /* for each dependency */
} fr_graph;

/* Borrows `trace`. Unchanged, it replays to the recorded times. */
fr_graph *fr_graph_new(const fr_trace *trace);
void fr_graph_free(fr_graph *graph);
void fr_graph_apply(fr_graph *graph, const fr_edits *edits);

/* The event that held the dependency's call up, or FR_NONE. */
static inline uint32_t fr_recorded_source(fr_dependency dependency)
{
    return dependency.weak ? FR_NONE : dependency.source;
}

/* The same for each dependency. The caller frees them. */
uint32_t *fr_recorded_sources(const fr_trace *trace);

#endif

/* What if a function, a named region or an MPI call were faster? */
#ifndef FR_REPLAY_CHANGES_SPEEDUP_H
#define FR_REPLAY_CHANGES_SPEEDUP_H

#include "replay/graph.h"

typedef struct {
    const char *name;
    double factor;
    /* Filled in: what the name stood for, and the time that this took, summed over threads. */
    fr_ids matches;
    double affected_ns;
} fr_speedup;

/* A name is that of a named region, an MPI call, a function, or one inlined into it. A function
 * stands for the computing in all that it calls. Failing those, a name may lack its namespaces and
 * template arguments. Fails, and suggests names, if one matches nothing. The caller frees each
 * matches.at. */
int fr_speed_up(fr_graph *graph, fr_speedup *speedups, size_t count, fr_error *err);

#endif

/* What if threads had cores of their own, or faster ones? */
#ifndef FR_REPLAY_CHANGES_CORES_H
#define FR_REPLAY_CHANGES_CORES_H

#include "replay/graph.h"

/* Takes all preemption out of the graph. Returns how much that was, summed over threads. */
double fr_dedicate_cores(fr_graph *graph);
/* Divides each burst, less its sleep, by the speed of its rank. Start-up and devices stay. */
void fr_change_speeds(fr_graph *graph, const double *speeds);

#endif

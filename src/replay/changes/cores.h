/* What if threads had cores of their own, or faster ones? */
#ifndef FR_REPLAY_CHANGES_CORES_H
#define FR_REPLAY_CHANGES_CORES_H

#include "replay/graph.h"

/* Adds the edits that give `lost_ns` back to the event's call, and to those just before it. What
 * fell into waiting needs none: the replay works the waiting out again. */
void fr_restore_calls(const fr_trace *trace, fr_edits *edits, uint32_t event, int64_t lost_ns);
/* Takes all preemption out of the graph. Returns how much that was, summed over threads. */
double fr_dedicate_cores(fr_graph *graph);
/* Divides each burst, less its sleep, by the speed of its rank. Start-up and devices stay. */
void fr_change_speeds(fr_graph *graph, const double *speeds);

#endif

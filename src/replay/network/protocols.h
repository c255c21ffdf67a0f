/* Which messages wait for their receive to be posted. */
#ifndef FR_REPLAY_NETWORK_PROTOCOLS_H
#define FR_REPLAY_NETWORK_PROTOCOLS_H

#include "machine/cluster.h"
#include "replay/graph.h"

typedef struct {
    bool *is_rendezvous; /* for each message; the caller frees it */
    uint64_t made_eager, made_rendezvous;
} fr_protocols;

/* Those that were seen to wait, and those above the eager limit that may have. */
bool *fr_recorded_protocols(const fr_trace *trace, const fr_cluster *cluster);
/* A message changes only if the eager limits of the two clusters class it differently. Takes the
 * waits of those that become eager out of the graph. */
fr_protocols fr_change_protocols(fr_graph *graph, const bool *was_rendezvous, const fr_cluster *old,
                                 const fr_cluster *new);

#endif

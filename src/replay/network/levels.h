/* What collectives cost where no links are shared: one step within each node, one between the nodes
 * of each site, and one between the sites. */
#ifndef FR_REPLAY_NETWORK_LEVELS_H
#define FR_REPLAY_NETWORK_LEVELS_H

#include "machine/cluster.h"
#include "replay/network/plan.h"

typedef struct {
    int64_t whole_ns; /* from the last entry that it needs */
    int64_t excess_ns; /* of that, what the probe measured beyond its messages; perhaps negative */
    int64_t giving_ns; /* for a rank that only sends */
    int64_t taking_ns; /* for a rank whose data is there already */
} fr_collective_cost;

/* One for each collective. The caller frees them. */
fr_collective_cost *fr_price_collectives(const fr_plan *plan, const fr_cluster *cluster);

#endif

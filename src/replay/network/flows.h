/* Transfers that share the links of a topology, at max-min fair rates.
 *
 * When a flow starts or ends, the rates are worked out again as far as the change reaches. Where
 * that is more than FR_EXACT_FLOWS flows, and they crowd their links or far outnumber those that
 * changed, it is done at intervals of 1% of their mean duration, and a flow that starts in between
 * gets an even share of its most crowded link. */
#ifndef FR_REPLAY_NETWORK_FLOWS_H
#define FR_REPLAY_NETWORK_FLOWS_H

#include "machine/cluster.h"

enum { FR_EXACT_FLOWS = 256, FR_MAX_FLOWS = 1 << 23 };

typedef struct fr_flows fr_flows;

typedef struct {
    uint64_t token; /* the caller's */
    uint32_t from, to; /* ranks on different nodes */
    double bytes;
    int64_t delay_ns; /* from the departure of the last byte to its arrival, without the hops */
} fr_flow;

typedef void fr_flow_end(void *context, uint64_t token, int64_t left_ns, int64_t arrival_ns);

/* Borrows the cluster, which has a topology. */
fr_flows *fr_flows_new(const fr_cluster *cluster, fr_flow_end *on_end, void *context);
void fr_flows_free(fr_flows *flows);

/* A start before the latest end counts as at that end. */
void fr_flows_add(fr_flows *flows, fr_flow flow, int64_t start_ns);
/* Moves on until flows end, and reports those. Returns false if there are none left. */
bool fr_flows_advance(fr_flows *flows);

#endif

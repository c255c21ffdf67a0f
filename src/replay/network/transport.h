/* Carries messages between the ranks of a cluster: at the cost of their wire, or where there is a
 * topology, as flows. */
#ifndef FR_REPLAY_NETWORK_TRANSPORT_H
#define FR_REPLAY_NETWORK_TRANSPORT_H

#include "replay/network/flows.h"

/* What a message costs between two ranks. If it is a flow, the flight leaves out the time that the
 * bytes take, and there is no gap. */
typedef struct {
    fr_message_cost cost;
    int64_t offer_ns; /* the sender's CPU time for opening a rendezvous */
    bool is_flow;
    uint32_t wire;
    uint64_t key;
} fr_fare;

enum { FR_REMEMBERED_FARES = 4096 };

typedef struct {
    const fr_cluster *cluster;
    fr_flows *flows; /* NULL without a topology */
    fr_flow_end *on_end;
    void *context;
    fr_fare fares[FR_REMEMBERED_FARES];
} fr_transport;

fr_transport *fr_transport_new(const fr_cluster *cluster, fr_flow_end *on_end, void *context);
void fr_transport_free(fr_transport *transport);

/* It holds until the next call. */
const fr_fare *fr_transport_fare(fr_transport *transport, uint32_t from, uint32_t to,
                                 uint64_t bytes, bool is_rendezvous);
/* Reports the end at once, unless the message is a flow. Sets the flow's delay itself. */
void fr_transport_send(fr_transport *transport, const fr_fare *fare, fr_flow message,
                       int64_t start_ns);

#endif

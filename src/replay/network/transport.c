#include "replay/network/transport.h"

#include <math.h>

#include "base/containers/hash.h"

fr_transport *fr_transport_new(const fr_cluster *cluster, fr_flow_end *on_end, void *context)
{
    fr_transport *transport = FR_NEW(fr_transport, 1);
    transport->cluster = cluster;
    transport->flows = cluster->topology.kind ? fr_flows_new(cluster, on_end, context) : NULL;
    transport->on_end = on_end;
    transport->context = context;
    return transport;
}

void fr_transport_free(fr_transport *transport)
{
    fr_flows_free(transport->flows);
    free(transport);
}

const fr_fare *fr_transport_fare(fr_transport *transport, uint32_t from, uint32_t to,
                                 uint64_t bytes, bool is_rendezvous)
{
    uint32_t number = fr_cluster_wire(transport->cluster, from, to);
    uint64_t key = bytes << 2 | (is_rendezvous ? 3 : 1);
    fr_fare *fare = &transport->fares[(fr_hash_word(number, key) >> 32) % FR_REMEMBERED_FARES];
    if (fare->key == key && fare->wire == number)
        return fare;
    const fr_wire *wire = &transport->cluster->wires[number];
    *fare =
        (fr_fare){fr_wire_cost(wire, bytes, is_rendezvous), fr_wire_cost(wire, 0, false).send_ns,
                  transport->flows && number != FR_WITHIN_HOST, number, key};
    if (fare->is_flow) {
        /* A measured receive overhead may hold a part of the transfer. */
        int64_t rest_ns =
            fare->cost.flight_ns - llround(fmin((double)bytes * fr_wire_ns_per_byte(wire), 1e15));
        fare->cost.flight_ns = fr_max(rest_ns, 0);
        fare->cost.receive_ns = fr_max(fare->cost.receive_ns + fr_min(rest_ns, 0), 0);
        fare->cost.gap_ns = 0;
    }
    return fare;
}

void fr_transport_send(fr_transport *transport, const fr_fare *fare, fr_flow message,
                       int64_t start_ns)
{
    message.delay_ns = fare->cost.flight_ns;
    if (fare->is_flow)
        fr_flows_add(transport->flows, message, start_ns);
    else
        transport->on_end(transport->context, message.token, start_ns, start_ns + message.delay_ns);
}

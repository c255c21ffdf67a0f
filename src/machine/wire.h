/* What messages and collectives cost on one kind of link, with nobody else on it. The model is
 * LogGOPS, with each of its terms a curve by size. */
#ifndef FR_MACHINE_WIRE_H
#define FR_MACHINE_WIRE_H

#include "base/memory.h"
#include "machine/collectives.h"
#include "machine/curve.h"

typedef enum {
    FR_ONE_WAY, /* from the start of a send to the end of a waiting receive */
    FR_SEND_OVERHEAD, /* the sender's CPU time */
    FR_RECEIVE_OVERHEAD,
    FR_GAP, /* between the messages of a stream */
    FR_WIRE_CURVES
} fr_wire_curve;

typedef struct {
    fr_collective_kind kind;
    uint32_t ranks;
    fr_curve *curve;
} fr_timed_collective;

/* All zeros is a link that costs nothing. A copy borrows the curves, and may be changed alone. */
typedef struct {
    bool is_known;
    fr_curve *curves[FR_WIRE_CURVES]; /* each may be NULL */
    FR_VEC(fr_timed_collective) collectives;
    double eager_bytes; /* the largest send that does not wait; 0 if unknown */
    /* A slower link adds time on the wire. A faster one cuts that share off every curve. */
    double added_ns, added_ns_per_byte, fixed_cut, size_cut;
} fr_wire;

typedef struct {
    int64_t send_ns, receive_ns, gap_ns;
    int64_t flight_ns; /* from the data's departure until the receiver can take it */
    int64_t control_ns; /* each of the two messages of a rendezvous before that */
} fr_message_cost;

double fr_wire_latency_ns(const fr_wire *wire);
/* Of long messages; 0 if they cost no more than short ones. */
double fr_wire_ns_per_byte(const fr_wire *wire);
void fr_wire_set_latency(fr_wire *wire, double ns);
void fr_wire_set_bandwidth(fr_wire *wire, double bytes_per_s);

fr_message_cost fr_wire_cost(const fr_wire *wire, uint64_t bytes, bool is_rendezvous);
/* These two choose the protocol by the eager limit. */
double fr_wire_one_way_ns(const fr_wire *wire, uint64_t bytes);
/* While all ranks each send and receive that many messages. */
double fr_wire_exchange_ns(const fr_wire *wire, uint64_t bytes, uint32_t count);
/* From the last entry on. Its rounds are scaled to the measurements of the nearest rank counts. */
double fr_wire_collective_ns(const fr_wire *wire, fr_collective_call call);

/* Releases the curves. */
void fr_wire_free(fr_wire *wire);

#endif

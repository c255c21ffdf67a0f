#include "machine/wire.h"

#include <math.h>

/* At this size a message's time grows by its bytes alone, which gives the bandwidth. */
#define LONG_BYTES 0x1p26
/* The longest time of one message, so that sums stay within 64 bits. */
#define LONGEST_NS 1e15

static double curve_ns(const fr_wire *wire, fr_wire_curve which, double bytes)
{
    double fixed_ns = fr_curve_ns(wire->curves[which], 0),
           whole_ns = fr_curve_ns(wire->curves[which], bytes);
    return fmin(fixed_ns, whole_ns) * (1 - wire->fixed_cut) +
           fmax(whole_ns - fixed_ns, 0) * (1 - wire->size_cut);
}

double fr_wire_latency_ns(const fr_wire *wire)
{
    return curve_ns(wire, FR_ONE_WAY, 0) + wire->added_ns;
}

double fr_wire_ns_per_byte(const fr_wire *wire)
{
    double longer_ns =
        curve_ns(wire, FR_ONE_WAY, 2 * LONG_BYTES) - curve_ns(wire, FR_ONE_WAY, LONG_BYTES);
    return fmax(longer_ns, 0) / LONG_BYTES + wire->added_ns_per_byte;
}

static void move_to(double wanted, double present, double *added, double *cut)
{
    if (wanted >= present) {
        *added += wanted - present;
        return;
    }
    *added *= wanted / present;
    *cut = 1 - (1 - *cut) * wanted / present;
}

void fr_wire_set_latency(fr_wire *wire, double ns)
{
    move_to(ns, fr_wire_latency_ns(wire), &wire->added_ns, &wire->fixed_cut);
}

void fr_wire_set_bandwidth(fr_wire *wire, double bytes_per_s)
{
    move_to(1e9 / bytes_per_s, fr_wire_ns_per_byte(wire), &wire->added_ns_per_byte,
            &wire->size_cut);
}

static int64_t whole_ns(double ns)
{
    return ns > 0 ? (int64_t)(fmin(ns, LONGEST_NS) + 0.5) : 0;
}

fr_message_cost fr_wire_cost(const fr_wire *wire, uint64_t bytes, bool is_rendezvous)
{
    double size = (double)bytes, one_way_ns = curve_ns(wire, FR_ONE_WAY, size),
           empty_ns = curve_ns(wire, FR_ONE_WAY, 0),
           receive_ns = curve_ns(wire, FR_RECEIVE_OVERHEAD, size),
           longer_ns = wire->added_ns_per_byte * size;
    /* A measured time includes the handshake. */
    double control_ns = is_rendezvous ? fmax(fmin(empty_ns, (one_way_ns - receive_ns) / 3), 0) : 0,
           gap_ns =
               wire->curves[FR_GAP]
                   ? curve_ns(wire, FR_GAP, size)
                   : fmin(size * (fr_wire_ns_per_byte(wire) - wire->added_ns_per_byte), one_way_ns);
    return (fr_message_cost){
        whole_ns(curve_ns(wire, FR_SEND_OVERHEAD, size)), whole_ns(receive_ns),
        whole_ns(gap_ns + longer_ns),
        whole_ns(one_way_ns - receive_ns - 2 * control_ns + wire->added_ns + longer_ns),
        is_rendezvous ? whole_ns(control_ns + wire->added_ns) : 0};
}

static fr_message_cost usual_cost(const fr_wire *wire, uint64_t bytes)
{
    return fr_wire_cost(wire, bytes, wire->eager_bytes > 0 && (double)bytes > wire->eager_bytes);
}

double fr_wire_one_way_ns(const fr_wire *wire, uint64_t bytes)
{
    fr_message_cost cost = usual_cost(wire, bytes);
    return (double)(2 * cost.control_ns + cost.flight_ns + cost.receive_ns);
}

double fr_wire_exchange_ns(const fr_wire *wire, uint64_t bytes, uint32_t count)
{
    fr_message_cost cost = usual_cost(wire, bytes);
    double busy_ns = count * (double)(cost.send_ns + cost.receive_ns),
           streaming_ns = (count - 1.0) * (double)fr_max(cost.gap_ns, cost.send_ns) +
                          (double)(cost.flight_ns + cost.receive_ns);
    return count ? 2 * (double)cost.control_ns + fmax(busy_ns, streaming_ns) : 0;
}

static double rounds_ns(const fr_wire *wire, fr_collective_call call)
{
    if (call.kind == FR_ALLTOALL)
        return fr_wire_exchange_ns(wire, call.bytes, call.ranks - 1);
    double ns = 0;
    for (uint32_t round = 0; round < fr_collective_rounds(call); round++) {
        uint64_t bytes = fr_collective_round_bytes(call, round);
        fr_exchange first = fr_collective_exchange(call, 0, round);
        ns += first.to != FR_NONE && first.from != FR_NONE ? fr_wire_exchange_ns(wire, bytes, 1)
                                                           : fr_wire_one_way_ns(wire, bytes);
    }
    return ns;
}

static double measured_factor(const fr_wire *plain, const fr_timed_collective *timed,
                              uint64_t bytes)
{
    double ns = rounds_ns(plain, (fr_collective_call){timed->kind, timed->ranks, bytes});
    return ns > 0 ? fr_curve_ns(timed->curve, (double)bytes) / ns : 1;
}

double fr_wire_collective_ns(const fr_wire *wire, fr_collective_call call)
{
    if (call.ranks < 2)
        return 0;
    const fr_timed_collective *below = NULL, *above = NULL;
    FR_EACH (timed, wire->collectives) {
        if (timed->kind != call.kind)
            continue;
        if (timed->ranks <= call.ranks && (!below || timed->ranks > below->ranks))
            below = timed;
        if (timed->ranks > call.ranks && (!above || timed->ranks < above->ranks))
            above = timed;
    }
    double ns = rounds_ns(wire, call);
    if (!below && !above)
        return ns;
    fr_wire plain = *wire;
    plain.added_ns = plain.added_ns_per_byte = plain.fixed_cut = plain.size_cut = 0;
    double factor = measured_factor(&plain, below ? below : above, call.bytes);
    if (below && above)
        factor += (measured_factor(&plain, above, call.bytes) - factor) *
                  log((double)call.ranks / below->ranks) / log((double)above->ranks / below->ranks);
    /* The time that a slower link adds is spent on the wire, so the library's own overhead is not
     * multiplied. */
    return ns + (factor - 1) * fmin(ns, rounds_ns(&plain, call));
}

void fr_wire_free(fr_wire *wire)
{
    for (size_t i = 0; i < FR_WIRE_CURVES; i++)
        fr_curve_free(wire->curves[i]);
    FR_EACH (each, wire->collectives)
        fr_curve_free(each->curve);
    free(wire->collectives.at);
}

/* Only a call that completes one thing, and was waiting when that began, shows what it costs.
 * Each curve is the line through the smallest and the largest size, at the fastest tenth of their
 * times, since a probe too measures with warm caches. */
#include "replay/network/estimate.h"

#include <math.h>

enum { SIZE_CLASSES = 65, MOST_SAMPLES = 4096, LEAST_SAMPLES = 5 };
/* If all messages are long, no more of their time than this is put down to latency. */
#define USUAL_LATENCY_NS 2000.0
/* Sizes that differ by less than a factor of 2 and this much give a slope that is mostly noise. */
enum { LEAST_SPREAD_BYTES = 256 };
enum { FASTEST_PART = 10 };

typedef struct {
    FR_VEC(double) ns;
    double bytes;
    uint64_t seen;
} size_class;

typedef struct {
    size_class classes[SIZE_CLASSES];
    uint64_t random;
} samples;

/* These two serve for the way of a message where there is nothing better: receives that came after
 * their send, and calls that complete several. */
enum { LATE = FR_RECEIVE_OVERHEAD + 1, SHARED, SAMPLE_KINDS };
typedef samples link_samples[SAMPLE_KINDS];

static void add_sample(samples *to, uint64_t bytes, double ns)
{
    size_class *class = &to->classes[bytes ? 64 - __builtin_clzll(bytes) : 0];
    class->bytes += (double)bytes;
    if (class->seen++ < MOST_SAMPLES) {
        FR_PUSH(class->ns, ns);
        return;
    }
    uint64_t slot = fr_random_word(&to->random) % class->seen;
    if (slot < MOST_SAMPLES)
        class->ns.at[slot] = ns;
}

/* NULL without samples. With `is_one_way`, a single size is divided into latency and bandwidth. */
static fr_curve *fit_line(samples *from, bool is_one_way)
{
    uint64_t most = 0;
    for (size_t i = 0; i < SIZE_CLASSES; i++)
        most = from->classes[i].seen > most ? from->classes[i].seen : most;
    double bytes[2] = {NAN, NAN}, ns[2] = {0, 0};
    for (size_class *class = from->classes; class < from->classes + SIZE_CLASSES; class ++) {
        if (!class->seen || (class->seen < LEAST_SAMPLES && class->seen < most))
            continue;
        FR_SORT(class->ns, fr_by_number);
        for (size_t end = isnan(bytes[0]) ? 0U : 1U; end < 2; end++) {
            bytes[end] = class->bytes / (double)class->seen;
            ns[end] = class->ns.at[class->ns.count / FASTEST_PART];
        }
    }
    if (!most)
        return NULL;
    /* Long messages that were no slower than short ones say nothing about the bandwidth. */
    if (ns[1] <= ns[0] || bytes[1] <= 2 * bytes[0] + LEAST_SPREAD_BYTES) {
        bool is_long = is_one_way && bytes[1] > FR_SMALL_BYTES;
        ns[0] = is_long ? fmin(ns[1] / 2, USUAL_LATENCY_NS) : ns[1];
        bytes[0] = 0;
    }
    double slope = (ns[1] - ns[0]) / fmax(bytes[1] - bytes[0], 1);
    FR_AUTO char *text =
        fr_format("%.6g + %.6g*m", fmax(ns[0] - slope * bytes[0], 0) / 1000, slope / 1000);
    fr_error err;
    return fr_curve_parse(text, "m", &err);
}

static uint32_t host_of(const fr_trace *trace, uint32_t event)
{
    return fr_trace_process(trace, fr_location_of(trace, event)->process)->host;
}

static void sample_message(const fr_plan *plan, size_t index, link_samples *links)
{
    const fr_trace *trace = plan->trace;
    fr_message message = fr_message_at(trace, index);
    if (message.send == FR_NONE || message.received == FR_NONE || message.from == message.to)
        return;
    fr_trace_event send = fr_event_at(trace, message.send);
    fr_trace_event end = fr_event_at(trace, message.received);
    samples *link = links[host_of(trace, message.send) != host_of(trace, message.received)];
    uint32_t receives = 0, sends = 0;
    const uint32_t *first = &plan->first_action[message.received];
    for (uint32_t i = first[0]; i < first[1] && receives < 2; i++)
        receives += plan->actions[i].kind == FR_ACT_RECEIVED;
    first = &plan->first_action[message.send];
    for (uint32_t i = first[0]; i < first[1] && sends < 2; i++)
        sends += plan->actions[i].kind != FR_ACT_SENT;
    if (receives && fr_last_cause(trace, message.received) == message.send)
        add_sample(&link[receives == 1 ? FR_ONE_WAY : SHARED], message.bytes,
                   (double)(end.leave - send.enter));
    else if (receives && message.post != FR_NONE)
        add_sample(&link[LATE], message.bytes,
                   (double)(end.leave - fr_max(send.enter, fr_enter_ns(trace, message.post))));
    if (receives == 1 && send.leave + (end.leave - end.enter) < end.enter)
        add_sample(&link[FR_RECEIVE_OVERHEAD], message.bytes, (double)(end.leave - end.enter));
    if (sends == 1 && !(message.flags & FR_RENDEZVOUS) && !fr_waited_ns(trace, message.send))
        add_sample(&link[FR_SEND_OVERHEAD], message.bytes, (double)(send.leave - send.enter));
}

static void sample_collective(const fr_plan *plan, size_t index, link_samples *links)
{
    const fr_trace *trace = plan->trace;
    const fr_collective *collective = fr_collective_at(trace, index);
    fr_collective_call call = plan->calls[index];
    if (!call.ranks || collective->pattern > FR_PATTERN_ALL_TO_ALL)
        return;
    const fr_part *parts = fr_part_at(trace, collective->first_part),
                  *last = &parts[call.ranks - 1];
    bool spans_hosts = false;
    double ns = 0;
    for (const fr_part *part = parts; part <= last; part++) {
        if (part->done != part->start)
            return;
        spans_hosts |= host_of(trace, part->start) != host_of(trace, last->start);
        ns += (double)(fr_leave_ns(trace, part->done) - fr_enter_ns(trace, last->start));
    }
    uint32_t rounds = fr_collective_rounds(call);
    add_sample(&links[spans_hosts][FR_ONE_WAY],
               rounds ? fr_collective_round_bytes(call, rounds / 2) : call.bytes,
               fmax(ns, 0) / call.ranks / (rounds ? rounds : call.ranks - 1));
}

fr_machine *fr_estimate_machine(const fr_plan *plan)
{
    const fr_trace *trace = plan->trace;
    fr_machine *machine = fr_machine_new("the recorded machine");
    if (!fr_trace_has(trace).real_machine)
        return machine;
    FR_AUTO link_samples *links = FR_NEW(link_samples, FR_BETWEEN_SITES);
    for (size_t i = 0; i < fr_message_count(trace); i++)
        sample_message(plan, i, links);
    for (size_t i = 0; i < fr_collective_count(trace); i++)
        sample_collective(plan, i, links);
    for (size_t reach = 0; reach < FR_BETWEEN_SITES; reach++) {
        fr_wire *wire = &machine->wires[reach];
        samples *link = links[reach];
        for (size_t i = 0; i < SIZE_CLASSES; i++)
            for (size_t kind = SHARED; kind >= LATE; kind--)
                if (link[FR_ONE_WAY].classes[i].seen < LEAST_SAMPLES &&
                    link[kind].classes[i].seen > link[FR_ONE_WAY].classes[i].seen) {
                    size_class better = link[kind].classes[i];
                    link[kind].classes[i] = link[FR_ONE_WAY].classes[i];
                    link[FR_ONE_WAY].classes[i] = better;
                }
        wire->curves[FR_ONE_WAY] = fit_line(&link[FR_ONE_WAY], true);
        wire->is_known = wire->curves[FR_ONE_WAY];
        for (size_t kind = FR_SEND_OVERHEAD; kind <= FR_RECEIVE_OVERHEAD && wire->is_known; kind++)
            wire->curves[kind] = fit_line(&link[kind], false);
        for (size_t i = 0; i < (size_t)SAMPLE_KINDS * SIZE_CLASSES; i++)
            free(link[i / SIZE_CLASSES].classes[i % SIZE_CLASSES].ns.at);
    }
    return machine;
}

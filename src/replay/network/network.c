#include "replay/network/network.h"

#include "replay/network/levels.h"
#include "replay/network/rounds.h"

typedef struct {
    fr_future left_ns, arrival_ns;
    int64_t offered_ns; /* of a rendezvous whose receive is not posted yet; or FR_UNKNOWN */
} passage;

/* Work that a call can do from some time on. */
typedef struct {
    int64_t from_ns, cpu_ns, gap_ns;
} chore;

struct fr_network {
    fr_wiring wiring;
    const fr_trace *trace;
    const fr_future *enter_ns;
    fr_waiters *waiters;
    fr_transport *transport;
    fr_rounds_run *rounds; /* with a topology */
    fr_collective_cost *costs; /* for each collective, without shared links */
    passage *passages;
    int64_t *outlet_ns; /* for each thread: when its next message may leave */
    FR_VEC(chore) chores;
};

static void deliver(void *context, uint64_t token, int64_t left_ns, int64_t arrival_ns)
{
    fr_network *network = context;
    if (token & FR_ROUND_TOKEN) {
        fr_rounds_deliver(network->rounds, token, left_ns, arrival_ns);
        return;
    }
    fr_resolve(network->waiters, &network->passages[token].left_ns, left_ns);
    fr_resolve(network->waiters, &network->passages[token].arrival_ns, arrival_ns);
}

fr_network *fr_network_new(fr_wiring wiring, const fr_future *enter_ns, fr_waiters *waiters)
{
    const fr_trace *trace = wiring.plan->trace;
    fr_network *network = FR_NEW(fr_network, 1);
    *network = (fr_network){wiring,
                            trace,
                            enter_ns,
                            waiters,
                            fr_transport_new(wiring.cluster, deliver, network),
                            .passages = FR_NEW(passage, fr_message_count(trace)),
                            .outlet_ns = FR_NEW(int64_t, fr_location_count(trace))};
    memset(network->passages, 0xff, fr_message_count(trace) * sizeof(passage));
    if (wiring.cluster->topology.kind)
        network->rounds = fr_rounds_run_new(wiring.plan, network->transport, waiters);
    network->costs = fr_price_collectives(wiring.plan, wiring.cluster);
    return network;
}

void fr_network_free(fr_network *network)
{
    if (!network)
        return;
    fr_rounds_run_free(network->rounds);
    fr_transport_free(network->transport);
    FR_FREE(network->costs, network->passages, network->outlet_ns, network->chores.at, network);
}

static const fr_fare *fare_of(const fr_network *network, uint32_t index)
{
    fr_message message = fr_message_at(network->trace, index);
    return fr_transport_fare(network->transport, message.from, message.to, message.bytes,
                             network->wiring.is_rendezvous[index]);
}

static void launch(fr_network *network, uint32_t index, const fr_fare *fare, int64_t ns)
{
    fr_message message = fr_message_at(network->trace, index);
    if (network->wiring.is_rendezvous[index]) {
        int64_t post_ns = network->enter_ns[message.post];
        network->passages[index].offered_ns = post_ns < 0 ? ns : FR_UNKNOWN;
        if (post_ns < 0)
            return;
        ns = fr_max(ns + fare->cost.control_ns, post_ns) + fare->cost.control_ns;
    }
    fr_transport_send(network->transport, fare,
                      (fr_flow){index, message.from, message.to, (double)message.bytes, 0}, ns);
}

/* Returns the sender's CPU time. */
static int64_t send_message(fr_network *network, uint32_t thread, uint32_t index, int64_t ns)
{
    const fr_fare *fare = fare_of(network, index);
    /* The channel's next message is likely to be that of the next step. */

    __builtin_prefetch(&network->passages[index + 1].offered_ns);
    if (!fare->is_flow) {
        ns = fr_max(ns, network->outlet_ns[thread]);
        network->outlet_ns[thread] = fr_min(ns + fare->cost.gap_ns, FR_MAX_TIME_NS);
    }
    launch(network, index, fare, ns);
    return network->wiring.is_rendezvous[index] ? fare->offer_ns : fare->cost.send_ns;
}

int64_t fr_network_enter(fr_network *network, uint32_t thread, uint32_t event)
{
    const fr_plan *plan = network->wiring.plan;
    int64_t ns = network->enter_ns[event];
    for (uint32_t i = plan->first_action[event]; i < plan->first_action[event + 1]; i++) {
        uint32_t index = plan->actions[i].index;
        fr_action_kind kind = plan->actions[i].kind;
        if (kind == FR_ACT_SEND)
            ns = fr_min(ns + send_message(network, thread, index, ns), FR_MAX_TIME_NS);
        else if (kind == FR_ACT_POST && network->wiring.is_rendezvous[index] &&
                 network->passages[index].offered_ns >= 0)
            launch(network, index, fare_of(network, index), network->passages[index].offered_ns);
        else if (kind == FR_ACT_START && network->rounds)
            fr_rounds_start(network->rounds, index, ns);
    }
    return ns;
}

/* A part may have ended before one that it needs had begun: by the error of the clocks, or as they
 * had nothing for each other. Its time holds its waiting, which the rounds would add once more. */
static bool waits_for_rounds(const fr_network *network, uint32_t index)
{
    if (!network->rounds)
        return false;
    const fr_trace *trace = network->trace;
    const fr_part *part = fr_part_at(trace, index);
    for (uint32_t d = fr_first_dependency(trace, part->done);
         d < fr_first_dependency(trace, part->done + 1); d++) {
        fr_dependency dependency = fr_dependency_at(trace, d);
        if (dependency.weak &&
            dependency.subject == (dependency.on_all ? part->collective : FR_NONE))
            return false;
    }
    return true;
}

fr_future *fr_network_need(fr_network *network, fr_action action)
{
    if (action.kind == FR_ACT_RECEIVED)
        return &network->passages[action.index].arrival_ns;
    if (action.kind == FR_ACT_SENT && network->wiring.is_rendezvous[action.index])
        return &network->passages[action.index].left_ns;
    return action.kind == FR_ACT_DONE && waits_for_rounds(network, action.index)
               ? fr_rounds_done(network->rounds, action.index)
               : NULL;
}

static chore collective_chore(const fr_network *network, const fr_release *release, uint32_t index)
{
    const fr_trace *trace = network->trace;
    const fr_part *part = fr_part_at(trace, index);
    const fr_collective *collective = fr_collective_at(trace, part->collective);
    fr_collective_cost cost = network->costs[part->collective];
    bool is_root = (int32_t)part->rank == collective->root,
         spreads = collective->pattern == FR_PATTERN_ONE_TO_ALL;
    bool only_gives = spreads ? is_root : collective->pattern == FR_PATTERN_ALL_TO_ONE && !is_root;
    if (waits_for_rounds(network, index))
        return (chore){*fr_rounds_done(network->rounds, index) + (only_gives ? 0 : cost.excess_ns),
                       0, 0};
    if (only_gives)
        return (chore){network->enter_ns[part->start] + cost.giving_ns, 0, 0};
    /* The data of a broadcast is on its way before the receiver enters. */
    int64_t from_ns = spreads ? FR_UNKNOWN : network->enter_ns[part->start];
    for (uint32_t d = fr_first_dependency(trace, release->event);
         d < fr_first_dependency(trace, release->event + 1); d++) {
        fr_dependency dependency = fr_dependency_at(trace, d);
        if (!dependency.weak &&
            dependency.subject == (dependency.on_all ? part->collective : FR_NONE))
            from_ns = fr_max(from_ns, dependency.on_all ? release->ready_ns
                                                        : network->enter_ns[dependency.source]);
    }
    int64_t taking_ns = fr_min(cost.taking_ns, cost.whole_ns);
    return (chore){from_ns + cost.whole_ns - taking_ns, taking_ns, 0};
}

static void add_chores(fr_network *network, fr_release *release, fr_action action)
{
    bool is_rendezvous = action.kind != FR_ACT_DONE && network->wiring.is_rendezvous[action.index];
    if (action.kind == FR_ACT_DONE)
        FR_PUSH(network->chores, collective_chore(network, release, action.index));
    if (action.kind == FR_ACT_DONE || (action.kind == FR_ACT_SENT && !is_rendezvous))
        return;
    fr_message message = fr_message_at(network->trace, action.index);
    const passage *way = &network->passages[action.index];
    fr_message_cost cost = fare_of(network, action.index)->cost;
    int64_t moved_ns = is_rendezvous ? release->progress_ns : 0;
    /* A probe takes in the envelope, which the receive then need not. */
    fr_message_cost envelope = {0};
    if (message.probe != FR_NONE)
        envelope = fr_transport_fare(network->transport, message.from, message.to, 0, false)->cost;
    if (action.kind == FR_ACT_RECEIVED) {
        FR_PUSH(network->chores,
                (chore){fr_max(way->arrival_ns, moved_ns ? moved_ns + cost.flight_ns : 0),
                        fr_max(cost.receive_ns - envelope.receive_ns, 0), cost.gap_ns});
    } else if (action.kind == FR_ACT_PROBE) {
        FR_PUSH(network->chores, (chore){network->enter_ns[message.send] + envelope.flight_ns,
                                         envelope.receive_ns, 0});
    } else if (way->left_ns >= 0) {
        FR_PUSH(network->chores, (chore){fr_max(way->left_ns, moved_ns), cost.send_ns, 0});
        FR_PUSH(network->chores, (chore){fr_max(way->left_ns, moved_ns) + cost.gap_ns, 0, 0});
        if (network->enter_ns[message.post] > network->enter_ns[release->cause])
            release->cause = message.post;
    }
}

FR_ORDERING(by_time, chore, FR_UP(from_ns))

static void sort_chores(chore *chores, size_t count)
{
    enum { FEW = 32 };
    if (count > FEW) {
        qsort(chores, count, sizeof *chores, by_time);
        return;
    }
    for (size_t i = 1; i < count; i++) {
        chore moved = chores[i];
        size_t at = i;
        for (; at && chores[at - 1].from_ns > moved.from_ns; at--)
            chores[at] = chores[at - 1];
        chores[at] = moved;
    }
}

int64_t fr_network_leave(fr_network *network, fr_release *release)
{
    const fr_plan *plan = network->wiring.plan;
    network->chores.count = 0;
    for (uint32_t i = plan->first_action[release->event];
         i < plan->first_action[release->event + 1]; i++)
        if (plan->actions[i].kind >= FR_ACT_SENT)
            add_chores(network, release, plan->actions[i]);
    sort_chores(network->chores.at, network->chores.count);
    int64_t ns = release->busy_ns, inlet_ns = -FR_MAX_TIME_NS;
    for (size_t i = 0; i < network->chores.count; i++) {
        chore next = network->chores.at[i];
        /* Messages come in through one inlet, as they go out. */
        if (next.gap_ns)
            inlet_ns = next.from_ns =
                fr_min(fr_max(next.from_ns, inlet_ns + next.gap_ns), FR_MAX_TIME_NS);
        release->data_ns = fr_max(release->data_ns, next.from_ns);
        ns = fr_min(fr_max(ns, next.from_ns) + next.cpu_ns, FR_MAX_TIME_NS);
    }
    return fr_max(ns, release->ready_ns);
}

bool fr_network_advance(fr_network *network)
{
    return network->transport->flows && fr_flows_advance(network->transport->flows);
}

#include "replay/network/rounds.h"

typedef struct {
    uint32_t part, rank, round;
    uint32_t unsent, unreceived; /* the second is for an all-to-all */
    bool has_started, has_posted;
    int64_t ns, busy_ns;
} member;

/* A collective that is under way. */
typedef struct {
    uint32_t rounds, unfinished;
    member *members;
    int64_t *arrivals_ns; /* for each member and round; with the receiver's overhead */
} meeting;

struct fr_rounds_run {
    const fr_plan *plan;
    fr_transport *transport;
    fr_waiters *waiters;
    meeting *meetings; /* for each collective */
    uint32_t *positions; /* for each part: which member it is */
    fr_future *done_ns;
    fr_ids movable; /* parts */
    bool is_moving;
};

fr_rounds_run *fr_rounds_run_new(const fr_plan *plan, fr_transport *transport, fr_waiters *waiters)
{
    const fr_trace *trace = plan->trace;
    fr_rounds_run *run = FR_NEW(fr_rounds_run, 1);
    *run = (fr_rounds_run){plan,
                           transport,
                           waiters,
                           FR_NEW(meeting, fr_collective_count(trace)),
                           FR_NEW(uint32_t, fr_part_count(trace)),
                           .done_ns = fr_futures_new(fr_part_count(trace))};
    return run;
}

static void close_meeting(meeting *at)
{
    FR_FREE(at->members, at->arrivals_ns);
    *at = (meeting){0};
}

void fr_rounds_run_free(fr_rounds_run *run)
{
    if (!run)
        return;
    for (size_t i = 0; i < fr_collective_count(run->plan->trace); i++)
        close_meeting(&run->meetings[i]);
    FR_FREE(run->meetings, run->positions, run->done_ns, run->movable.at, run);
}

static int from_root(const void *a, const void *b, void *root)
{
    uint32_t first = *(const uint32_t *)root;
    return FR_ORDER(((const member *)a)->rank - first, ((const member *)b)->rank - first);
}

static void open_meeting(fr_rounds_run *run, uint32_t index)
{
    const fr_trace *trace = run->plan->trace;
    const fr_collective *collective = fr_collective_at(trace, index);
    uint32_t count = collective->part_count, rounds = fr_collective_rounds(run->plan->calls[index]),
             root = (uint32_t)fr_max(collective->root, 0);
    member *members = FR_NEW(member, count);
    for (uint32_t i = 0, part = collective->first_part; i < count; i++, part++)
        members[i] = (member){part, fr_part_at(trace, part)->rank, .unreceived = count - 1};
    qsort_r(members, count, sizeof *members, from_root, &root);
    for (uint32_t i = 0; i < count; i++)
        run->positions[members[i].part] = i;
    run->meetings[index] =
        (meeting){rounds, count, members, fr_futures_new((size_t)count * rounds)};
}

/* The token holds the part, and the round or for an all-to-all the receiver. */
static void post(fr_rounds_run *run, member *self, const member *to, uint64_t bytes,
                 uint32_t detail)
{
    fr_fare fare = *fr_transport_fare(run->transport, self->rank, to->rank, bytes, false);
    int64_t start_ns = self->busy_ns;
    self->unsent++;
    self->busy_ns += fr_max(fare.cost.send_ns, fare.cost.gap_ns);
    fr_transport_send(run->transport, &fare,
                      (fr_flow){FR_ROUND_TOKEN | (uint64_t)detail << 32 | self->part, self->rank,
                                to->rank, (double)bytes, 0},
                      start_ns);
}

/* Each of these two returns whether the member has finished. */
static bool go_all_to_all(fr_rounds_run *run, fr_collective_call call, meeting *at,
                          uint32_t position)
{
    member *self = &at->members[position];
    for (uint32_t k = 1; k < call.ranks && !self->has_posted; k++)
        post(run, self, &at->members[(position + k) % call.ranks], call.bytes,
             (position + k) % call.ranks);
    for (uint32_t k = 1; k < call.ranks && !self->has_posted; k++)
        self->busy_ns +=
            fr_transport_fare(run->transport, at->members[(position + k) % call.ranks].rank,
                              self->rank, call.bytes, false)
                ->cost.receive_ns;
    self->has_posted = true;
    return !self->unsent && !self->unreceived;
}

static bool go_through_rounds(fr_rounds_run *run, fr_collective_call call, meeting *at,
                              uint32_t position)
{
    member *self = &at->members[position];
    for (; self->round < at->rounds; self->round++, self->has_posted = false) {
        fr_exchange exchange = fr_collective_exchange(call, position, self->round);
        if (!self->has_posted && exchange.to != FR_NONE)
            post(run, self, &at->members[exchange.to], exchange.bytes, self->round);
        self->has_posted = true;
        int64_t arrival_ns = at->arrivals_ns[(size_t)position * at->rounds + self->round];
        if (self->unsent || (exchange.from != FR_NONE && arrival_ns < 0))
            return false;
        self->busy_ns = fr_max(self->busy_ns, fr_max(self->ns, arrival_ns));
        if (exchange.from != FR_NONE)
            self->busy_ns +=
                fr_transport_fare(run->transport, at->members[exchange.from].rank, self->rank,
                                  fr_collective_exchange(call, exchange.from, self->round).bytes,
                                  false)
                    ->cost.receive_ns;
    }
    return true;
}

/* Messages within a node end while they are being posted, so the parts wait their turn. */
static void move_on(fr_rounds_run *run)
{
    if (run->is_moving)
        return;
    run->is_moving = true;
    while (run->movable.count) {
        uint32_t part = run->movable.at[--run->movable.count],
                 index = fr_part_at(run->plan->trace, part)->collective,
                 position = run->positions[part];
        meeting *at = &run->meetings[index];
        if (run->done_ns[part] >= 0 || !at->members[position].has_started ||
            !(at->rounds ? go_through_rounds : go_all_to_all)(run, run->plan->calls[index], at,
                                                              position))
            continue;
        fr_resolve(run->waiters, &run->done_ns[part],
                   fr_max(at->members[position].ns, at->members[position].busy_ns));
        if (!--at->unfinished)
            close_meeting(at);
    }
    run->is_moving = false;
}

void fr_rounds_start(fr_rounds_run *run, uint32_t part, int64_t ns)
{
    uint32_t index = fr_part_at(run->plan->trace, part)->collective;
    if (!run->meetings[index].members)
        open_meeting(run, index);
    member *self = &run->meetings[index].members[run->positions[part]];
    self->has_started = true;
    self->busy_ns = ns;
    FR_PUSH(run->movable, part);
    move_on(run);
}

void fr_rounds_deliver(fr_rounds_run *run, uint64_t token, int64_t left_ns, int64_t arrival_ns)
{
    uint32_t part = (uint32_t)token, detail = (uint32_t)((token & ~FR_ROUND_TOKEN) >> 32),
             index = fr_part_at(run->plan->trace, part)->collective;
    meeting *at = &run->meetings[index];
    uint32_t to =
        at->rounds
            ? fr_collective_exchange(run->plan->calls[index], run->positions[part], detail).to
            : detail;
    member *sender = &at->members[run->positions[part]], *receiver = &at->members[to];
    sender->unsent--;
    sender->ns = fr_max(sender->ns, left_ns);
    if (at->rounds) {
        at->arrivals_ns[(size_t)to * at->rounds + detail] = arrival_ns;
    } else {
        receiver->unreceived--;
        receiver->ns = fr_max(receiver->ns, arrival_ns);
    }
    FR_PUSH(run->movable, part);
    FR_PUSH(run->movable, receiver->part);
    move_on(run);
}

fr_future *fr_rounds_done(fr_rounds_run *run, uint32_t part)
{
    return &run->done_ns[part];
}

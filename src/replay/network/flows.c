#include "replay/network/flows.h"

#include "format/event.h"
#include "replay/agenda.h"

#define INTERVAL_SHARE 0.01
/* Ends that are this close in nanoseconds differ by rounding alone. */
#define SAME_TIME 1e-3

/* And so do rates that differ by this share. */
#define SAME_RATE 1e-7

enum { INLINE_STEPS = 4 };
/* The users of the mean link at which intervals begin, and end again; and the users that one
 * changed step may cause to be looked at. */
enum { CROWD = 24, NO_CROWD = 2, MOST_REACH = 200 };

typedef struct {
    double rate, rest, since_ns; /* `rest` bytes were left at that time */
    double new_rate; /* negative until a link has set it */
    uint32_t step_count, bottleneck;
    bool is_active, is_open; /* the second: its rate is being worked out */
    union {
        uint32_t few[INLINE_STEPS], *many;
    };
} motion;

typedef struct {
    double capacity, spare, open_shares;
    double level, top; /* the rate that it has set, or infinity; the largest of its open flows */
    fr_ids users; /* steps, with a flow in place of the link; ended flows stay for a while */
    uint32_t active;
    bool is_listed;
} shared_link;

struct fr_flows {
    const fr_cluster *cluster;
    fr_flow_end *on_end;
    void *context;
    FR_VEC(fr_flow) flows;
    FR_VEC(motion) motions;
    FR_VEC(shared_link) links; /* those that were ever used, which the flows' steps name */
    uint32_t *numbers; /* for each link of the cluster: its place there + 1, or 0 */
    fr_agenda due, bottlenecks; /* the starts or ends of flows; links by their fair rate */
    fr_ids changed, ended, unused, route; /* links; then flows, twice; then steps */
    fr_ids open; /* flows; `changed` has all their links */
    double now_ns, hold_ns;
    size_t changes; /* steps that flows have taken or left since the rates were renewed */
    bool holds;
};

fr_flows *fr_flows_new(const fr_cluster *cluster, fr_flow_end *on_end, void *context)
{
    fr_flows *flows = FR_NEW(fr_flows, 1);
    *flows = (fr_flows){cluster, on_end, context,
                        .numbers = FR_NEW(uint32_t, fr_cluster_links(cluster))};
    return flows;
}

static uint32_t *steps_of(motion *flow)
{
    return flow->step_count > INLINE_STEPS ? flow->many : flow->few;
}

void fr_flows_free(fr_flows *flows)
{
    if (!flows)
        return;
    FR_EACH (each, flows->motions)
        if (each->step_count > INLINE_STEPS)
            free(each->many);
    for (size_t i = 0; i < flows->links.count; i++)
        free(flows->links.at[i].users.at);
    fr_agenda_free(&flows->due);
    fr_agenda_free(&flows->bottlenecks);
    FR_FREE(flows->flows.at, flows->motions.at, flows->links.at, flows->numbers, flows->changed.at,
            flows->ended.at, flows->unused.at, flows->route.at, flows->open.at, flows);
}

void fr_flows_add(fr_flows *flows, fr_flow flow, int64_t start_ns)
{
    uint32_t id = flows->unused.count ? flows->unused.at[--flows->unused.count]
                                      : (uint32_t)flows->flows.count;
    FR_EXTEND(flows->flows, (size_t)id + 1);
    FR_EXTEND(flows->motions, (size_t)id + 1);
    flows->flows.at[id] = flow;
    fr_agenda_set(&flows->due, id, fmax((double)start_ns, flows->now_ns));
}

static void list_link(fr_flows *flows, uint32_t link)
{
    if (!flows->links.at[link].is_listed)
        FR_PUSH(flows->changed, link);
    flows->links.at[link].is_listed = true;
}

static void set_rate(fr_flows *flows, uint32_t id, double rate)
{
    motion *flow = &flows->motions.at[id];
    if (fabs(rate - flow->rate) <= 1e-12 * rate)
        return;
    flow->rest = fmax(flow->rest - flow->rate * (flows->now_ns - flow->since_ns), 0);
    flow->since_ns = flows->now_ns;
    flow->rate = rate;
    fr_agenda_set(&flows->due, id, flows->now_ns + flow->rest / rate);
}

static uint32_t own_step(fr_flows *flows, uint32_t step)
{
    uint32_t *number = &flows->numbers[fr_step_link(step)];
    if (!*number) {
        FR_PUSH(flows->links,
                (shared_link){.capacity = fr_cluster_capacity(flows->cluster, fr_step_link(step))});
        *number = (uint32_t)flows->links.count;
    }
    return 2 * (*number - 1) + step % 2;
}

static void start(fr_flows *flows, uint32_t id)
{
    fr_flow *given = &flows->flows.at[id];
    uint32_t hops = fr_cluster_route(flows->cluster, given->from, given->to, &flows->route),
             kept = 0;
    given->delay_ns += llround(hops * flows->cluster->hop_ns);
    double rate = INFINITY;
    for (size_t i = 0; i < flows->route.count && given->bytes > 0; i++) {
        uint32_t step = own_step(flows, flows->route.at[i]);
        shared_link *link = &flows->links.at[fr_step_link(step)];
        if (isinf(link->capacity))
            continue;
        flows->route.at[kept++] = step;
        FR_PUSH(link->users, 2 * id + step % 2);
        rate = fmin(rate, link->capacity / (link->active++ + fr_step_share(step)));
        list_link(flows, fr_step_link(step));
    }
    motion *flow = &flows->motions.at[id];
    *flow = (motion){rate, given->bytes, flows->now_ns, .step_count = kept, .is_active = true};
    flows->changes += kept;
    if (kept > INLINE_STEPS)
        flow->many = FR_NEW(uint32_t, kept);
    for (uint32_t i = 0; i < kept; i++)
        steps_of(flow)[i] = flows->route.at[i];
    fr_agenda_set(&flows->due, id, flows->now_ns + given->bytes / rate);
}

static void end(fr_flows *flows, uint32_t id)
{
    motion *flow = &flows->motions.at[id];
    for (uint32_t i = 0; i < flow->step_count; i++) {
        flows->links.at[fr_step_link(steps_of(flow)[i])].active--;
        list_link(flows, fr_step_link(steps_of(flow)[i]));
    }
    flows->changes += flow->step_count;
    if (flow->step_count > INLINE_STEPS)
        free(flow->many);
    FR_PUSH(*(flow->step_count ? &flows->ended : &flows->unused), id);
    *flow = (motion){0};
    int64_t left_ns = llround(fmin(flows->now_ns, (double)FR_MAX_TIME_NS));
    flows->on_end(flows->context, flows->flows.at[id].token, left_ns,
                  left_ns + flows->flows.at[id].delay_ns);
}

static void open_flow(fr_flows *flows, uint32_t id)
{
    motion *flow = &flows->motions.at[id];
    if (flow->is_open || !flow->is_active)
        return;
    flow->is_open = true;
    FR_PUSH(flows->open, id);
    const uint32_t *steps = steps_of(flow);
    for (uint32_t s = 0; s < flow->step_count; s++)
        list_link(flows, fr_step_link(steps[s]));
}

/* Opens all flows on the changed links, or with `far` all that are joined to those. */
static void open_flows(fr_flows *flows, bool far)
{
    for (size_t i = 0, near = flows->changed.count; i < (far ? flows->changed.count : near); i++) {
        const fr_ids *users = &flows->links.at[flows->changed.at[i]].users;
        for (size_t k = 0; k < users->count; k++)
            open_flow(flows, users->at[k] / 2);
    }
}

static bool is_crowded(const fr_flows *flows)
{
    size_t users = 0;
    for (size_t i = 0; i < flows->changed.count && flows->open.count > FR_EXACT_FLOWS; i++)
        users += flows->links.at[flows->changed.at[i]].active;
    return users > (flows->holds ? NO_CROWD : CROWD) * flows->changed.count ||
           users > MOST_REACH * flows->changes;
}

/* Finds what the other flows leave of a link to the open ones. */
static void offer_link(fr_flows *flows, uint32_t id)
{
    shared_link *link = &flows->links.at[id];
    size_t kept = 0;
    double spare = link->capacity, shares = 0;
    for (size_t k = 0; k < link->users.count; k++) {
        uint32_t user = link->users.at[k];
        motion *flow = &flows->motions.at[user / 2];
        if (!flow->is_active)
            continue;
        link->users.at[kept++] = user;
        flow->new_rate = flow->is_open ? -1 : flow->rate;
        shares += flow->is_open ? fr_step_share(user) : 0;
        spare -= flow->is_open ? 0 : flow->rate * fr_step_share(user);
    }
    link->users.count = kept;
    link->spare = spare > 0 ? spare : 0;
    link->open_shares = shares;
    link->level = INFINITY;
    link->top = 0;
    if (shares > 0)
        fr_agenda_set(&flows->bottlenecks, id, link->spare / shares);
}

static void fill_link(fr_flows *flows, uint32_t id, double rate)
{
    shared_link *link = &flows->links.at[id];
    link->level = rate;
    FR_EACH (user, link->users) {
        motion *flow = &flows->motions.at[*user / 2];
        if (flow->new_rate >= 0)
            continue;
        flow->new_rate = rate;
        flow->bottleneck = id;
        const uint32_t *steps = steps_of(flow);
        for (uint32_t s = 0; s < flow->step_count; s++) {
            shared_link *other = &flows->links.at[fr_step_link(steps[s])];
            other->spare -= rate * fr_step_share(steps[s]);
            other->open_shares -= fr_step_share(steps[s]);
            other->top = rate;
        }
    }
}

/* Progressive filling. A link's fair rate only rises, so a stale one is mended when it is taken. */
static void fill_links(fr_flows *flows)
{
    for (size_t i = 0; i < flows->changed.count; i++)
        offer_link(flows, flows->changed.at[i]);
    while (flows->bottlenecks.items.count) {
        double listed = fr_agenda_least(&flows->bottlenecks);
        uint32_t id = fr_agenda_take(&flows->bottlenecks);
        const shared_link *link = &flows->links.at[id];
        if (link->open_shares <= 0)
            continue;
        double rate = link->spare / link->open_shares;
        if (rate > listed * (1 + 1e-9))
            fr_agenda_set(&flows->bottlenecks, id, rate);
        else
            fill_link(flows, id, listed);
    }
}

/* Rates are max-min fair if each flow has a full link on which none is faster. Opens the flows
 * that stand against that, and returns whether there were any. */
static bool open_unfair(fr_flows *flows)
{
    size_t before = flows->open.count;
    for (size_t i = 0, count = flows->changed.count; i < count; i++) {
        uint32_t id = flows->changed.at[i];
        const shared_link *link = &flows->links.at[id];
        FR_EACH (user, link->users) {
            const motion *flow = &flows->motions.at[*user / 2];
            double margin = SAME_RATE * flow->rate;
            if (flow->rate - margin > link->level ||
                (flow->bottleneck == id &&
                 (link->spare > margin || link->top > flow->rate + margin)))
                open_flow(flows, *user / 2);
        }
    }
    return flows->open.count > before;
}

static void share_links(fr_flows *flows)
{
    bool holds;
    open_flows(flows, false);
    do {
        holds = is_crowded(flows);
        if (holds)
            open_flows(flows, true);
        fill_links(flows);
    } while (!holds && open_unfair(flows));
    double total_ns = 0;
    for (size_t i = 0; i < flows->open.count; i++) {
        motion *flow = &flows->motions.at[flows->open.at[i]];
        flow->is_open = false;
        set_rate(flows, flows->open.at[i], flow->new_rate);
        total_ns += holds ? flows->flows.at[flows->open.at[i]].bytes / flow->rate : 0;
    }
    for (size_t i = 0; i < flows->changed.count; i++)
        flows->links.at[flows->changed.at[i]].is_listed = false;
    for (size_t i = 0; i < flows->ended.count; i++)
        FR_PUSH(flows->unused, flows->ended.at[i]);
    flows->hold_ns =
        flows->now_ns + (holds ? INTERVAL_SHARE * total_ns / (double)flows->open.count : 0);
    flows->holds = holds;
    flows->changed.count = flows->ended.count = flows->open.count = flows->changes = 0;
}

bool fr_flows_advance(fr_flows *flows)
{
    bool has_ended = false;
    while (!has_ended && flows->due.items.count) {
        double next_ns = fr_agenda_least(&flows->due);
        if (flows->changed.count && next_ns > fmax(flows->hold_ns, flows->now_ns + SAME_TIME)) {
            flows->now_ns = fmax(flows->now_ns, flows->hold_ns);
            share_links(flows);
            continue;
        }
        flows->now_ns = fmax(flows->now_ns, next_ns);
        while (fr_agenda_least(&flows->due) <= flows->now_ns + SAME_TIME) {
            uint32_t id = fr_agenda_take(&flows->due);
            has_ended |= flows->motions.at[id].is_active;
            (flows->motions.at[id].is_active ? end : start)(flows, id);
        }
    }
    return has_ended;
}

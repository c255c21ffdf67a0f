/* Pairs the signals and awaits within each process, which gives the dependencies between its
 * threads and devices. Pairs are found by time, so that a hole in the trace cannot confuse them. */
#include "base/containers/hash.h"
#include "trace/build/links.h"
#include "trace/build/passes.h"

typedef struct {
    uint32_t value, next; /* `next` is a position + 1, or 0 */
} list_item;

typedef struct {
    uint64_t id, parent;
    uint32_t created, done; /* events */
    uint32_t predecessors; /* a list of tasks */
} task;

typedef struct {
    fr_loader *loader;
    fr_trace *trace;
    fr_map latest; /* by kind and key: the event + 1 */
    fr_map task_ids, children, writers, readers, gatherings;
    FR_VEC(task) tasks;
    FR_VEC(list_item) items;
    FR_VEC(int64_t) first_leaves_ns; /* of each gathering */
    FR_VEC(fr_part) arrivals;
    uint32_t *boundaries; /* for each location: the last event at which its team met or began */
} pairing;

FR_ORDERING(by_process_and_time, fr_sync_op, FR_UP(process), FR_UP(ns), FR_UP(order))

static uint32_t prepend(pairing *in, uint32_t list, uint32_t value)
{
    FR_PUSH(in->items, (list_item){value, list});
    return (uint32_t)in->items.count;
}

static task *find_task(const pairing *in, uint64_t id)
{
    uint32_t number = fr_map_get(&in->task_ids, id);
    return number ? &in->tasks.at[number - 1] : NULL;
}

/* A task follows the last sibling that wrote an address, and if it writes, those that read it
 * since. */
static void add_dependency(pairing *in, const fr_sync_op *op)
{
    task *own = find_task(in, op->extra);
    if (!own)
        return;
    uint64_t key = fr_hash_pair(own->parent, op->key);
    uint32_t number = (uint32_t)(own - in->tasks.at), writer = fr_map_get(&in->writers, key),
             readers = fr_map_get(&in->readers, key);
    if (writer && (op->what == FR_SYNC_READS || !readers))
        own->predecessors = prepend(in, own->predecessors, writer - 1);
    for (uint32_t at = readers; at && op->what == FR_SYNC_WRITES; at = in->items.at[at - 1].next)
        own->predecessors = prepend(in, own->predecessors, in->items.at[at - 1].value);
    fr_map_set(&in->readers, key, op->what == FR_SYNC_READS ? prepend(in, readers, number) : 0);
    if (op->what == FR_SYNC_WRITES)
        fr_map_set(&in->writers, key, number + 1);
}

static void take_signal(pairing *in, const fr_sync_op *op)
{
    task *done = op->what == FR_SYNC_TASK_DONE ? find_task(in, op->key) : NULL;
    if (op->what == FR_SYNC_TASK) {
        FR_PUSH(in->tasks, (task){op->key, op->extra, op->event, FR_NONE, 0});
        fr_map_set(&in->task_ids, op->key, (uint32_t)in->tasks.count);
    } else if (op->what == FR_SYNC_READS || op->what == FR_SYNC_WRITES) {
        add_dependency(in, op);
    } else if (done) {
        done->done = op->event;
        fr_map_set(&in->children, done->parent,
                   prepend(in, fr_map_get(&in->children, done->parent), op->event));
    } else if (op->what != FR_SYNC_TASK_DONE) {
        fr_map_set(&in->latest, fr_hash_pair(op->what, op->key), op->event + 1);
    }
    if (op->what == FR_SYNC_TASK_DONE || op->what == FR_SYNC_WORK)
        fr_map_set(&in->latest,
                   fr_hash_pair(op->what == FR_SYNC_WORK ? FR_SYNC_ANY_WORK : FR_SYNC_ANY_TASK, 0),
                   op->event + 1);
    if (op->what == FR_SYNC_TEAM)
        in->boundaries[fr_pool_of(in->trace, op->event)->location] = op->event;
}

static void start_task(pairing *in, const fr_sync_op *op)
{
    const task *own = find_task(in, op->key);
    FR_PUSH(in->trace->tasks,
            (fr_task){own ? own->created : FR_NONE, op->event, own && own->predecessors});
    if (!own)
        return;
    fr_link_events(in->loader, op->event, own->created, FR_WAIT_TASKS);
    for (uint32_t at = own->predecessors; at; at = in->items.at[at - 1].next) {
        fr_link_events(in->loader, op->event, in->tasks.at[in->items.at[at - 1].value].done,
                       FR_WAIT_TASKS);
        in->trace->sums.task_dependencies++;
    }
}

/* A new thread's first call is made to begin with the call that started it. */
static void tie_start(pairing *in, uint32_t event, uint32_t source)
{
    fr_location *location = &in->trace->locations.at[fr_pool_of(in->trace, event)->location];
    if (event != location->first_event + 1 ||
        fr_enter_ns(in->trace, source) > fr_enter_ns(in->trace, event - 1) ||
        !fr_enter_ns(in->trace, source))
        return;
    int64_t ns = fr_enter_ns(in->trace, source) - 1;
    fr_set_event(in->trace, event - 1, ns, ns);
    fr_set_event(in->trace, event, ns, fr_leave_ns(in->trace, event));
    location->starter = source;
}

static void take_await(pairing *in, const fr_sync_op *op)
{
    static const uint8_t kinds[FR_SYNC_COUNT] = {
        [FR_SYNC_THREAD] = FR_WAIT_THREAD,    [FR_SYNC_EXIT] = FR_WAIT_THREAD,
        [FR_SYNC_TEAM] = FR_WAIT_IDLE,        [FR_SYNC_LOCK] = FR_WAIT_LOCK,
        [FR_SYNC_CONDITION] = FR_WAIT_THREAD, [FR_SYNC_ANY_TASK] = FR_WAIT_TASKS};
    fr_trace *trace = in->trace;
    bool is_any = op->what == FR_SYNC_ANY_TASK || op->what == FR_SYNC_ANY_WORK;
    uint32_t source = fr_map_get(&in->latest, fr_hash_pair(op->what, is_any ? 0 : op->key)) - 1;
    if (op->what == FR_SYNC_TASK)
        start_task(in, op);
    if (op->what == FR_SYNC_CHILDREN)
        for (uint32_t at = fr_map_set(&in->children, op->key, 0); at;
             at = in->items.at[at - 1].next)
            fr_link_events(in->loader, op->event, in->items.at[at - 1].value, FR_WAIT_TASKS);
    if (op->what == FR_SYNC_SUBMIT && fr_pool_of(trace, op->event + 1)->class >= FR_CLASS_KERNEL)
        FR_PUSH(trace->device_work, (fr_work){op->event + 1, source, op->extra});
    if (op->what == FR_SYNC_TEAM) {
        in->boundaries[fr_pool_of(trace, op->event)->location] = op->event;
        trace->locations.at[fr_pool_of(trace, op->event)->location].in_team = true;
    }
    /* An earlier release, or wake-up, was for someone else. */
    bool is_fleeting =
        op->what == FR_SYNC_LOCK || op->what == FR_SYNC_CONDITION || op->what == FR_SYNC_ANY_TASK;
    if (source == FR_NONE ||
        (is_fleeting && fr_enter_ns(trace, source) < fr_enter_ns(trace, op->event)))
        return;
    if (op->what == FR_SYNC_THREAD || op->what == FR_SYNC_TEAM)
        tie_start(in, op->event, source);
    fr_link_events(in->loader, op->event, source,
                   op->what >= FR_SYNC_SUBMIT ? FR_WAIT_DEVICE : kinds[op->what]);
}

/* Whoever arrives after another has left is at the next barrier. */
static void take_arrival(pairing *in, const fr_sync_op *op)
{
    fr_trace *trace = in->trace;
    uint32_t gathering = fr_map_get(&in->gatherings, op->key),
             location = fr_pool_of(trace, op->event)->location;
    if (!gathering || op->ns >= in->first_leaves_ns.at[gathering - 1]) {
        FR_PUSH(in->first_leaves_ns, INT64_MAX);
        fr_map_set(&in->gatherings, op->key, gathering = (uint32_t)in->first_leaves_ns.count);
    }
    in->first_leaves_ns.at[gathering - 1] =
        fr_min(in->first_leaves_ns.at[gathering - 1], fr_leave_ns(trace, op->event));
    FR_PUSH(in->arrivals,
            (fr_part){gathering - 1, trace->locations.at[location].rank, op->event, op->event});
    uint32_t since =
        (uint32_t)fr_max(in->boundaries[location], trace->locations.at[location].first_event);
    if (since < op->event)
        FR_PUSH(trace->team_stretches,
                (fr_stretch){gathering - 1, op->process, since + 1, op->event + 1});
    in->boundaries[location] = op->event;
    trace->locations.at[location].in_team |= op->what == FR_SYNC_TEAM;
}

static void add_gatherings(pairing *in)
{
    fr_trace *trace = in->trace;
    FR_SCOPED(fr_groups) groups = FR_GROUP_BY(in->arrivals, collective, in->first_leaves_ns.count);
    trace->team_rounds = (uint32_t)in->first_leaves_ns.count;
    for (uint32_t g = 0; g < trace->team_rounds; g++) {
        uint32_t count = groups.first[g + 1] - groups.first[g],
                 id = (uint32_t)trace->collectives.count;
        const uint32_t *order = groups.order + groups.first[g];
        uint32_t last = in->arrivals.at[order[count - 1]].start;
        const fr_location *location = fr_location_of(trace, last);
        if (location->in_team && count > fr_team_size(trace, location->process))
            trace->process_threads.at[location->process].in_team = count;
        if (count < 2)
            continue;
        FR_PUSH(trace->collectives, (fr_collective){(uint32_t)trace->parts.count, count, 0,
                                                    FR_PEER_NONE, FR_PATTERN_LOOSE, false, true});
        for (uint32_t i = 0; i < count; i++) {
            FR_PUSH(trace->parts, in->arrivals.at[order[i]]);
            FR_LAST(trace->parts).collective = id;
            fr_add_link(in->loader, FR_LAST(trace->parts).start,
                        (fr_dependency){
                            .source = last, .subject = id, .kind = FR_WAIT_TEAM, .on_all = true},
                        false);
        }
    }
}

/* Threads that one site starts, and that live at once and meet at no barrier, are a team too. */
static void add_started_teams(pairing *in)
{
    fr_trace *trace = in->trace;
    const fr_location *leader = NULL;
    FR_EACH (each, trace->locations) {
        if (each->starter == FR_NONE || each->is_cut_off ||
            in->boundaries[each - trace->locations.at])
            continue;
        if (!leader || leader->process != each->process ||
            fr_pool_of(trace, leader->starter)->site != fr_pool_of(trace, each->starter)->site ||
            fr_enter_ns(trace, leader->end_event - 1) < fr_enter_ns(trace, each->starter)) {
            leader = each;
            trace->team_rounds++;
        }
        if (each->end_event > each->first_event + 3)
            FR_PUSH(trace->team_stretches,
                    (fr_stretch){trace->team_rounds - 1, each->process, each->first_event + 2,
                                 each->end_event - 1});
    }
}

static void forget_process(pairing *in)
{
    fr_map *maps[] = {&in->latest,  &in->task_ids, &in->children,
                      &in->writers, &in->readers,  &in->gatherings};
    for (size_t i = 0; i < FR_COUNT(maps); i++) {
        free(maps[i]->entries);
        *maps[i] = (fr_map){0};
    }
    in->tasks.count = in->items.count = 0;
}

void fr_pair_syncs(fr_loader *loader)
{
    fr_trace *trace = loader->trace;
    pairing in = {
        .loader = loader, .trace = trace, .boundaries = FR_NEW(uint32_t, trace->locations.count)};
    FR_EACH (op, loader->syncs)
        op->ns =
            op->kind == FR_OP_AWAIT ? fr_leave_ns(trace, op->event) : fr_enter_ns(trace, op->event);
    FR_SORT(loader->syncs, by_process_and_time);
    FR_EACH (op, loader->syncs) {
        if (op > loader->syncs.at && op[-1].process != op->process)
            forget_process(&in);
        (op->kind == FR_OP_SIGNAL  ? take_signal
         : op->kind == FR_OP_AWAIT ? take_await
                                   : take_arrival)(&in, op);
    }
    add_gatherings(&in);
    add_started_teams(&in);
    forget_process(&in);
    FR_FREE(in.tasks.at, in.items.at, in.first_leaves_ns.at, in.arrivals.at, in.boundaries);
}

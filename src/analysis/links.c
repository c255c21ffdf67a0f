/* The dependencies of collectives and locks, and the table of all dependencies. */
#include "analysis/loader.h"

/* Scalasca's wait states are for blocking calls, so other ways of waiting get kinds of their own.
 */
static uint8_t kind_in(const fr_trace *trace, uint32_t node, uint8_t kind)
{
    switch (fr_pool_of(trace, node)->class) {
    case FR_CLASS_INIT:
        return FR_WAIT_INIT;
    case FR_CLASS_FINALIZE:
        return FR_WAIT_FINALIZE;
    case FR_CLASS_POLL:
        return FR_WAIT_POLLING;
    case FR_CLASS_ONE_SIDED:
        return FR_WAIT_ONE_SIDED;
    default:
        return kind;
    }
}

void fr_add_link(fr_loader *loader, uint32_t node, fr_dependency dependency, bool tentative)
{
    const fr_trace *trace = loader->trace;
    if (node == FR_NONE || dependency.source == FR_NONE)
        return;
    /* Program order already says so. */
    if (!dependency.on_all && dependency.source <= node &&
        dependency.source >= fr_location_of(trace, node)->first_node)
        return;
    dependency.kind = kind_in(trace, node, dependency.kind);
    const fr_node *source = &trace->nodes.at[dependency.source], *waiter = &trace->nodes.at[node];
    fr_fetch_ahead(source);
    fr_fetch_ahead(waiter);
    dependency.weak = source->enter > waiter->leave;
    dependency.late_ns = (uint32_t)fr_clamp(source->enter - waiter->enter, 0, FR_NONE);
    FR_PUSH(loader->links, (fr_link){node, dependency, tentative});
}

/* The last of the parts to start while `node` ran, or FR_NONE. */
static uint32_t last_arrival(const fr_trace *trace, const fr_part *parts, uint32_t count,
                             uint32_t node)
{
    const fr_node *nodes = trace->nodes.at;
    uint32_t low = 0;
    while (low < count) {
        uint32_t middle = low + (count - low) / 2;
        if (nodes[parts[middle].start].enter <= nodes[node].leave)
            low = middle + 1;
        else
            count = middle;
    }
    return low && nodes[parts[low - 1].start].enter > nodes[node].enter + FR_REAL_WAIT_NS
               ? parts[low - 1].start
               : FR_NONE;
}

static void link_collective(fr_loader *loader, uint32_t index)
{
    static const uint8_t kinds[FR_PATTERN_COUNT] = {FR_WAIT_BARRIER,        FR_WAIT_ALL_TO_ALL,
                                                    FR_WAIT_LATE_BROADCAST, FR_WAIT_EARLY_REDUCE,
                                                    FR_WAIT_OTHER,          FR_WAIT_OTHER};
    const fr_trace *trace = loader->trace;
    const fr_collective *collective = &trace->collectives.at[index];
    const fr_part *parts = &trace->parts.at[collective->first_part];
    fr_pattern pattern = collective->pattern;
    uint32_t root = FR_NONE;
    for (uint32_t i = 0; i < collective->part_count; i++)
        if ((int32_t)parts[i].rank == collective->root)
            root = parts[i].start;
    for (const fr_part *part = parts;
         part < parts + collective->part_count && collective->part_count > 1; part++) {
        if (part->done == FR_NONE)
            continue;
        if (pattern != FR_PATTERN_LOOSE && pattern != FR_PATTERN_ONE_TO_ALL &&
            (pattern != FR_PATTERN_ALL_TO_ONE || part->start == root)) {
            fr_add_link(loader, part->done,
                        (fr_dependency){.source = parts[collective->part_count - 1].start,
                                        .subject = index,
                                        .kind = kinds[pattern],
                                        .on_all = true},
                        false);
            if (!FR_LAST(loader->links).dependency.weak)
                continue;
        } else if (pattern == FR_PATTERN_ONE_TO_ALL) {
            fr_add_link(loader, part->done,
                        (fr_dependency){.source = root, .subject = FR_NONE, .kind = kinds[pattern]},
                        false);
        }
        /* Trees and rendezvous make a rank wait for others that it has no logical need of. */
        fr_add_link(loader, part->done,
                    (fr_dependency){
                        .source = last_arrival(trace, parts, collective->part_count, part->done),
                        .subject = FR_NONE,
                        .kind = FR_WAIT_OTHER},
                    true);
    }
}

static int by_target_and_release(const void *a, const void *b, void *nodes)
{
    const fr_epoch *x = a, *y = b;
    if (x->target != y->target || x->unlock == FR_NONE || y->unlock == FR_NONE)
        return x->target != y->target ? FR_ORDER(x->target, y->target)
                                      : FR_ORDER(x->unlock == FR_NONE, y->unlock == FR_NONE);
    return FR_ORDER(((const fr_node *)nodes)[x->unlock].leave,
                    ((const fr_node *)nodes)[y->unlock].leave);
}

/* A library may take the lock at once, or only when it is released again. */
static void link_locks(fr_loader *loader)
{
    const fr_node *nodes = loader->trace->nodes.at;
    if (loader->epochs.count)
        qsort_r(loader->epochs.at, loader->epochs.count, sizeof(fr_epoch), by_target_and_release,
                (void *)nodes);
    for (size_t i = 1; i < loader->epochs.count; i++) {
        const fr_epoch *epoch = &loader->epochs.at[i], *before = epoch - 1;
        if (epoch->target != before->target || epoch->unlock == FR_NONE ||
            !(epoch->exclusive || before->exclusive))
            continue;
        uint32_t waiter =
            nodes[before->unlock].enter <= nodes[epoch->lock].leave ? epoch->lock : epoch->unlock;
        if (nodes[before->unlock].enter > nodes[waiter].enter)
            fr_add_link(loader, waiter,
                        (fr_dependency){.source = before->unlock,
                                        .subject = FR_NONE,
                                        .kind = FR_WAIT_ONE_SIDED},
                        false);
    }
}

/* A tentative link holds if it came last, by a margin, and explains most of what the others leave.
 */
static void keep_links(fr_loader *loader, uint32_t node, const uint32_t *order, uint32_t count)
{
    fr_trace *trace = loader->trace;
    int64_t certain_ns = 0, latest_ns = 0,
            length_ns = trace->nodes.at[node].leave - trace->nodes.at[node].enter;
    for (uint32_t i = 0; i < count; i++) {
        const fr_link *link = &loader->links.at[order[i]];
        int64_t ns = link->dependency.weak ? 0 : fr_lateness_ns(trace, node, &link->dependency);
        certain_ns = link->tentative ? certain_ns : fr_max(certain_ns, ns);
        latest_ns = fr_max(latest_ns, ns);
    }
    bool explains = latest_ns - certain_ns > fr_max(FR_REAL_WAIT_NS, length_ns - latest_ns);
    for (uint32_t i = 0; i < count; i++) {
        fr_link link = loader->links.at[order[i]];
        link.dependency.weak |=
            link.tentative &&
            !(explains && fr_lateness_ns(trace, node, &link.dependency) == latest_ns);
        if (!link.tentative || !link.dependency.weak ||
            link.dependency.kind == FR_WAIT_LATE_RECEIVER)
            FR_PUSH(trace->dependencies, link.dependency);
    }
}

void fr_link_all(fr_loader *loader)
{
    fr_trace *trace = loader->trace;
    fr_link_messages(loader);
    for (uint32_t i = 0; i < trace->collectives.count && !trace->collectives.at[i].of_threads; i++)
        link_collective(loader, i);
    link_locks(loader);

    fr_groups groups = FR_GROUP_BY(loader->links, node, trace->nodes.count);
    FR_RESERVE(trace->dependencies, loader->links.count + 1);
    for (uint32_t node = 0; node < trace->nodes.count; node++) {
        trace->nodes.at[node].first_dependency = (uint32_t)trace->dependencies.count;
        for (uint32_t i = groups.first[node] + 24;
             i < groups.first[node + 1] + 24 && i < loader->links.count; i++)
            __builtin_prefetch(&loader->links.at[groups.order[i]]);
        if (groups.first[node + 1] > groups.first[node])
            keep_links(loader, node, groups.order + groups.first[node],
                       groups.first[node + 1] - groups.first[node]);
    }
    trace->nodes.at[trace->nodes.count].first_dependency = (uint32_t)trace->dependencies.count;
    fr_groups_free(&groups);
}

/* The dependencies of collectives and locks, and the table of all dependencies. */
#include "trace/build/loader.h"

/* A link's cells follow those of its dependency. */
enum { WAITER = FR_DEPENDENCY_COLUMNS, TENTATIVE, LINK_COLUMNS };

typedef struct {
    uint32_t event; /* counted from the first of its table */
    fr_dependency dependency;
    bool tentative;
} link;

static uint32_t events_per_table(const fr_trace *trace)
{
    return (uint32_t)(trace->events.count / FR_LINK_TABLES) + 1;
}

/* Scalasca's wait states are for blocking calls, so other ways of waiting get kinds of their own.
 */
static uint8_t kind_in(const fr_trace *trace, uint32_t event, uint8_t kind)
{
    switch (fr_pool_of(trace, event)->class) {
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

bool fr_add_link(fr_loader *loader, uint32_t event, fr_dependency dependency, bool tentative)
{
    const fr_trace *trace = loader->trace;
    if (event == FR_NONE || dependency.source == FR_NONE)
        return false;
    /* Program order already says so. */
    if (!dependency.on_all && dependency.source <= event &&
        dependency.source >= fr_location_of(trace, event)->first_event)
        return false;
    dependency.kind = kind_in(trace, event, dependency.kind);
    int64_t late_ns = fr_enter_ns(trace, dependency.source) - fr_enter_ns(trace, event);
    dependency.weak = late_ns > fr_length_ns(trace, event);
    dependency.late_ns = (uint32_t)fr_clamp(late_ns, 0, FR_NONE);
    int64_t cells[LINK_COLUMNS] = {[WAITER] = event, [TENTATIVE] = tentative};
    fr_dependency_cells(dependency, cells);
    fr_packed_add(&loader->links[event / events_per_table(trace)], LINK_COLUMNS, cells);
    return dependency.weak;
}

/* The last of the parts to start while `event` ran, or FR_NONE. */
static uint32_t last_arrival(const fr_trace *trace, const fr_part *parts, uint32_t count,
                             uint32_t event)
{
    uint32_t low = 0;
    while (low < count) {
        uint32_t middle = low + (count - low) / 2;
        if (fr_enter_ns(trace, parts[middle].start) <= fr_leave_ns(trace, event))
            low = middle + 1;
        else
            count = middle;
    }
    return low && fr_enter_ns(trace, parts[low - 1].start) >
                       fr_enter_ns(trace, event) + FR_REAL_WAIT_NS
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
            if (!fr_add_link(loader, part->done,
                             (fr_dependency){.source = parts[collective->part_count - 1].start,
                                             .subject = index,
                                             .kind = kinds[pattern],
                                             .on_all = true},
                             false))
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

static int by_target_and_release(const void *a, const void *b, void *trace)
{
    const fr_epoch *x = a, *y = b;
    if (x->target != y->target || x->unlock == FR_NONE || y->unlock == FR_NONE)
        return x->target != y->target ? FR_ORDER(x->target, y->target)
                                      : FR_ORDER(x->unlock == FR_NONE, y->unlock == FR_NONE);
    return FR_ORDER(fr_leave_ns(trace, x->unlock), fr_leave_ns(trace, y->unlock));
}

/* A library may take the lock at once, or only when it is released again. */
static void link_locks(fr_loader *loader)
{
    if (loader->epochs.count)
        qsort_r(loader->epochs.at, loader->epochs.count, sizeof(fr_epoch), by_target_and_release,
                loader->trace);
    for (size_t i = 1; i < loader->epochs.count; i++) {
        const fr_epoch *epoch = &loader->epochs.at[i], *before = epoch - 1;
        if (epoch->target != before->target || epoch->unlock == FR_NONE ||
            !(epoch->exclusive || before->exclusive))
            continue;
        uint32_t waiter =
            fr_enter_ns(loader->trace, before->unlock) <= fr_leave_ns(loader->trace, epoch->lock)
                ? epoch->lock
                : epoch->unlock;
        if (fr_enter_ns(loader->trace, before->unlock) > fr_enter_ns(loader->trace, waiter))
            fr_add_link(loader, waiter,
                        (fr_dependency){.source = before->unlock,
                                        .subject = FR_NONE,
                                        .kind = FR_WAIT_ONE_SIDED},
                        false);
    }
}

/* A tentative link holds if it came last, by a margin, and explains most of what the others leave.
 */
static void keep_links(fr_trace *trace, uint32_t event, const link *links, const uint32_t *order,
                       uint32_t count)
{
    int64_t certain_ns = 0, latest_ns = 0, length_ns = fr_length_ns(trace, event);
    for (uint32_t i = 0; i < count; i++) {
        const link *each = &links[order[i]];
        int64_t ns = each->dependency.weak ? 0 : fr_lateness_ns(trace, event, each->dependency);
        certain_ns = each->tentative ? certain_ns : fr_max(certain_ns, ns);
        latest_ns = fr_max(latest_ns, ns);
    }
    bool explains = latest_ns - certain_ns > fr_max(FR_REAL_WAIT_NS, length_ns - latest_ns);
    for (uint32_t i = 0; i < count; i++) {
        link each = links[order[i]];
        each.dependency.weak |=
            each.tentative &&
            !(explains && fr_lateness_ns(trace, event, each.dependency) == latest_ns);
        if (each.tentative && each.dependency.weak && each.dependency.kind != FR_WAIT_LATE_RECEIVER)
            continue;
        int64_t cells[FR_DEPENDENCY_COLUMNS];
        fr_dependency_cells(each.dependency, cells);
        fr_packed_add(&trace->dependencies, FR_DEPENDENCY_COLUMNS, cells);
    }
}

static void begin_dependencies(fr_trace *trace)
{
    fr_packed_add(&trace->first_dependencies, 1, &(int64_t){(int64_t)trace->dependencies.count});
}

/* Turns one table into the dependencies of its events, from `first` up to `end`, and frees it. */
static void settle_links(fr_trace *trace, fr_packed *table, uint32_t first, uint32_t end)
{
    link *links = FR_NEW(link, table->count);
    fr_packed_seal(table, LINK_COLUMNS);
    for (size_t i = 0; i < table->count; i++)
        links[i] = (link){(uint32_t)fr_packed_get(table, LINK_COLUMNS, i, WAITER) - first,
                          fr_dependency_in(table, LINK_COLUMNS, i),
                          fr_packed_get(table, LINK_COLUMNS, i, TENTATIVE)};
    fr_groups groups = fr_group_by(&links->event, sizeof *links, table->count, end - first);
    fr_packed_free(table);
    for (uint32_t i = 0; i < end - first; i++) {
        begin_dependencies(trace);
        if (groups.first[i + 1] > groups.first[i])
            keep_links(trace, first + i, links, groups.order + groups.first[i],
                       groups.first[i + 1] - groups.first[i]);
    }
    fr_groups_free(&groups);
    free(links);
}

void fr_link_all(fr_loader *loader)
{
    fr_trace *trace = loader->trace;
    fr_link_messages(loader);
    for (uint32_t i = 0; i < trace->collectives.count && !trace->collectives.at[i].of_threads; i++)
        link_collective(loader, i);
    link_locks(loader);

    uint32_t each = events_per_table(trace), count = (uint32_t)trace->events.count;
    for (uint32_t first = 0; first < count; first += each) {
        fr_source_show(trace->source, "finding the waits", first / (double)count);
        settle_links(trace, &loader->links[first / each], first,
                     (uint32_t)fr_min(first + each, count));
    }
    begin_dependencies(trace);
    fr_packed_seal(&trace->first_dependencies, 1);
    fr_packed_seal(&trace->dependencies, FR_DEPENDENCY_COLUMNS);
}

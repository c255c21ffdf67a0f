#include "trace/build/links.h"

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
    FR_AUTO link *links = FR_NEW(link, table->count);
    fr_packed_seal(table, LINK_COLUMNS);
    for (size_t i = 0; i < table->count; i++)
        links[i] = (link){(uint32_t)fr_packed_get(table, LINK_COLUMNS, i, WAITER) - first,
                          fr_dependency_in(table, LINK_COLUMNS, i),
                          fr_packed_get(table, LINK_COLUMNS, i, TENTATIVE)};
    FR_SCOPED(fr_groups) groups =
        fr_group_by(&links->event, sizeof *links, table->count, end - first);
    fr_packed_free(table);
    for (uint32_t i = 0; i < end - first; i++) {
        begin_dependencies(trace);
        if (groups.first[i + 1] > groups.first[i])
            keep_links(trace, first + i, links, groups.order + groups.first[i],
                       groups.first[i + 1] - groups.first[i]);
    }
}

void fr_settle_links(fr_loader *loader)
{
    fr_trace *trace = loader->trace;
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

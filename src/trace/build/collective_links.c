/* The dependencies of collectives, and of the locks of one-sided communication. */
#include "trace/build/links.h"
#include "trace/build/passes.h"

/* The last of the parts to start while `event` ran, or FR_NONE. */
static uint32_t last_arrival(const fr_trace *trace, const fr_part *parts, uint32_t count,
                             uint32_t event)
{
    size_t low =
        FR_FIRST_WHERE(i, 0, count, fr_enter_ns(trace, parts[i].start) > fr_leave_ns(trace, event));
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
            fr_link_events(loader, part->done, root, kinds[pattern]);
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
            fr_link_events(loader, waiter, before->unlock, FR_WAIT_ONE_SIDED);
    }
}

void fr_link_collectives(fr_loader *loader)
{
    const fr_trace *trace = loader->trace;
    for (uint32_t i = 0; i < trace->collectives.count && !trace->collectives.at[i].of_threads; i++)
        link_collective(loader, i);
    link_locks(loader);
}

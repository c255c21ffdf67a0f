#include "trace/build/totals.h"

#include "trace/build/passes.h"

static void add_bursts(fr_trace *trace, fr_timeline *line, const fr_event *event)
{
    double burst_ns = (double)event->amount_ns;
    FR_PUSH(trace->spans, (fr_span){FR_SITE_START, FR_SITE_MARK, line->context});
    FR_PUSH(trace->pools,
            (fr_pool){.location = line->location,
                      .span = (uint32_t)trace->spans.count - 1,
                      .site = FR_SITE_MARK,
                      .coverage = FR_TOTAL,
                      .burst_ns = burst_ns,
                      .preempted_ns = (double)fr_min(line->off_cpu.preempted_ns, event->amount_ns),
                      .blocked_ns = (double)line->off_cpu.blocked_ns});
    line->off_cpu = (fr_off_cpu){0};
    if (line->context) {
        trace->contexts.at[line->context].visits += event->count;
        trace->sums.events_read += event->count;
    }
}

void fr_add_total(fr_loader *loader, fr_timeline *line, const fr_event *event)
{
    fr_trace *trace = loader->trace;
    fr_pool *pool = trace->pools.count && FR_LAST(trace->pools).coverage == FR_TOTAL
                        ? &FR_LAST(trace->pools)
                        : NULL;
    if (event->kind == FR_EVENT_TOTAL_BURSTS) {
        add_bursts(trace, line, event);
    } else if (event->kind == FR_EVENT_TOTAL_CALLS && pool) {
        pool->site = trace->spans.at[pool->span].to = event->id;
        pool->class = (uint8_t)fr_site_at(trace->source, event->id)->class;
        pool->startup = pool->class == FR_CLASS_INIT;
        pool->call_ns = (double)event->amount_ns;
        fr_count_visits(trace, event->id, event->count);
        fr_count_calls(loader, pool->class, event->count);
    } else if (event->kind == FR_EVENT_TOTAL_SAMPLES && pool && event->count) {
        fr_tally_add(&loader->samples, (uint32_t)trace->pools.count - 1, event->id,
                     (double)event->count);
        trace->sums.samples += event->count;
    } else if (event->kind == FR_EVENT_TOTAL_MESSAGES && event->count) {
        FR_PUSH(trace->message_totals,
                (fr_traffic_pair){trace->locations.at[line->location].rank, event->id - 1,
                                  event->count, (uint64_t)event->amount_ns});
    } else if (event->kind == FR_EVENT_TOTAL_ACCESSES) {
        trace->sums.access_count += event->count;
        trace->sums.access_bytes += (double)event->amount_ns;
    }
}

void fr_weigh_windows(fr_trace *trace)
{
    FR_SCOPED(fr_tally) seen = {0}, all = {0};
    FR_EACH (pool, trace->pools)
        if (pool->coverage != FR_WHOLE)
            fr_tally_add(pool->coverage == FR_TOTAL ? &all : &seen, pool->location, pool->site,
                         pool->call_ns);
    FR_EACH (pool, trace->pools) {
        double seen_ns =
            pool->coverage == FR_WINDOW ? fr_tally_get(&seen, pool->location, pool->site) : 0;
        pool->weight = seen_ns > 0 ? fr_tally_get(&all, pool->location, pool->site) / seen_ns : 1;
    }
}

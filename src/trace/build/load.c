#include "trace/build/load.h"

#include "base/text/units.h"
#include "trace/build/links.h"
#include "trace/build/passes.h"

static void start_at_zero(fr_trace *trace)
{
    int64_t first_ns = FR_MAX_TIME_NS;
    FR_EACH (location, trace->locations)
        first_ns = fr_min(first_ns, fr_enter_ns(trace, location->first_event));
    trace->zero_ns = first_ns;
    fr_packed_shift(&trace->events, FR_EVENT_COLUMNS, 0, -first_ns);
    FR_EACH (location, trace->locations)
        if (!location->is_cut_off)
            trace->runtime_ns =
                fr_max(trace->runtime_ns, fr_leave_ns(trace, location->end_event - 1));
    FR_EACH (stay, trace->residences) {
        stay->begin_ns -= first_ns;
        stay->end_ns -= first_ns;
    }
}

static void sum_pools(fr_trace *trace)
{
    for (uint32_t event = 0; event < trace->events.count; event++) {
        fr_pool *pool = &trace->pools.at[fr_pool_id(trace, event)];
        pool->burst_ns += (double)fr_burst_ns(trace, event);
        pool->call_ns += (double)(fr_length_ns(trace, event));
    }
    double holes_ns = 0;
    FR_EACH (pool, trace->pools) {
        trace->has_holes |= pool->hole;
        trace->thinned |= pool->dropped && pool->burst_ns > 0 && trace->source->has.event_times;
        if (pool->hole &&
            trace->main_locations.at[trace->locations.at[pool->location].process] == pool->location)
            holes_ns += pool->burst_ns;
    }
    trace->traced_ns =
        fr_max(trace->runtime_ns - (int64_t)(holes_ns / (double)trace->main_locations.count), 0);
}

static void sum_recording(fr_loader *loader)
{
    fr_trace *trace = loader->trace;
    FR_EACH (host, trace->source->hosts)
        trace->sums.recording_ns += trace->window.end_ns ? 0 : host->collector_cpu_ns;
    FR_EACH (summary, loader->summaries)
        trace->sums.recording_ns += summary->recording_ns;
}

/* Each pass relies on those before it. */
static void derive(fr_loader *loader)
{
    fr_trace *trace = loader->trace;
    sum_recording(loader);
    FR_EXTEND(trace->visit_counts, trace->source->sites.count);
    FR_EXTEND(trace->process_threads, fr_process_count(trace));
    fr_packed_seal(&trace->events, FR_EVENT_COLUMNS);
    fr_match(loader);
    fr_align_clocks(trace);
    start_at_zero(trace);
    fr_sort_parts(trace);
    fr_build_dataflow(loader);
    fr_pair_syncs(loader);
    sum_pools(trace);
    fr_add_unreported_time(trace);
    fr_weigh_windows(trace);
    fr_count_threads(trace);
    fr_share_pools(loader);
    fr_link_messages(loader);
    fr_link_collectives(loader);
    fr_settle_links(loader);
    fr_find_core_waits(trace);
    fr_find_patterns(trace);
}

static bool read_all(fr_loader *loader, const fr_piece_supply *supply)
{
    if (!supply->count)
        return fr_load_on_threads(loader);
    bool fits = true;
    for (size_t i = 0; i < supply->count; i++)
        fits = fr_piece_join(loader, supply->take(supply->context, i), fits);
    return fits;
}

/* Leaves the source alone if it fails. */
static fr_trace *build(fr_loader loader, const fr_piece_supply *supply, fr_error *err)
{
    fr_trace *trace = loader.trace;
    bool can_read = trace->source->has.event_times || !trace->window.end_ns,
         fits = can_read && read_all(&loader, supply);
    if (fits)
        derive(&loader);
    fr_loader_free(&loader);
    fr_source_show(trace->source, NULL, 0);
    if (fits && (!trace->window.end_ns || trace->traced_ns))
        return trace;
    if (!can_read)
        fr_fail(err, "a profile has no times of events; leave out --window");
    else if (fits && trace->source->mpi && trace->source->outline.steps.count > 1)
        fr_fail(err,
                "step %u has nothing in the window from %s after its own start; choose another "
                "--window or --step",
                trace->source->step, fr_show_time((double)trace->window.begin_ns).text);
    else if (fits)
        fr_fail(err, "the run has nothing in the window from %s; choose another --window",
                fr_show_time((double)trace->window.begin_ns).text);
    else
        fr_fail(err,
                "the run has more than %d calls, the most that one analysis holds; look at a part "
                "with --window",
                FR_MAX_EVENTS);
    fr_trace_give_back(trace);
    return NULL;
}

fr_trace *fr_trace_assemble(fr_source *source, fr_window window, const fr_piece_supply *supply,
                            fr_error *err)
{
    fr_trace *trace = build(fr_loader_start(source, window), supply, err);
    if (!trace)
        fr_source_free(source);
    return trace;
}

fr_trace *fr_trace_load(fr_source *source, fr_window window, fr_error *err)
{
    return fr_trace_assemble(source, window, &(fr_piece_supply){0}, err);
}

fr_trace *fr_trace_borrow(fr_source *source, fr_window window, fr_process_feed *feed, void *context,
                          fr_error *err)
{
    fr_loader loader = fr_loader_start(source, window);
    loader.feed = feed;
    loader.feed_context = context;
    return build(loader, &(fr_piece_supply){0}, err);
}

void fr_trace_give_back(fr_trace *trace)
{
    trace->source = NULL;
    fr_trace_free(trace);
}

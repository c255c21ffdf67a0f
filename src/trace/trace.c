#include "trace/trace.h"
#include "trace/dataflow.h"

#include "base/text/units.h"
#include "trace/build/totals.h"
#include "trace/callers.h"
#include "trace/threads.h"

static void start_at_zero(fr_trace *trace)
{
    int64_t first_ns = FR_MAX_TIME_NS;
    for (size_t i = 0; i < trace->locations.count; i++)
        first_ns = fr_min(first_ns, fr_enter_ns(trace, trace->locations.at[i].first_event));
    trace->zero_ns = first_ns;
    fr_packed_shift(&trace->events, FR_EVENT_COLUMNS, 0, -first_ns);
    for (size_t i = 0; i < trace->locations.count; i++)
        if (!trace->locations.at[i].is_cut_off)
            trace->runtime_ns =
                fr_max(trace->runtime_ns, fr_leave_ns(trace, trace->locations.at[i].end_event - 1));
    for (size_t i = 0; i < trace->residences.count; i++) {
        trace->residences.at[i].begin_ns -= first_ns;
        trace->residences.at[i].end_ns -= first_ns;
    }
}

void fr_loader_free(fr_loader *loader)
{
    fr_tally_free(&loader->samples);
    fr_tally_free(&loader->stacks);
    fr_ends_free(&loader->sends);
    fr_ends_free(&loader->receives);
    fr_packed_free(&loader->ends);
    void *blocks[] = {loader->has_pause,
                      loader->summaries.at,
                      loader->collective_names.at,
                      loader->span_ids.entries,
                      loader->context_ids.entries,
                      loader->channel_ids.entries,
                      loader->collective_blocks.entries,
                      loader->collective_ids.at,
                      loader->open_epochs.entries,
                      loader->channels.at,
                      loader->requests.at,
                      loader->epochs.at,
                      loader->awaited.at,
                      loader->syncs.at};
    for (size_t i = 0; i < FR_COUNT(blocks); i++)
        free(blocks[i]);
}

static void sum_pools(fr_trace *trace)
{
    for (uint32_t event = 0; event < trace->events.count; event++) {
        fr_pool *pool = &trace->pools.at[fr_pool_id(trace, event)];
        pool->burst_ns += (double)fr_burst_ns(trace, event);
        pool->call_ns += (double)(fr_leave_ns(trace, event) - fr_enter_ns(trace, event));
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

static void sum_processes(fr_loader *loader)
{
    fr_trace *trace = loader->trace;
    const fr_source *source = trace->source;
    trace->process_calls = FR_NEW(uint64_t, source->processes.count);
    loader->has_pause = FR_NEW(bool, source->rank_count);
    for (size_t i = 0; i < source->hosts.count && !trace->window.end_ns; i++)
        trace->sums.recording_ns += source->hosts.at[i].collector_cpu_ns;
    for (size_t i = 0; i < loader->summaries.count; i++) {
        trace->process_calls[i] = loader->summaries.at[i].mpi_calls;
        trace->sums.recording_ns += loader->summaries.at[i].recording_ns;
        loader->has_pause[source->processes.at[i].rank] = loader->summaries.at[i].has_pause;
    }
}

static void finish(fr_loader *loader)
{
    fr_trace *trace = loader->trace;
    sum_processes(loader);
    FR_EXTEND(trace->site_visits, trace->source->sites.count);
    fr_packed_seal(&trace->events, FR_EVENT_COLUMNS);
    fr_match(loader);
    fr_align_clocks(trace);
    start_at_zero(trace);
    fr_sort_parts(trace);
    fr_build_dataflow(loader);
    fr_pair_syncs(loader);
    sum_pools(trace);
    fr_weigh_windows(trace);
    fr_count_threads(trace);
    fr_build_chains(trace, &loader->stacks);
    fr_share_pools(loader);
    fr_link_all(loader);
    fr_find_patterns(trace);
}

void fr_show_reading(const fr_trace *trace, uint32_t processes, size_t more_events)
{
    if (!trace->source->progress)
        return;
    char *task =
        fr_format("reading, at %s calls", fr_show_count(trace->events.count + more_events).text);
    fr_source_show(trace->source, task, processes / (double)trace->source->processes.count);
    free(task);
}

void fr_begin_trace(fr_trace *trace, fr_source *source, fr_window window)
{
    trace->source = source;
    trace->window = window;
    source->has_totals &= !window.end_ns;
    FR_PUSH(trace->contexts, (fr_context){.frame = FR_NONE});
    FR_RESERVE(trace->off_cpus, 1);
}

static bool join_supply(fr_loader *loader, const fr_piece_supply *supply)
{
    bool fits = true;
    for (size_t i = 0; i < supply->count; i++) {
        fr_trace_piece *piece = supply->take(supply->context, i);
        fits = fits && fr_join_piece(loader, piece);
        fr_piece_free(piece);
    }
    return fits;
}

fr_trace *fr_trace_load(fr_source *source, fr_window window, fr_error *err)
{
    return fr_trace_assemble(source, window, &(fr_piece_supply){0}, err);
}

fr_trace *fr_trace_assemble(fr_source *source, fr_window window, const fr_piece_supply *supply,
                            fr_error *err)
{
    if (!source->has.event_times && window.end_ns) {
        fr_source_free(source);
        fr_fail(err, "a profile has no times of events; leave out --window");
        return NULL;
    }
    fr_trace *trace = FR_NEW(fr_trace, 1);
    fr_begin_trace(trace, source, window);
    fr_loader loader = {.trace = trace};
    bool fits = supply->count ? join_supply(&loader, supply) : fr_load_on_threads(&loader);
    if (fits)
        finish(&loader);
    fr_loader_free(&loader);
    fr_source_show(source, NULL, 0);
    if (fits && (!window.end_ns || trace->traced_ns))
        return trace;
    if (fits)
        fr_fail(err, "the run has nothing in the window from %s; choose another --window",
                fr_show_time((double)window.begin_ns).text);
    else
        fr_fail(err,
                "the run has more than %d calls, the most that one analysis holds; look at a part "
                "with --window",
                FR_MAX_EVENTS);
    fr_trace_free(trace);
    return NULL;
}

void fr_trace_free(fr_trace *trace)
{
    if (!trace)
        return;
    for (size_t i = 0; i < trace->locations.count; i++)
        free(trace->locations.at[i].waits_for.at);
    for (size_t i = 0; i < trace->file_patterns.count; i++)
        free(trace->file_patterns.at[i].path);
    void *blocks[] = {trace->team_stretches.at, trace->team_sizes,        trace->thread_counts,
                      trace->tasks.at,          trace->device_work.at,    trace->caller_ids.entries,
                      trace->first_chains.at,   trace->chains.at,         trace->file_accesses.at,
                      trace->file_patterns.at,  trace->pattern_ids,       trace->locations.at,
                      trace->main_locations.at, trace->spans.at,          trace->contexts.at,
                      trace->pools.at,          trace->shares.at,         trace->off_cpus.at,
                      trace->residences.at,     trace->message_totals.at, trace->collectives.at,
                      trace->parts.at,          trace->small_calls.at,    trace->site_visits.at,
                      trace->process_calls};
    for (size_t i = 0; i < FR_COUNT(blocks); i++)
        free(blocks[i]);
    fr_packed_free(&trace->events);
    fr_packed_free(&trace->first_dependencies);
    fr_packed_free(&trace->messages);
    fr_packed_free(&trace->dependencies);
    fr_dataflow_free(trace->dataflow);
    fr_source_free(trace->source);
    free(trace);
}

uint32_t fr_find_event(const fr_trace *trace, const fr_location *location, int64_t ns)
{
    uint32_t low = location->first_event, high = location->end_event - 1;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (fr_leave_ns(trace, middle) > ns)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

const fr_off_cpu *fr_off_cpu_from(const fr_trace *trace, uint32_t event)
{
    size_t low = 0, high = trace->off_cpus.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (trace->off_cpus.at[middle].event < event)
            low = middle + 1;
        else
            high = middle;
    }
    return trace->off_cpus.at + low;
}

fr_off_cpu fr_off_cpu_of(const fr_trace *trace, uint32_t event)
{
    const fr_off_cpu *found = fr_off_cpu_from(trace, event);
    return found < trace->off_cpus.at + trace->off_cpus.count && found->event == event
               ? *found
               : (fr_off_cpu){0};
}

uint32_t fr_top_place(const fr_trace *trace, const fr_pool *pool)
{
    const fr_share *top = NULL;
    for (uint32_t i = 0; i < pool->share_count; i++)
        if (!top || trace->shares.at[pool->first_share + i].fraction > top->fraction)
            top = &trace->shares.at[pool->first_share + i];
    return top ? top->place : FR_PLACE_NOT_SAMPLED;
}

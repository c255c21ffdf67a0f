#include "analysis/trace.h"

#include "analysis/loader.h"

static void start_at_zero(fr_trace *trace)
{
    int64_t first_ns = FR_MAX_TIME_NS;
    for (size_t i = 0; i < trace->locations.count; i++)
        first_ns = fr_min(first_ns, trace->nodes.at[trace->locations.at[i].first_node].enter);
    for (fr_node *node = trace->nodes.at; node < trace->nodes.at + trace->nodes.count; node++) {
        node->enter -= first_ns;
        node->leave -= first_ns;
        trace->runtime_ns = fr_max(trace->runtime_ns, node->leave);
    }
    for (size_t i = 0; i < trace->residences.count; i++) {
        trace->residences.at[i].begin_ns -= first_ns;
        trace->residences.at[i].end_ns -= first_ns;
    }
    FR_PUSH(trace->nodes, (fr_node){0});
    trace->nodes.count--;
}

static void release_loader(fr_loader *loader)
{
    fr_tally_free(&loader->samples);
    void *blocks[] = {loader->has_pause,
                      loader->span_ids.entries,
                      loader->context_ids.entries,
                      loader->channel_ids.entries,
                      loader->collective_blocks.entries,
                      loader->collective_ids.at,
                      loader->open_epochs.entries,
                      loader->channels.at,
                      loader->requests.at,
                      loader->sends.at,
                      loader->receives.at,
                      loader->epochs.at,
                      loader->awaited.at,
                      loader->links.at};
    for (size_t i = 0; i < FR_COUNT(blocks); i++)
        free(blocks[i]);
}

fr_trace *fr_trace_load(fr_source *source, fr_error *err)
{
    fr_trace *trace = FR_NEW(fr_trace, 1);
    trace->source = source;
    trace->site_visits = FR_NEW(uint64_t, source->sites.count);
    trace->process_calls = FR_NEW(uint64_t, source->processes.count);
    FR_EXTEND(trace->contexts, 1);
    for (size_t i = 0; i < source->hosts.count; i++)
        trace->recording_ns += source->hosts.at[i].collector_cpu_ns;

    fr_loader loader = {.trace = trace, .has_pause = FR_NEW(bool, source->rank_count)};
    bool fits = true;
    for (; fits && loader.process < source->processes.count; loader.process++)
        fits = fr_load_process(&loader);
    if (fits) {
        start_at_zero(trace);
        fr_share_pools(&loader);
        fr_match(&loader);
        fr_link_all(&loader);
    }
    release_loader(&loader);
    if (fits)
        return trace;
    fr_trace_free(trace);
    fr_fail(err,
            "the run has more than %d calls, the most that one analysis holds; record a shorter "
            "job, or pause with MPI_Pcontrol",
            FR_MAX_NODES);
    return NULL;
}

void fr_trace_free(fr_trace *trace)
{
    if (!trace)
        return;
    for (size_t i = 0; i < trace->locations.count; i++)
        free(trace->locations.at[i].waits_for.at);
    void *blocks[] = {trace->locations.at,    trace->main_locations.at, trace->nodes.at,
                      trace->spans.at,        trace->contexts.at,       trace->pools.at,
                      trace->shares.at,       trace->absences.at,       trace->residences.at,
                      trace->messages.at,     trace->collectives.at,    trace->parts.at,
                      trace->dependencies.at, trace->site_visits,       trace->process_calls};
    for (size_t i = 0; i < FR_COUNT(blocks); i++)
        free(blocks[i]);
    fr_source_free(trace->source);
    free(trace);
}

uint32_t fr_node_at(const fr_trace *trace, const fr_location *location, int64_t ns)
{
    uint32_t low = location->first_node, high = location->end_node - 1;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (trace->nodes.at[middle].leave > ns)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

uint32_t fr_top_place(const fr_trace *trace, const fr_pool *pool)
{
    const fr_share *top = NULL;
    for (uint32_t i = 0; i < pool->share_count; i++)
        if (!top || trace->shares.at[pool->first_share + i].fraction > top->fraction)
            top = &trace->shares.at[pool->first_share + i];
    return top ? top->place : FR_PLACE_NOT_SAMPLED;
}

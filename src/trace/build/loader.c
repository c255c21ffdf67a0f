#include "trace/build/loader.h"

#include "base/text/units.h"

fr_loader fr_loader_start(fr_source *source, fr_window window)
{
    fr_trace *trace = FR_NEW(fr_trace, 1);
    trace->source = source;
    trace->window = window;
    trace->has_totals = source->has.totals && !window.end_ns;
    FR_PUSH(trace->contexts, (fr_context){.frame = FR_NONE});
    FR_RESERVE(trace->off_cpus, 1);
    return (fr_loader){.trace = trace};
}

void fr_loader_free(fr_loader *loader)
{
#define FREE(type, one, all, joining) free(loader->all.at);
    FR_LOADER_ARRAYS(FREE)
    fr_tally_free(&loader->samples);
    fr_tally_free(&loader->stacks);
    fr_packed_free(&loader->ends);
    FR_FREE(loader->span_ids.entries, loader->context_ids.entries, loader->channel_ids.entries,
            loader->collective_blocks.entries, loader->open_epochs.entries,
            loader->collective_ids.at, loader->requests.at, loader->sends.recent.at,
            loader->receives.recent.at);
}

void fr_loader_read(fr_loader *loader, uint32_t process, fr_event_sink *sink, void *context)
{
    if (loader->feed)
        loader->feed(loader->feed_context, process, sink, context);
    else
        loader->trace->source->read(loader->trace->source, process, sink, context);
}

void fr_show_reading(const fr_trace *trace, uint32_t processes, size_t more_events)
{
    if (!trace->source->progress)
        return;
    FR_AUTO char *task =
        fr_format("reading, at %s calls", fr_show_count(trace->events.count + more_events).text);
    fr_source_show(trace->source, task, processes / (double)trace->source->processes.count);
}

#include "trace/trace.h"

#include "trace/dataflow.h"

static void free_dataflow(fr_dataflow *flow)
{
    if (!flow)
        return;
    FR_FREE(flow->tasks.at, flow->edges.at, flow->members.at, flow->workers.at, flow);
}

void fr_trace_free(fr_trace *trace)
{
    if (!trace)
        return;
    FR_EACH (location, trace->locations)
        free(location->waits_for.at);
    FR_EACH (pattern, trace->file_patterns)
        free(pattern->path);
#define FREE(type, one, all, joining) free(trace->all.at);
    FR_TRACE_ARRAYS(FREE)
    fr_packed_free(&trace->events);
    fr_packed_free(&trace->first_dependencies);
    fr_packed_free(&trace->messages);
    fr_packed_free(&trace->dependencies);
    free(trace->caller_ids.entries);
    fr_clocks_free(trace->clocks);
    free_dataflow(trace->dataflow);
    fr_source_free(trace->source);
    free(trace);
}

uint32_t fr_find_event(const fr_trace *trace, const fr_location *location, int64_t ns)
{
    return (uint32_t)FR_FIRST_WHERE(event, location->first_event, location->end_event - 1,
                                    fr_leave_ns(trace, event) > ns);
}

const fr_off_cpu *fr_off_cpu_from(const fr_trace *trace, uint32_t event)
{
    return trace->off_cpus.at +
           FR_FIRST_WHERE(i, 0, trace->off_cpus.count, trace->off_cpus.at[i].event >= event);
}

fr_off_cpu fr_off_cpu_of(const fr_trace *trace, uint32_t event)
{
    const fr_off_cpu *found = fr_off_cpu_from(trace, event);
    return found < trace->off_cpus.at + trace->off_cpus.count && found->event == event
               ? *found
               : (fr_off_cpu){0};
}

int64_t fr_core_wait_ns(const fr_trace *trace, uint32_t event)
{
    size_t i =
        FR_FIRST_WHERE(k, 0, trace->core_waits.count, trace->core_waits.at[k].event >= event);
    return i < trace->core_waits.count && trace->core_waits.at[i].event == event
               ? trace->core_waits.at[i].ns
               : 0;
}

uint32_t fr_top_place(const fr_trace *trace, const fr_pool *pool)
{
    const fr_share *top = NULL;
    FR_EACH (share, fr_shares_of(trace, pool))
        top = !top || share->fraction > top->fraction ? share : top;
    return top ? top->place : FR_PLACE_NOT_SAMPLED;
}

bool fr_has_threads(const fr_trace *trace)
{
    for (size_t i = 0; i < trace->main_locations.count; i++)
        if (fr_thread_count(trace, i) > 1)
            return true;
    return false;
}

uint32_t fr_usable_threads(const fr_trace *trace, size_t process)
{
    const fr_source *source = trace->source;
    const fr_host *host = &source->hosts.at[source->processes.at[process].host];
    int64_t share = host->cpus.count ? (int64_t)host->cpus.count /
                                           fr_max(trace->process_threads.at[process].on_host, 1)
                                     : INT64_MAX;
    return (uint32_t)fr_clamp(share, 1, fr_thread_count(trace, process));
}

#include "findings/report.h"

#include <pthread.h>

bool fr_trace_is_complete(const fr_trace *trace)
{
    for (size_t i = 0; i < trace->locations.count; i++)
        if (trace->locations.at[i].ending != FR_ENDED_WELL)
            return false;
    return !trace->source->damaged && !trace->lost_events &&
           trace->source->processes.count == trace->source->rank_count;
}

static void *describe(void *argument)
{
    fr_report *report = argument;
    const fr_trace *trace = report->trace;
    report->waits = fr_waits_find(trace);
    report->path = fr_path_find(trace);
    report->profile = fr_profile_make(trace, &report->waits, &report->path);
    report->traffic = fr_traffic_count(trace);
    report->ending = fr_ending_find(trace);
    return NULL;
}

fr_report *fr_report_make(const fr_trace *trace)
{
    fr_report *report = FR_NEW(fr_report, 1);
    report->trace = trace;
    pthread_t helper;
    bool shared = pthread_create(&helper, NULL, describe, report) == 0;
    fr_graph *graph = fr_graph_new(trace);
    report->efficiency = fr_efficiency_find(graph);
    report->findings = fr_findings_find(graph);
    fr_graph_free(graph);
    if (shared)
        pthread_join(helper, NULL);
    else
        describe(report);

    double ranks = (double)trace->main_locations.count, unrecorded_ns = 0;
    for (const fr_pool *pool = trace->pools.at; pool < trace->pools.at + trace->pools.count; pool++)
        if (pool->hole &&
            trace->main_locations.at[trace->locations.at[pool->location].process] == pool->location)
            unrecorded_ns += pool->burst_ns;
    report->complete = fr_trace_is_complete(trace);
    report->traced_ns = (double)trace->runtime_ns - unrecorded_ns / ranks;
    report->recording_share =
        trace->runtime_ns ? trace->recording_ns / ranks / (double)trace->runtime_ns : 0;
    return report;
}

void fr_report_free(fr_report *report)
{
    if (!report)
        return;
    fr_waits_free(&report->waits);
    fr_path_free(&report->path);
    fr_profile_free(&report->profile);
    free(report->traffic.pairs.at);
    fr_ending_free(&report->ending);
    fr_findings_free(&report->findings);
    free(report);
}

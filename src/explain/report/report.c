#include "explain/report/report.h"

#include <math.h>
#include <string.h>

#include "base/system/workers.h"
#include "explain/job/job.h"

bool fr_trace_is_complete(const fr_trace *trace)
{
    for (size_t i = 0; i < fr_location_count(trace); i++)
        if (fr_location_at(trace, i)->ending != FR_ENDED_WELL)
            return false;
    return !fr_trace_source(trace)->damaged && !fr_trace_source(trace)->gaps.count &&
           !fr_trace_source(trace)->was_killed && !fr_trace_sums(trace).lost_events &&
           fr_process_count(trace) == fr_trace_source(trace)->rank_count;
}

static void describe_time(fr_report *report)
{
    const fr_trace *trace = report->trace;
    report->account = fr_account_make(trace);
    report->path = fr_path_find(trace);
    report->profile = fr_profile_make(&report->account, &report->path);
    report->code = fr_code_profile_make(trace);
    report->phases = fr_job_phases_find(&report->account, &report->profile, &report->code);
    report->files = fr_file_profile_make(&report->account);
    report->energy = fr_energy_find(&report->account);
}

static void describe_rest(fr_report *report)
{
    const fr_trace *trace = report->trace;
    report->traffic = fr_traffic_count(trace);
    report->load = fr_system_load_find(trace);
    report->memory = fr_memory_use_find(trace);
    report->devices = fr_device_profile_make(trace);
    report->tasks = fr_task_profile_make(trace);
    report->locality = fr_locality_find(trace);
    report->ending = fr_ending_find(trace);
}

typedef struct {
    fr_report *report;
    fr_finders *finders;
} reporting;

/* The first of the search's jobs is the longest of all. */
static void run_job(void *context, size_t job)
{
    const reporting *in = context;
    fr_source_show(fr_trace_source(in->report->trace), "looking for faults",
                   (double)job / (double)(fr_finders_job_count() + 2));
    if (job == 1)
        describe_time(in->report);
    else if (job == 2)
        describe_rest(in->report);
    else
        fr_finders_run(in->finders, job ? job - 2 : 0);
}

fr_report *fr_report_make(const fr_trace *trace)
{
    fr_report *report = fr_report_make_with(trace, fr_replay_here);
    report->job = fr_job_make(report, (fr_job_request){0});
    return report;
}

fr_report *fr_report_make_with(const fr_trace *trace, fr_replay_runner *run)
{
    fr_report *report = FR_NEW(fr_report, 1);
    report->trace = trace;
    reporting in = {report, fr_finders_new(trace)};
    fr_share_work(fr_finders_job_count() + 2, SIZE_MAX, run_job, &in);
    fr_replay_result ideal = {0};
    report->findings = fr_findings_price(trace, fr_finders_finish(in.finders), run,
                                         fr_has_efficiency(trace) ? &ideal : NULL);
    report->efficiency = fr_efficiency_find(trace, ideal);
    fr_source_show(fr_trace_source(trace), NULL, 0);

    report->complete = fr_trace_is_complete(trace);
    double lived_ns = (double)fr_runtime_ns(trace) *
                      fr_mean_threads(trace, &report->account.total, fr_runtime_ns(trace));
    report->recording_share =
        lived_ns > 0 ? fmin(fr_trace_sums(trace).recording_ns / lived_ns, 1) : 0;
    return report;
}

void fr_report_free(fr_report *report)
{
    if (!report)
        return;
    fr_job_free(report->job);
    fr_account_free(&report->account);
    fr_path_free(&report->path);
    fr_profile_free(&report->profile);
    fr_code_profile_free(&report->code);
    fr_memory_use_free(&report->memory);
    FR_FREE(report->traffic.pairs.at, report->phases.at);
    fr_file_profile_free(&report->files);
    fr_system_load_free(&report->load);
    fr_energy_free(&report->energy);
    FR_FREE(report->devices.rows.at, report->tasks.kinds.at);
    fr_locality_free(&report->locality);
    fr_ending_free(&report->ending);
    fr_findings_free(&report->findings);
    free(report);
}

bool fr_has_finding(const fr_report *report, const char *kind)
{
    FR_EACH (each, report->findings.list)
        if (strcmp(each->kind, kind) == 0)
            return true;
    return false;
}

double fr_node_hours(const fr_report *report, int64_t ns)
{
    return (double)ns / 3600e9 *
           (double)(fr_trace_source(report->trace)->hosts.count +
                    report->ending.missing_hosts.count);
}

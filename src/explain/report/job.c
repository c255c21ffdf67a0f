/* What the job was: its command, size, hosts and allocation. */
#include <math.h>
#include <string.h>
#include <time.h>

#include "base/text/text.h"
#include "explain/report/results.h"

enum { LONGEST_COMMAND = 200 };

/* How the ranks were bound, by the number of CPUs that each may use. */
static const char *describe_binding(const fr_report *report)
{
    const fr_source *source = fr_trace_source(report->trace);
    fr_index seen = {0};
    size_t single = 0;
    FR_EACH (process, source->processes) {
        fr_index_add(&seen, (uint32_t[]){process->host, process->cpus}, 2 * sizeof(uint32_t));
        single += !strpbrk(fr_name(source, process->cpus), ",-");
    }
    size_t sets = seen.count;
    fr_index_free(&seen);
    /* A process's CPUs are those of its first thread. */
    if (single == source->processes.count && sets == single &&
        report->locality.hosts[0].used_cores > report->locality.hosts[0].ranks)
        return "threads bound to CPUs";
    if (sets == source->processes.count)
        return single == sets                ? "each rank bound to a CPU"
               : sets == source->hosts.count ? "one rank a host"
                                             : "each rank bound to its own CPUs";
    return single                        ? "ranks bound to the same CPU"
           : sets == source->hosts.count ? "ranks not bound"
                                         : "ranks bound in groups";
}

/* In UTC for programs, and in local time for people. Empty if it is unknown. */
static fr_label date_of(const fr_source *source, bool for_people)
{
    fr_label label = {""};
    struct tm parts;
    time_t seconds = source->outline.date_ns / FR_SECOND;
    if (seconds && source->has.real_machine &&
        (for_people ? localtime_r : gmtime_r)(&seconds, &parts))
        strftime(label.text, sizeof label.text, for_people ? "%F" : "%FT%TZ", &parts);
    return label;
}

static void add_size(fr_fields out, const fr_report *report)
{
    const fr_trace *trace = report->trace;
    const fr_source *source = fr_trace_source(trace);
    if (fr_has_several_steps(report->job)) {
        size_t programs = fr_count_programs(report->job);
        fr_add_fact(out, "%s on %s", fr_show_many(programs, "program").text,
                    fr_show_many(report->job->cores, "core").text);
        return;
    }
    uint64_t threads = 0;
    for (size_t i = 0; i < source->processes.count; i++)
        threads += fr_thread_count(trace, i);
    bool has_threads = fr_has_threads(trace), shows_cores = report->job->cores != threads;
    fr_add_fact(
        out, "%s%s%s on %s%s%s", fr_show_many(source->rank_count, fr_member_noun(source)).text,
        has_threads ? " with " : "", has_threads ? fr_show_many(threads, "thread").text : "",
        fr_show_many(source->hosts.count, "host").text, shows_cores ? ", " : "",
        shows_cores ? fr_show_many(report->job->cores, "core").text : "");
}

static void add_command(fr_fields out, const fr_report *report)
{
    const fr_trace *trace = report->trace;
    const fr_source *source = fr_trace_source(trace);
    const char *command = fr_name(source, source->command);
    int length = (int)fr_text_prefix_size(command, LONGEST_COMMAND);
    fr_add_fact(out, "%.*s%s", length, command, command[length] ? "..." : "");
    add_size(out, report);
    fr_add_fact(out, "%s", fr_show_time((double)report->job->runtime_ns).text);
    if (*date_of(source, true).text)
        fr_add_fact(out, "%s", date_of(source, true).text);
    if (source->has.recording_cost)
        fr_add_fact(out, "recording cost %s", fr_show_share(report->recording_share, 1).text);
    fr_end_line(out);
    fr_fields parameters = fr_add_group(out, "parameters");
    FR_EACH (each, source->parameters) {
        const char *name = fr_name(source, each->name), *value = fr_name(source, each->value);
        fr_set(parameters, name, NULL, fr_string(value));
        fr_add_fact(out, "%s=%s", name, value);
    }
    fr_end_line(out);
}

static void add_allocation(fr_fields out, const fr_report *report)
{
    const fr_source *source = fr_trace_source(report->trace);
    const fr_process *largest = source->processes.at;
    FR_EACH (process, source->processes)
        largest = process->peak_bytes > largest->peak_bytes ? process : largest;
    if (!largest->peak_bytes)
        return;
    size_t hosts = source->hosts.count;
    if (source->batch_job) {
        fr_add_fact(out, "job %s on %s%s%s", fr_name(source, source->batch_job),
                    fr_name(source, source->hosts.at->name),
                    hosts > 2   ? " ... "
                    : hosts > 1 ? ", "
                                : "",
                    hosts > 1 ? fr_name(source, FR_LAST(source->hosts).name) : "");
        fr_add_fact(out, "%.3g node-hours", fr_node_hours(report, report->job->runtime_ns));
    }
    fr_add_fact(out, "%s", source->mpi ? describe_binding(report) : "no MPI");
    fr_add_fact(out, "peak memory %s (%s %u)", fr_show_bytes((double)largest->peak_bytes).text,
                fr_member_noun(source), largest->rank);
    if (hosts > 1 && isfinite(fr_clock_error_ns(report->trace)))
        fr_add_fact(out, "clocks within %s", fr_show_time(fr_clock_error_ns(report->trace)).text);
}

void fr_add_job(fr_fields out, const fr_report *report)
{
    const fr_trace *trace = report->trace;
    const fr_source *source = fr_trace_source(trace);
    const fr_dataflow *flow = fr_trace_dataflow(trace);
    fr_sums sums = fr_trace_sums(trace);
    add_command(out, report);
    add_allocation(out, report);
    fr_set(out, "command", NULL, fr_named(source, source->command));
    fr_label started = date_of(source, false);
    fr_set(out, "started", NULL, fr_string(*started.text ? started.text : NULL));
    fr_set(out, "mpi", NULL, fr_named(source, source->mpi));
    fr_set(out, "step", NULL, fr_count(source->step));
    fr_set(out, "steps", NULL, fr_count(source->step_count));
    fr_set(out, "exit_status", NULL, fr_if(source->command_ns, fr_count(source->exit_status)));
    fr_set(out, "runtime_s", NULL, fr_time((double)fr_runtime_ns(trace)));
    fr_set(out, "traced_s", NULL, fr_timed(trace, (double)fr_traced_ns(trace)));
    fr_set(out, "recording_cost", NULL,
           fr_if(source->has.recording_cost, fr_ratio(report->recording_share)));
    fr_set(out, "ranks", NULL, fr_count(source->rank_count));
    fr_set(out, "hosts", NULL, fr_count(source->hosts.count));
    fr_set(out, "job_id", NULL, fr_named(source, source->batch_job));
    fr_set(out, "node_hours", NULL, fr_real(fr_node_hours(report, fr_runtime_ns(trace)), NULL));
    fr_set(out, "locations", NULL, fr_count(fr_location_count(trace)));
    fr_set(out, "tasks", NULL, fr_count(fr_task_count(trace) + (flow ? flow->task_count : 0)));
    fr_set(out, "task_dependencies", NULL,
           fr_count(sums.task_dependencies + (flow ? flow->edge_count : 0)));
    fr_set(out, "events", NULL, fr_count(sums.events_read));
    fr_set(out, "lost_events", NULL, fr_count(sums.lost_events));
    fr_set(out, "lost_samples", NULL, fr_count(sums.lost_samples));
    fr_set(out, "clock_error_s", NULL, fr_time(fr_clock_error_ns(trace)));
    fr_rows hosts = fr_add_table(out, "by_host");
    FR_EACH (host, source->hosts) {
        fr_fields row = fr_add_row(&hosts);
        fr_set(row, "host", NULL, fr_named(source, host->name));
        fr_set(row, "collector_cpu_s", NULL,
               fr_if(source->step_count == 1 && source->has.recording_cost,
                     fr_time(host->collector_cpu_ns)));
    }
}

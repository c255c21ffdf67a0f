/* The tasks of libforerun-tasks. */
#include "explain/report/results.h"

static double all_phases_ns(const fr_dataflow *flow)
{
    double ns = 0;
    for (fr_task_phase phase = 0; phase < FR_PHASE_COUNT; phase++)
        ns += flow->phase_ns[phase];
    return ns;
}

static double overhead_ns(const fr_dataflow *flow)
{
    return all_phases_ns(flow) - flow->phase_ns[FR_PHASE_EXECUTION] -
           flow->phase_ns[FR_PHASE_IDLE] - flow->phase_ns[FR_PHASE_NOISE];
}

/* The runtime's costs are of whole runs, whatever was traced. */
static bool is_whole(const fr_trace *trace)
{
    return !fr_has_holes(trace) && !fr_trace_window(trace).end_ns &&
           !fr_trace_sums(trace).lost_events;
}

static double parallelism(const fr_task_profile *tasks)
{
    return tasks->path_ns > 0 ? tasks->work_ns / tasks->path_ns : 1;
}

void fr_add_tasks_line(fr_fields out, const fr_report *report)
{
    const fr_dataflow *flow = fr_trace_dataflow(report->trace);
    if (!report->tasks.kinds.count)
        return;
    double all_ns = all_phases_ns(flow);
    fr_add_line(out, "Tasks:",
                all_ns > 0 ? "%s%s, with a parallelism of %s; the runtime takes %s of the workers' "
                             "time, and idling %s"
                           : "%s%s, with a parallelism of %s",
                fr_show_count(flow->task_count).text, is_whole(report->trace) ? "" : " traced",
                fr_show_factor(parallelism(&report->tasks)).text,
                fr_show_share(overhead_ns(flow), all_ns).text,
                fr_show_share(flow->phase_ns[FR_PHASE_IDLE], all_ns).text);
}

static void add_phases(fr_fields out, const fr_trace *trace)
{
    const fr_dataflow *flow = fr_trace_dataflow(trace);
    double all_ns = all_phases_ns(flow);
    if (!(all_ns > 0))
        fr_add_line(
            out, NULL,
            "The runtime's costs were not measured: they are stored when a run of it ends.");
    fr_rows rows = fr_add_table(fr_add_group(fr_shown_if(out, all_ns > 0), "time"), NULL);
    rows.limit = FR_PHASE_COUNT;
    for (fr_task_phase phase = 0; phase < FR_PHASE_COUNT; phase++) {
        fr_fields row = fr_add_row(&rows);
        double ns = flow->phase_ns[phase];
        fr_set(row, fr_phase_field(phase), "time", fr_if(all_ns > 0, fr_time(ns)));
        fr_set(row, NULL, "share", fr_part_of(ns, all_ns));
        fr_set(row, NULL, "for a task",
               fr_if(is_whole(trace), fr_time(ns / (double)flow->task_count)));
        fr_set(row, NULL,
               is_whole(trace) ? "what the workers did"
                               : "what the workers did, also outside what was traced",
               fr_string(fr_phase_words(phase)));
    }
}

void fr_add_tasks(fr_fields out, const fr_report *report)
{
    const fr_task_profile *tasks = &report->tasks;
    const fr_dataflow *flow = fr_trace_dataflow(report->trace);
    if (!tasks->kinds.count) {
        fr_add_section(out, "Tasks", "none of libforerun-tasks was recorded");
        fr_set(out, "task_graph", NULL, FR_NULL);
        return;
    }
    fr_add_section(out, "Tasks", "%s with %s%s", fr_show_count(flow->task_count).text,
                   fr_show_many(flow->edge_count, "edge").text,
                   is_whole(report->trace) ? "" : ", in what was traced");
    out = fr_add_group(out, "task_graph");
    fr_set(out, "whole", NULL, fr_flag(is_whole(report->trace)));
    fr_set(out, "tasks", NULL, fr_count(flow->task_count));
    fr_set(out, "edges", NULL, fr_count(flow->edge_count));
    fr_set(out, "work_s", "work", fr_time(tasks->work_ns));
    fr_set(out, "critical_path_s", "critical path", fr_time(tasks->path_ns));
    fr_set(out, "parallelism", "parallelism", fr_real(parallelism(tasks), fr_show_factor));
    fr_set(out, "mean_slack_s", NULL, fr_time(tasks->slack_ns));
    fr_set(out, "median_slack_s", "median slack", fr_time(tasks->median_slack_ns));
    fr_rows rows = fr_add_table(out, "kinds");
    FR_EACH (kind, tasks->kinds) {
        fr_fields row = fr_add_row(&rows);
        fr_set(row, "time_s", "time", fr_time(kind->ns));
        fr_set(row, "count", "count", fr_count(kind->count));
        fr_set(row, NULL, "mean", fr_time(kind->ns / (double)kind->count));
        fr_set(row, "critical_s", "on the path", fr_time(kind->critical_ns));
        fr_set(row, "mean_slack_s", "mean slack", fr_time(kind->slack_ns / (double)kind->count));
        fr_set(row, "name", "kind",
               fr_string(kind->name ? fr_trace_name(report->trace, kind->name) : "(the program)"));
    }
    add_phases(out, report->trace);
}

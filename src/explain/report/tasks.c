/* The tasks of libforerun-tasks, as text and as JSON. */
#include "explain/report/results.h"
#include "present/json.h"
#include "present/table.h"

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

static const char *name_of(const fr_report *report, const fr_task_kind_row *row)
{
    return row->name ? fr_trace_name(report->trace, row->name) : "(the program)";
}

void fr_view_tasks_line(const fr_report *report, FILE *out)
{
    const fr_dataflow *flow = fr_trace_dataflow(report->trace);
    if (!report->tasks.kinds.count)
        return;
    fprintf(out, "  Tasks: %s%s, with a parallelism of %s", fr_show_count(flow->task_count).text,
            is_whole(report->trace) ? "" : " traced",
            fr_show_factor(parallelism(&report->tasks)).text);
    if (all_phases_ns(flow) > 0)
        fprintf(out, "; the runtime takes %s of the workers' time, and idling %s",
                fr_show_share(overhead_ns(flow), all_phases_ns(flow)).text,
                fr_show_share(flow->phase_ns[FR_PHASE_IDLE], all_phases_ns(flow)).text);
    fputc('\n', out);
}

static void print_phases(const fr_trace *trace, FILE *out)
{
    const fr_dataflow *flow = fr_trace_dataflow(trace);
    if (!(all_phases_ns(flow) > 0)) {
        fputs("\n  The runtime's costs were not measured: they are stored when a run of it ends.\n",
              out);
        return;
    }
    fputc('\n', out);
    fr_table table = {.align = "rrrl"};
    fr_table_row(&table, "time\tshare\t%s\twhat the workers did%s",
                 is_whole(trace) ? "for a task" : "",
                 is_whole(trace) ? "" : ", also outside what was traced");
    for (fr_task_phase phase = 0; phase < FR_PHASE_COUNT; phase++)
        fr_table_row(&table, "%s\t%s\t%s\t%s", fr_show_time(flow->phase_ns[phase]).text,
                     fr_show_share(flow->phase_ns[phase], all_phases_ns(flow)).text,
                     is_whole(trace)
                         ? fr_show_time(flow->phase_ns[phase] / (double)flow->task_count).text
                         : "",
                     fr_phase_words(phase));
    fr_table_finish(&table, out);
}

void fr_view_tasks(const fr_report *report, size_t top, FILE *out)
{
    const fr_task_profile *tasks = &report->tasks;
    const fr_dataflow *flow = fr_trace_dataflow(report->trace);
    if (!tasks->kinds.count) {
        fputs("\nTasks: none of libforerun-tasks was recorded\n", out);
        return;
    }
    fprintf(out,
            "\nTasks: %s with %s%s\n\n  work %s   critical path %s   parallelism %s   median slack "
            "%s\n\n",
            fr_show_count(flow->task_count).text, fr_show_many(flow->edge_count, "edge").text,
            !is_whole(report->trace) ? ", in what was traced" : "",
            fr_show_time(tasks->work_ns).text, fr_show_time(tasks->path_ns).text,
            fr_show_factor(parallelism(tasks)).text, fr_show_time(tasks->median_slack_ns).text);
    fr_table table = {.align = "rrrrrl"};
    fr_table_row(&table, "time\tcount\tmean\ton the path\tmean slack\tkind");
    for (size_t i = 0; i < tasks->kinds.count && i < top; i++) {
        const fr_task_kind_row *row = &tasks->kinds.at[i];
        fr_table_row(&table, "%s\t%s\t%s\t%s\t%s\t%s", fr_show_time(row->ns).text,
                     fr_show_count(row->count).text,
                     fr_show_time(row->ns / (double)row->count).text,
                     fr_show_time(row->critical_ns).text,
                     fr_show_time(row->slack_ns / (double)row->count).text, name_of(report, row));
    }
    fr_table_finish(&table, out);
    fr_table_rest(tasks->kinds.count, top, out);
    print_phases(report->trace, out);
}

void fr_add_tasks_json(json_t *result, const fr_report *report, size_t top)
{
    const fr_task_profile *tasks = &report->tasks;
    const fr_dataflow *flow = fr_trace_dataflow(report->trace);
    if (!tasks->kinds.count) {
        fr_json_set(result, "task_graph", json_null());
        return;
    }
    json_t *object = fr_json_add_object(result, "task_graph");
    fr_json_set(object, "whole", json_boolean(is_whole(report->trace)));
    fr_json_set(object, "tasks", fr_json_count(flow->task_count));
    fr_json_set(object, "edges", fr_json_count(flow->edge_count));
    fr_json_set(object, "work_s", fr_json_seconds(tasks->work_ns));
    fr_json_set(object, "critical_path_s", fr_json_seconds(tasks->path_ns));
    fr_json_set(object, "parallelism", fr_json_real(parallelism(tasks)));
    fr_json_set(object, "mean_slack_s", fr_json_seconds(tasks->slack_ns));
    fr_json_set(object, "median_slack_s", fr_json_seconds(tasks->median_slack_ns));
    json_t *time = fr_json_add_object(object, "time"), *rows = fr_json_add_array(object, "kinds");
    for (fr_task_phase phase = 0; phase < FR_PHASE_COUNT; phase++)
        fr_json_set(time, fr_phase_field(phase),
                    all_phases_ns(flow) > 0 ? fr_json_seconds(flow->phase_ns[phase]) : json_null());
    for (const fr_task_kind_row *kind = tasks->kinds.at;
         kind < tasks->kinds.at + tasks->kinds.count && json_array_size(rows) < top; kind++) {
        json_t *row = fr_json_add_row(rows);
        fr_json_set(row, "name", json_string(name_of(report, kind)));
        fr_json_set(row, "count", fr_json_count(kind->count));
        fr_json_set(row, "time_s", fr_json_seconds(kind->ns));
        fr_json_set(row, "critical_s", fr_json_seconds(kind->critical_ns));
        fr_json_set(row, "mean_slack_s", fr_json_seconds(kind->slack_ns / (double)kind->count));
    }
}

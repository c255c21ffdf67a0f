/* A report as JSON. Released fields are never renamed or removed: docs/json.md lists them. */
#include <math.h>
#include <string.h>

#include "base/text/text.h"
#include "explain/report/results.h"
#include "format/names.h"
#include "present/json.h"

static void add_job(json_t *result, const fr_report *report)
{
    const fr_trace *trace = report->trace;
    const fr_source *source = fr_trace_source(trace);
    fr_json_set(result, "command", fr_json_name(source, source->command));
    fr_json_set(result, "mpi", fr_json_name(source, source->mpi));
    json_t *parameters = fr_json_add_object(result, "parameters");
    for (size_t i = 0; i < source->parameters.count; i++)
        fr_json_set(parameters, fr_name(source, source->parameters.at[i].name),
                    json_string(fr_name(source, source->parameters.at[i].value)));
    fr_json_set(result, "step", json_integer(source->step));
    fr_json_set(result, "steps", json_integer(source->step_count));
    fr_json_set(result, "complete", json_boolean(report->complete));
    fr_json_set(result, "exit_status",
                source->command_ns ? json_integer(source->exit_status) : json_null());
    fr_notes notes = fr_notes_for(trace);
    fr_note_locality(report, &notes);
    fr_note_missed_bytes(report, &notes);
    fr_json_set(result, "notes", fr_notes_json(notes));
    fr_json_set(result, "runtime_s", fr_json_seconds((double)fr_runtime_ns(trace)));
    fr_json_set(result, "traced_s", fr_json_seconds((double)fr_traced_ns(trace)));
    fr_json_set(result, "recording_cost",
                source->has.recording_cost ? json_real(report->recording_share) : json_null());
    fr_json_set(result, "ranks", json_integer(source->rank_count));
    fr_json_set(result, "missing_ranks", fr_json_ids(&report->ending.missing));
    fr_json_set(result, "hosts", fr_json_count(source->hosts.count));
    json_t *hosts = fr_json_add_array(result, "by_host"),
           *missing = fr_json_add_array(result, "missing_hosts");
    for (size_t i = 0; i < source->hosts.count; i++) {
        json_t *row = fr_json_add_row(hosts);
        fr_json_set(row, "host", fr_json_name(source, source->hosts.at[i].name));
        fr_json_set(row, "collector_cpu_s",
                    source->step_count == 1 && source->has.recording_cost
                        ? fr_json_seconds(source->hosts.at[i].collector_cpu_ns)
                        : json_null());
    }
    for (size_t i = 0; i < report->ending.missing_hosts.count; i++)
        json_array_append_new(missing, fr_json_name(source, report->ending.missing_hosts.at[i]));
    fr_json_set(result, "job_id", fr_json_name(source, source->batch_job));
    fr_json_set(result, "node_hours", json_real(fr_node_hours(report, fr_runtime_ns(trace))));
    fr_json_set(result, "locations", fr_json_count(fr_location_count(trace)));
    const fr_dataflow *flow = fr_trace_dataflow(trace);
    fr_json_set(result, "tasks",
                fr_json_count(fr_task_count(trace) + (flow ? flow->task_count : 0)));
    fr_json_set(
        result, "task_dependencies",
        fr_json_count(fr_trace_sums(trace).task_dependencies + (flow ? flow->edge_count : 0)));
    fr_json_set(result, "events", fr_json_count(fr_trace_sums(trace).events_read));
    fr_json_set(result, "lost_events", fr_json_count(fr_trace_sums(trace).lost_events));
    fr_json_set(result, "lost_samples", fr_json_count(fr_trace_sums(trace).lost_samples));
    fr_json_set(result, "clock_error_s",
                isfinite(fr_clock_error_ns(trace)) ? fr_json_seconds(fr_clock_error_ns(trace))
                                                   : json_null());
}

static void add_split(json_t *object, const fr_time_split *split)
{
    fr_json_set(object, "compute_s", fr_json_seconds(split->compute_ns));
    fr_json_set(object, "waiting_s", fr_json_seconds(split->waiting_ns));
    fr_json_set(object, "transfer_s", fr_json_seconds(split->transfer_ns));
    fr_json_set(object, "files_s", fr_json_seconds(split->files_ns));
    fr_json_set(object, "startup_s", fr_json_seconds(split->startup_ns));
    fr_json_set(object, "unrecorded_s", fr_json_seconds(split->unrecorded_ns));
    fr_json_set(object, "preempted_s", fr_json_seconds(split->preempted_ns));
    fr_json_set(object, "sleeping_s", fr_json_seconds(split->blocked_ns));
    fr_json_set(object, "critical_s", fr_json_seconds(split->critical_ns));
}

static void add_findings(json_t *result, const fr_report *report)
{
    json_t *findings = fr_json_add_array(result, "findings");
    for (size_t i = 0; i < report->findings.list.count; i++) {
        const fr_finding *finding = &report->findings.list.at[i];
        json_t *row = fr_json_add_row(findings);
        fr_json_set(row, "kind", json_string(finding->kind));
        fr_json_set_place(row, fr_trace_source(report->trace), finding->place);
        fr_json_set(row, "path",
                    finding->path ? fr_json_text(fr_text_printable(finding->path)) : NULL);
        fr_json_set(row, "ranks", fr_json_ids(&finding->ranks));
        fr_json_set(row, "saving_s", fr_json_seconds((double)finding->saving_ns));
        fr_json_set(row, "saving_node_hours", json_real(fr_node_hours(report, finding->saving_ns)));
        fr_json_set(row, "extrapolated", json_boolean(fr_is_thinned(report->trace)));
        fr_json_set(row, "advice", json_string(finding->advice));
    }
    fr_json_set(result, "combined_saving_s",
                fr_json_seconds((double)report->findings.combined_saving_ns));
}

static void add_blocked(json_t *result, const fr_report *report)
{
    const fr_trace *trace = report->trace;
    json_t *blocked = fr_json_add_array(result, "blocked");
    for (size_t i = 0; i < report->ending.blocked.count; i++) {
        const fr_location *location = fr_location_at(trace, report->ending.blocked.at[i]);
        bool in_call = location->pending_event != FR_NONE;
        uint32_t event = in_call ? location->pending_event : location->end_event - 2;
        const fr_site *site = fr_site_at(fr_trace_source(trace), fr_pool_of(trace, event)->site);
        json_t *row = fr_json_add_row(blocked);
        fr_json_set(row, "rank", json_integer(location->rank));
        fr_json_set(row, "thread", json_integer(location->thread));
        fr_json_set(row, "call", fr_json_name(fr_trace_source(trace), in_call ? site->callee : 0));
        bool is_lost = !in_call && fr_pool_of(trace, location->end_event - 1)->hole;
        fr_json_set_place(row, fr_trace_source(trace),
                          is_lost                                      ? FR_PLACE_NOT_RECORDED
                          : in_call || location->last_place == FR_NONE ? site->frames[0]
                                                                       : location->last_place);
        fr_json_set(row, "waits_for", fr_json_ids(&location->waits_for));
        fr_json_set(
            row, "waited_s",
            fr_json_seconds(
                in_call ? (double)(fr_leave_ns(trace, event) - fr_enter_ns(trace, event)) : 0));
    }
    fr_json_set(result, "deadlock", fr_json_ids(&report->ending.deadlock));
}

static void add_efficiency(json_t *result, const fr_efficiency *efficiency)
{
    static const char *const names[] = {"parallel", "load_balance", "communication",
                                        "serialisation", "transfer"};
    const double values[] = {efficiency->parallel, efficiency->load_balance,
                             efficiency->communication, efficiency->serialisation,
                             efficiency->transfer};
    json_t *object = fr_json_add_object(result, "efficiency");
    for (size_t i = 0; i < FR_COUNT(names); i++)
        fr_json_set(object, names[i], efficiency->measured ? json_real(values[i]) : json_null());
    fr_json_set(object, "hybrid",
                efficiency->hybrid.measured
                    ? json_pack("{s:f,s:f,s:f,s:f,s:f}", "parallel", efficiency->hybrid.parallel,
                                "load_balance", efficiency->hybrid.load_balance, "communication",
                                efficiency->hybrid.communication, "mpi", efficiency->parallel,
                                "threads", efficiency->hybrid.threads)
                    : json_null());
}

static void add_waits(json_t *result, const fr_report *report)
{
    static const char *const names[] = {"late_sender_s", "late_receiver_s",  "barrier_s",
                                        "all_to_all_s",  "late_broadcast_s", "early_reduce_s"};
    const fr_source *source = fr_trace_source(report->trace);
    json_t *waits = fr_json_add_object(result, "waits");
    double other_ns = 0, threads_ns = 0;
    for (size_t kind = 0; kind < FR_WAIT_INIT; kind++) {
        if (kind < FR_COUNT(names))
            fr_json_set(waits, names[kind], fr_json_seconds(report->waits.kind_ns[kind]));
        else if (kind >= FR_WAIT_TEAM && kind <= FR_WAIT_RUNTIME)
            threads_ns += report->waits.kind_ns[kind];
        else if (kind != FR_WAIT_DEVICE)
            other_ns += report->waits.kind_ns[kind];
    }
    fr_json_set(waits, "threads_s", fr_json_seconds(threads_ns));
    fr_json_set(waits, "devices_s", fr_json_seconds(report->waits.kind_ns[FR_WAIT_DEVICE]));
    fr_json_set(waits, "other_s", fr_json_seconds(other_ns));
    json_t *causes = fr_json_add_array(result, "wait_causes");
    for (const fr_wait_row *wait = report->waits.rows.at;
         wait < report->waits.rows.at + report->waits.rows.count; wait++) {
        json_t *row = fr_json_add_row(causes);
        fr_json_set(row, "kind", json_string(fr_wait_name(wait->kind)));
        fr_json_set(row, "count", fr_json_count(wait->count));
        fr_json_set(row, "waiting_s", fr_json_seconds(wait->ns));
        fr_json_set(row, "call", fr_json_name(source, fr_site_at(source, wait->site)->callee));
        fr_json_set_place(row, source, fr_site_at(source, wait->site)->frames[0]);
        json_t *cause = fr_json_add_object(row, "cause");
        fr_json_set(cause, "rank", json_integer(wait->cause_rank));
        fr_json_set(cause, "late_call", fr_json_text(fr_describe_site(source, wait->cause_site)));
        fr_json_set_place(cause, source, wait->cause_place);
    }
}

static void add_amount(json_t *row, uint64_t count, uint64_t bytes)
{
    fr_json_set(row, "count", fr_json_count(count));
    fr_json_set(row, "bytes", fr_json_count(bytes));
}

static void add_messages(json_t *result, const fr_report *report)
{
    const fr_traffic *traffic = &report->traffic;
    json_t *messages = fr_json_add_object(result, "messages");
    add_amount(messages, traffic->count, traffic->bytes);
    fr_json_set(messages, "unmatched", fr_json_count(fr_trace_sums(report->trace).unmatched));
    add_amount(fr_json_add_object(result, "one_sided"), fr_trace_sums(report->trace).access_count,
               fr_trace_sums(report->trace).access_bytes < 0x1p63
                   ? (uint64_t)fr_trace_sums(report->trace).access_bytes
                   : INT64_MAX);
    json_t *matrix = fr_json_add_array(result, "message_matrix"),
           *sizes = fr_json_add_array(result, "message_sizes");
    for (const fr_traffic_pair *pair = traffic->pairs.at;
         pair < traffic->pairs.at + traffic->pairs.count; pair++) {
        json_t *row = fr_json_add_row(matrix);
        fr_json_set(row, "from", json_integer(pair->from));
        fr_json_set(row, "to", json_integer(pair->to));
        add_amount(row, pair->count, pair->bytes);
    }
    for (unsigned class = 0; class < FR_SIZE_CLASSES; class ++) {
        if (!traffic->sizes[class].count)
            continue;
        json_t *row = fr_json_add_row(sizes);
        fr_json_set(row, "from_bytes", fr_json_count(class ? UINT64_C(1) << (class - 1) : 0));
        add_amount(row, traffic->sizes[class].count, traffic->sizes[class].bytes);
    }
}

const char *fr_region_kind_name(fr_region_kind kind)
{
    static const char *const kinds[] = {"region", "mpi",         "sampled", "file",
                                        "thread", "device-call", "device"};
    return kinds[kind];
}

static void add_regions(json_t *result, const fr_report *report)
{
    json_t *regions = fr_json_add_array(result, "regions");
    for (const fr_region_row *region = report->profile.regions.at;
         region < report->profile.regions.at + report->profile.regions.count; region++) {
        json_t *row = fr_json_add_row(regions);
        bool is_function =
            region->kind == FR_REGION_SAMPLED && fr_trace_has(report->trace).function_visits;
        fr_json_set(row, "name", json_string(fr_trace_name(report->trace, region->name)));
        fr_json_set(row, "kind",
                    json_string(is_function ? "function" : fr_region_kind_name(region->kind)));
        fr_json_set(row, "visits",
                    region->kind == FR_REGION_SAMPLED && !is_function
                        ? json_null()
                        : fr_json_count(region->visits));
        fr_json_set(row, "inclusive_s", fr_json_seconds(region->inclusive_ns + region->callees_ns));
        fr_json_set(row, "library_s", fr_json_seconds(region->libraries_ns));
        fr_json_set(row, "exclusive_s", fr_json_seconds(region->exclusive_ns));
        fr_json_set(row, "waiting_s", fr_json_seconds(region->waiting_ns));
        fr_json_set(row, "critical_s", fr_json_seconds(region->critical_ns));
        fr_json_set(row, "max_rank", json_integer(region->max_rank));
        fr_json_set(row, "max_rank_s", fr_json_seconds(region->max_rank_ns));
    }
}

static void add_code(json_t *array, const fr_source *source, const fr_code_rows *rows, bool sites)
{
    for (const fr_code_row *code = rows->at; code < rows->at + rows->count; code++) {
        json_t *row = fr_json_add_row(array);
        const fr_site *site = sites ? fr_site_at(source, code->id) : NULL;
        if (site) {
            fr_json_set(row, "call", fr_json_name(source, site->callee));
            fr_json_set(row, "visits", fr_json_count(code->visits));
            fr_json_set(row, "waiting_s", fr_json_seconds(code->waiting_ns));
        }
        fr_json_set_place(row, source, site ? site->frames[0] : code->id);
        fr_json_set(row, "time_s", fr_json_seconds(code->ns));
        fr_json_set(row, "critical_s", fr_json_seconds(code->critical_ns));
    }
}

static void add_ranks(json_t *result, const fr_report *report)
{
    const fr_source *source = fr_trace_source(report->trace);
    json_t *ranks = fr_json_add_array(result, "by_rank");
    for (size_t i = 0; i < source->processes.count; i++) {
        json_t *row = fr_json_add_row(ranks);
        fr_json_set(row, "rank", json_integer(source->processes.at[i].rank));
        fr_json_set(row, "host",
                    fr_json_name(source, source->hosts.at[source->processes.at[i].host].name));
        fr_json_set(row, "program", fr_json_name(source, source->processes.at[i].program));
        fr_json_set(row, "cpus", fr_json_name(source, source->processes.at[i].cpus));
        fr_json_set(row, "peak_bytes",
                    source->processes.at[i].peak_bytes
                        ? fr_json_count(source->processes.at[i].peak_bytes)
                        : json_null());
        fr_json_set(row, "threads", json_integer(fr_thread_count(report->trace, i)));
        fr_json_set(row, "calls", fr_json_count(fr_mpi_call_count(report->trace, i)));
        add_split(row, &report->profile.processes[i]);
    }
}

/* What only the times of events can tell. */
static void blank_for_profile(json_t *value)
{
    static const char unknown[] =
        "waiting_s transfer_s critical_s critical_path_s combined_saving_s waits messages "
        "one_sided message_matrix message_sizes wait_causes serialisation transfer traced_s";
    const char *key;
    size_t i;
    json_t *inner;
    json_array_foreach(value, i, inner) blank_for_profile(inner);
    json_object_foreach(value, key, inner)
    {
        if (fr_name_fits(key, unknown))
            json_object_set_new(value, key, json_null());
        else if (strcmp(key, "parameters") != 0)
            blank_for_profile(inner);
    }
}

void fr_view_report_json(const fr_report *report, FILE *out)
{
    json_t *result = fr_json_result();
    add_job(result, report);
    add_split(fr_json_add_object(result, "time"), &report->profile.total);
    add_efficiency(result, &report->efficiency);
    fr_json_set(result, "critical_path_s", fr_json_seconds((double)report->path.length_ns));
    add_findings(result, report);
    add_blocked(result, report);
    add_waits(result, report);
    add_messages(result, report);
    add_regions(result, report);
    add_code(fr_json_add_array(result, "sites"), fr_trace_source(report->trace),
             &report->profile.sites, true);
    add_code(fr_json_add_array(result, "lines"), fr_trace_source(report->trace),
             &report->profile.lines, false);
    add_ranks(result, report);
    fr_add_files_json(result, report);
    fr_add_load_json(result, report);
    fr_add_call_paths_json(result, report);
    fr_add_devices_json(result, report);
    fr_add_tasks_json(result, report, SIZE_MAX);
    fr_add_energy_json(result, report);
    fr_add_metrics_json(result, report);
    if (!fr_trace_has(report->trace).event_times)
        blank_for_profile(result);
    fr_add_locality_json(result, report);
    fr_json_finish(result, out);
}

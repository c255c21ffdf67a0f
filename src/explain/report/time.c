/* The sections on the account of time: ranks, wait states, the critical path and efficiencies. */
#include <math.h>

#include "explain/report/results.h"

static void set_split(fr_fields out, const fr_trace *trace, const fr_split *split,
                      double critical_ns)
{
    for (fr_activity i = 0; i < FR_THREAD_ACTIVITIES; i++)
        fr_set(out, fr_activity_words[i].key, fr_activity_words[i].name,
               i == FR_WAITING || i == FR_TRANSFERRING ? fr_timed(trace, split->ns[i])
                                                       : fr_time(split->ns[i]));
    fr_set(out, "preempted_s", "preempted", fr_time(split->preempted_ns));
    fr_set(out, "sleeping_s", "sleep", fr_time(split->blocked_ns));
    fr_set(out, "critical_s", NULL, fr_timed(trace, critical_ns));
}

void fr_add_ranks(fr_fields out, const fr_report *report)
{
    const fr_trace *trace = report->trace;
    const fr_source *source = fr_trace_source(trace);
    size_t count = source->processes.count;
    double mean_ns = report->account.total.ns[FR_COMPUTING] / (double)count, critical_ns = 0;
    fr_rows rows = fr_add_table(out, "by_rank");
    bool is_cut = count > rows.limit;
    fr_add_section(out, "Ranks",
                   is_cut ? "those whose computing differs most from the mean" : NULL);
    for (size_t i = 0; i < count; i++) {
        const fr_process *process = &source->processes.at[i];
        const fr_split *split = &report->account.processes[i];
        fr_fields row =
            fr_add_weighted_row(&rows, is_cut ? fabs(split->ns[FR_COMPUTING] - mean_ns) : 0);
        fr_set(row, "rank", "rank", fr_id(process->rank));
        set_split(row, trace, split, report->path.process_ns[i]);
        fr_set(row, "calls", "MPI calls", fr_count(fr_mpi_call_count(trace, i)));
        fr_set(row, "threads", NULL, fr_count(fr_thread_count(trace, i)));
        fr_set(row, "program", NULL, fr_named(source, process->program));
        fr_set(row, "peak_bytes", "memory",
               fr_if(process->peak_bytes, fr_size(process->peak_bytes)));
        fr_set(row, "growth_bytes_per_s", NULL,
               fr_byte_rate(report->memory.processes[i].growth_bytes_per_s));
        fr_set(row, "memory_limit_bytes", NULL,
               fr_if(process->limit_bytes, fr_size(process->limit_bytes)));
        fr_set(row, "signal", NULL,
               process->signal ? fr_owned(fr_copy_text(fr_signal_name(process->signal).text))
                               : FR_NULL);
        fr_set(row, "cpus", "CPUs", fr_named(source, process->cpus));
        fr_set(row, "host", "host", fr_host_of(source, i));
        critical_ns += report->path.process_ns[i];
    }
    set_split(fr_add_group(fr_shown_if(out, false), "time"), trace, &report->account.total,
              critical_ns);
}

/* The JSON has Scalasca's kinds, and sums of the others. */
static void set_wait_kinds(fr_fields out, const double *kind_ns)
{
    static const char *const keys[] = {"late_sender_s", "late_receiver_s",  "barrier_s",
                                       "all_to_all_s",  "late_broadcast_s", "early_reduce_s"};
    double other_ns = 0, threads_ns = 0;
    for (size_t kind = 0; kind < FR_WAIT_INIT; kind++) {
        if (kind < FR_COUNT(keys))
            fr_set(out, keys[kind], NULL, fr_time(kind_ns[kind]));
        else if (kind >= FR_WAIT_TEAM && kind <= FR_WAIT_RUNTIME)
            threads_ns += kind_ns[kind];
        else if (kind != FR_WAIT_DEVICE && kind != FR_WAIT_CORE)
            other_ns += kind_ns[kind];
    }
    fr_set(out, "threads_s", NULL, fr_time(threads_ns));
    fr_set(out, "devices_s", NULL, fr_time(kind_ns[FR_WAIT_DEVICE]));
    fr_set(out, "off_core_s", NULL, fr_time(kind_ns[FR_WAIT_CORE]));
    fr_set(out, "other_s", NULL, fr_time(other_ns));
}

static void add_wait_cause(fr_fields row, const fr_report *report, const fr_wait_row *wait)
{
    const fr_source *source = fr_trace_source(report->trace);
    const char *late = fr_keep(row, fr_describe_site(source, wait->cause_site));
    fr_set(row, "waiting_s", "time", fr_time(wait->ns));
    fr_set(row, NULL, "share", fr_share_of_all(report, wait->ns));
    fr_set(row, "count", "times", fr_count(wait->count));
    fr_set(row, "kind", NULL, fr_string(fr_wait_name(wait->kind)));
    fr_set_site(row, NULL, source, wait->site);
    fr_fields cause = fr_add_group(row, "cause");
    fr_set(cause, "rank", NULL, fr_id(wait->cause_rank));
    fr_set(cause, "late_call", NULL, fr_string(late));
    fr_set_place(cause, NULL, source, wait->cause_place);
    fr_set(row, NULL, "wait and cause",
           fr_owned(fr_format(
               "%s in %s. Late: %s, most often on rank %u; the time went into %s.",
               fr_wait_name(wait->kind), fr_keep(row, fr_describe_site(source, wait->site)), late,
               wait->cause_rank, fr_keep(row, fr_describe_place(source, wait->cause_place)))));
}

void fr_add_waits(fr_fields out, const fr_report *report)
{
    const fr_waits *waits = &report->account.waits;
    if (!fr_trace_has(report->trace).event_times) {
        fr_set(out, "waits", NULL, FR_NULL);
        fr_set(out, "wait_causes", NULL, FR_NULL);
        return;
    }
    fr_add_section(out, "Waiting", "%s, summed over ranks",
                   fr_show_time(report->account.total.ns[FR_WAITING]).text);
    set_wait_kinds(fr_add_group(out, "waits"), waits->kind_ns);
    fr_rows kinds = fr_add_table(out, NULL);
    kinds.limit = SIZE_MAX;
    for (fr_wait_kind kind = 0; kind < FR_WAIT_INIT; kind++) {
        fr_fields row = fr_shown_if(fr_add_row(&kinds), waits->kind_ns[kind] > 0);
        fr_set(row, NULL, "time", fr_time(waits->kind_ns[kind]));
        fr_set(row, NULL, "share", fr_share_of_all(report, waits->kind_ns[kind]));
        fr_set(row, NULL, "kind", fr_string(fr_wait_name(kind)));
    }
    fr_rows causes = fr_add_table(out, "wait_causes");
    causes.wraps = true;
    FR_EACH (wait, waits->rows)
        add_wait_cause(fr_add_row(&causes), report, wait);
}

void fr_add_critical_path(fr_fields out, const fr_report *report)
{
    const fr_source *source = fr_trace_source(report->trace);
    const fr_path *path = &report->path;
    double length_ns = (double)path->length_ns;
    fr_set(out, "critical_path_s", NULL, fr_timed(report->trace, length_ns));
    fr_add_section(out, "Critical path",
                   "%s; it changes %s %s, and after start-up %s of it is on %s %u",
                   fr_show_time(length_ns).text,
                   fr_has_threads(report->trace) ? "thread" : fr_member_noun(source),
                   fr_show_many(path->hops, "time").text, fr_show_share(path->main_share, 1).text,
                   fr_member_noun(source), source->processes.at[path->main_process].rank);
    fr_rows rows = fr_add_table(out, NULL);
    FR_EACH (region, report->profile.regions) {
        if (!out.is_shown || region->critical_ns <= 0)
            continue;
        fr_fields row = fr_add_weighted_row(&rows, region->critical_ns);
        fr_set(row, NULL, "on the path", fr_time(region->critical_ns));
        fr_set(row, NULL, "share", fr_part_of(region->critical_ns, length_ns));
        fr_set(row, NULL, "a rank's mean",
               fr_time(region->inclusive_ns / (double)source->processes.count));
        fr_set(row, NULL, "function", fr_owned(fr_describe_region(source, region)));
    }
}

static void add_factor(fr_rows *rows, const char *key, const char *name, double value,
                       const char *meaning)
{
    fr_fields row = fr_shown_if(fr_add_row(rows), name && !isnan(value));
    fr_set(row, NULL, "", fr_string(name));
    fr_set(row, key, "", fr_ratio(value));
    fr_set(row, NULL, "", fr_string(meaning));
}

void fr_add_efficiency(fr_fields out, const fr_report *report)
{
    const fr_efficiency *of = &report->efficiency;
    double known = of->measured ? 1 : NAN;
    fr_add_section(out, "Efficiencies", "%s",
                   of->measured ? "POP's, from MPI_Init to MPI_Finalize" : "not measured");
    fr_fields group = fr_add_group(out, "efficiency");
    fr_rows rows = fr_add_table(group, NULL);
    rows.limit = SIZE_MAX;
    add_factor(&rows, "parallel", "parallel", known * of->parallel,
               "the share of the time spent outside MPI and files");
    add_factor(&rows, "load_balance", "  load balance", known * of->load_balance,
               "the mean work over that of the busiest rank");
    add_factor(&rows, "communication", "  communication", known * of->communication,
               "the busiest rank's work over the runtime");
    add_factor(&rows, "serialisation", "    serialisation", known * of->serialisation,
               "what dependencies leave, were transfers instant");
    add_factor(&rows, "transfer", "    transfer", known * of->transfer,
               "what the transfers leave of that");
    if (!of->hybrid.measured) {
        fr_set(group, "hybrid", NULL, FR_NULL);
        return;
    }
    rows.parent = fr_add_group(group, "hybrid");
    add_factor(&rows, "parallel", "hybrid parallel", of->hybrid.parallel,
               "the share of all threads' time spent computing");
    add_factor(&rows, "load_balance", "  load balance", of->hybrid.load_balance,
               "the mean work over that of the busiest thread");
    add_factor(&rows, "communication", "  communication", of->hybrid.communication,
               "the busiest thread's work over the runtime");
    add_factor(&rows, "mpi", NULL, of->parallel, NULL);
    add_factor(&rows, "threads", "threads", of->hybrid.threads,
               "hybrid parallel over parallel: what threads leave");
}

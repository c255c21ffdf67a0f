/* The tables that follow a report's first screen. */
#include <math.h>

#include "base/text/text.h"
#include "base/text/units.h"
#include "explain/report/results.h"
#include "present/table.h"

static fr_label share_of_all(const fr_report *report, double ns)
{
    return fr_show_share(ns, fr_split_total(&report->profile.total));
}

static fr_label time_or_blank(double ns)
{
    return ns > 0 ? fr_show_time(ns) : (fr_label){""};
}

static char *describe_region(const fr_source *source, const fr_region_row *row)
{
    if (row->kind != FR_REGION_SAMPLED)
        return fr_format("%s%s", fr_name(source, row->name),
                         row->kind == FR_REGION_NAMED         ? " (region, with all inside it)"
                         : row->kind == FR_REGION_DEVICE_WORK ? " (on a device)"
                                                              : "");
    char *place = fr_describe_place(source, row->place);
    if (row->main_caller == FR_NONE)
        return place;
    char *text = fr_format("%s, mostly for %s", place,
                           fr_name(source, fr_place_at(source, row->main_caller)->function));
    free(place);
    return text;
}

static void print_functions(const fr_report *report, size_t top, FILE *out)
{
    const fr_source *source = fr_trace_source(report->trace);
    fputs("\nFunctions: time summed over ranks, with each one's hottest line\n\n", out);
    fr_table table = {.align = "rrrrrrrl"};
    fr_table_row(&table, "time\tshare\twith callees\tcalls\twaiting\tmax/mean\tcritical\tfunction");
    for (size_t i = 0; i < report->profile.regions.count && i < top; i++) {
        const fr_region_row *row = &report->profile.regions.at[i];
        char *name = describe_region(source, row);
        fr_table_row(
            &table, "%s\t%s\t%s\t%s\t%s\t%.2f\t%s\t%s", fr_show_time(row->inclusive_ns).text,
            share_of_all(report, row->inclusive_ns).text,
            time_or_blank(row->callees_ns > 0 ? row->inclusive_ns + row->callees_ns : 0).text,
            row->kind == FR_REGION_SAMPLED && !row->visits ? "" : fr_show_count(row->visits).text,
            time_or_blank(row->waiting_ns).text,
            row->inclusive_ns > 0
                ? row->max_rank_ns * (double)source->processes.count / row->inclusive_ns
                : 1,
            time_or_blank(row->critical_ns).text, name);
        free(name);
    }
    fr_table_finish(&table, out);
    fr_table_rest(report->profile.regions.count, top, out);
}

static void print_code(const fr_report *report, bool sites, size_t top, FILE *out)
{
    const fr_code_rows *rows = sites ? &report->profile.sites : &report->profile.lines;
    fputs(sites ? "\nCall sites: time summed over ranks\n\n"
                : "\nSource lines: computing time summed over ranks\n\n",
          out);
    fr_table table = {.align = sites ? "rrrrrl" : "rrrl"};
    fr_table_row(&table, "time\tshare\t%s",
                 sites ? "calls\twaiting\tcritical\tcall" : "critical\tline");
    for (size_t i = 0; i < rows->count && i < top; i++) {
        const fr_code_row *row = &rows->at[i];
        char *name =
            (sites ? fr_describe_site : fr_describe_place)(fr_trace_source(report->trace), row->id);
        char *calls = sites ? fr_format("%s\t%s\t", fr_show_count(row->visits).text,
                                        time_or_blank(row->waiting_ns).text)
                            : fr_copy_text("");
        fr_table_row(&table, "%s\t%s\t%s%s\t%s", fr_show_time(row->ns).text,
                     share_of_all(report, row->ns).text, calls,
                     time_or_blank(row->critical_ns).text, name);
        free(calls);
        free(name);
    }
    fr_table_finish(&table, out);
    fr_table_rest(rows->count, top, out);
}

static int by_compute(const void *a, const void *b, void *splits)
{
    return FR_ORDER(((const fr_time_split *)splits)[*(const uint32_t *)b].compute_ns,
                    ((const fr_time_split *)splits)[*(const uint32_t *)a].compute_ns);
}

/* If not all fit, those that compute most and least are shown. */
static void print_ranks(const fr_report *report, size_t top, FILE *out)
{
    const fr_source *source = fr_trace_source(report->trace);
    size_t count = source->processes.count;
    uint32_t *order = FR_NEW(uint32_t, count);
    for (uint32_t i = 0; i < count; i++)
        order[i] = i;
    if (count > top)
        qsort_r(order, count, sizeof *order, by_compute, report->profile.processes);
    fprintf(out, "\nRanks%s\n\n", count > top ? ": those that compute most and least" : "");
    fr_table table = {.align = "rrrrrrrrrrll"};
    fr_table_row(&table, "rank\tcompute\twaiting\ttransfer\tfiles\tstart-up\tpreempted\tsleep\tMPI "
                         "calls\tmemory\tCPUs\thost");
    for (size_t i = 0; i < count; i++) {
        const fr_process *process = &source->processes.at[order[i]];
        const fr_time_split *split = &report->profile.processes[order[i]];
        if (i < (top + 1) / 2 || i + top / 2 >= count)
            fr_table_row(&table, "%u\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s", process->rank,
                         fr_show_time(split->compute_ns).text, fr_show_time(split->waiting_ns).text,
                         fr_show_time(split->transfer_ns).text, fr_show_time(split->files_ns).text,
                         fr_show_time(split->startup_ns).text,
                         fr_show_time(split->preempted_ns).text,
                         fr_show_time(split->blocked_ns).text,
                         fr_show_count(fr_mpi_call_count(report->trace, order[i])).text,
                         process->peak_bytes ? fr_show_bytes((double)process->peak_bytes).text : "",
                         fr_name(source, process->cpus),
                         fr_name(source, source->hosts.at[process->host].name));
    }
    fr_table_finish(&table, out);
    fr_table_rest(count, top, out);
    free(order);
}

static void print_wait(const fr_report *report, const fr_wait_row *row, FILE *out)
{
    const fr_source *source = fr_trace_source(report->trace);
    char *site = fr_describe_site(source, row->site),
         *cause = fr_describe_place(source, row->cause_place),
         *late = fr_describe_site(source, row->cause_site);
    char *text = fr_format("%s, %s in %s. Late: %s, most often on rank %u; the time went into %s.",
                           fr_capital(fr_show_many(row->count, "time")).text,
                           fr_wait_name(row->kind), site, late, row->cause_rank, cause);
    fr_text_wrap(out,
                 (size_t)fprintf(out, "  %7s %4s   ", fr_show_time(row->ns).text,
                                 share_of_all(report, row->ns).text),
                 text);
    free(site);
    free(cause);
    free(late);
    free(text);
}

static void print_waits(const fr_report *report, size_t top, FILE *out)
{
    fprintf(out, "\nWaiting: %s, summed over ranks\n\n",
            fr_show_time(report->profile.total.waiting_ns).text);
    fr_table table = {.align = "rrl"};
    for (fr_wait_kind kind = 0; kind < FR_WAIT_INIT; kind++)
        if (report->waits.kind_ns[kind] > 0)
            fr_table_row(&table, "%s\t%s\t%s", fr_show_time(report->waits.kind_ns[kind]).text,
                         share_of_all(report, report->waits.kind_ns[kind]).text,
                         fr_wait_name(kind));
    fr_table_finish(&table, out);
    if (report->waits.rows.count)
        fputc('\n', out);
    for (size_t i = 0; i < report->waits.rows.count && i < top; i++)
        print_wait(report, &report->waits.rows.at[i], out);
    fr_table_rest(report->waits.rows.count, top, out);
}

static int by_critical(const void *a, const void *b)
{
    return FR_ORDER(((const fr_region_row *)b)->critical_ns,
                    ((const fr_region_row *)a)->critical_ns);
}

static void print_path(const fr_report *report, size_t top, FILE *out)
{
    const fr_source *source = fr_trace_source(report->trace);
    double length_ns = (double)report->path.length_ns;
    size_t most = 0;
    for (size_t i = 0; i < source->processes.count; i++)
        most =
            report->profile.processes[i].critical_ns > report->profile.processes[most].critical_ns
                ? i
                : most;
    fprintf(out, "\nCritical path: %s; it changes %s %s, and %s of it is on %s %u\n\n",
            fr_show_time(length_ns).text,
            fr_has_threads(report->trace) ? "thread" : fr_member_noun(source),
            fr_show_many(report->path.hops, "time").text,
            fr_show_share(report->profile.processes[most].critical_ns, length_ns).text,
            fr_member_noun(source), source->processes.at[most].rank);
    FR_VEC(fr_region_row) rows = {0};
    for (size_t i = 0; i < report->profile.regions.count; i++)
        if (report->profile.regions.at[i].critical_ns > 0)
            FR_PUSH(rows, report->profile.regions.at[i]);
    FR_SORT(rows, by_critical);
    fr_table table = {.align = "rrrl"};
    fr_table_row(&table, "on the path\tshare\ta rank's mean\tfunction");
    for (size_t i = 0; i < rows.count && i < top; i++) {
        char *name = describe_region(source, &rows.at[i]);
        fr_table_row(&table, "%s\t%s\t%s\t%s", fr_show_time(rows.at[i].critical_ns).text,
                     fr_show_share(rows.at[i].critical_ns, length_ns).text,
                     fr_show_time(rows.at[i].inclusive_ns / (double)source->processes.count).text,
                     name);
        free(name);
    }
    fr_table_finish(&table, out);
    fr_table_rest(rows.count, top, out);
    free(rows.at);
}

static void print_efficiency(const fr_efficiency *efficiency, FILE *out)
{
    fputs("\nEfficiencies (POP), from MPI_Init to MPI_Finalize\n\n", out);
    if (!efficiency->measured) {
        fputs("  not measured\n", out);
        return;
    }
    fr_table table = {.align = "lrl"};
    fr_table_row(&table, "parallel\t%s\tthe share of the time spent outside MPI and files",
                 fr_show_share(efficiency->parallel, 1).text);
    fr_table_row(&table, "  load balance\t%s\tthe mean work over that of the busiest rank",
                 fr_show_share(efficiency->load_balance, 1).text);
    fr_table_row(&table, "  communication\t%s\tthe busiest rank's work over the runtime",
                 fr_show_share(efficiency->communication, 1).text);
    if (!isnan(efficiency->serialisation)) {
        fr_table_row(&table,
                     "    serialisation\t%s\twhat dependencies leave, were transfers instant",
                     fr_show_share(efficiency->serialisation, 1).text);
        fr_table_row(&table, "    transfer\t%s\twhat the transfers leave of that",
                     fr_show_share(efficiency->transfer, 1).text);
    }
    if (efficiency->hybrid.measured) {
        fr_table_row(&table, "hybrid parallel\t%s\tthe share of all threads' time spent computing",
                     fr_show_share(efficiency->hybrid.parallel, 1).text);
        fr_table_row(&table, "  load balance\t%s\tthe mean work over that of the busiest thread",
                     fr_show_share(efficiency->hybrid.load_balance, 1).text);
        fr_table_row(&table, "  communication\t%s\tthe busiest thread's work over the runtime",
                     fr_show_share(efficiency->hybrid.communication, 1).text);
        fr_table_row(&table, "threads\t%s\thybrid parallel over parallel: what threads leave",
                     fr_show_share(efficiency->hybrid.threads, 1).text);
    }
    fr_table_finish(&table, out);
}

void fr_view_sections(const fr_report *report, unsigned sections, size_t top, FILE *out)
{
    if (!fr_trace_has(report->trace).event_times)
        sections &= FR_SHOW_FUNCTIONS | FR_SHOW_LINES | FR_SHOW_CALL_PATHS | FR_SHOW_SITES |
                    FR_SHOW_EFFICIENCY;
    if (sections & FR_SHOW_FUNCTIONS)
        print_functions(report, top, out);
    if (sections & FR_SHOW_LINES)
        print_code(report, false, top, out);
    if (sections & FR_SHOW_CALL_PATHS)
        fr_view_call_paths(report, top, out);
    if (sections & FR_SHOW_SITES)
        print_code(report, true, top, out);
    if (sections & FR_SHOW_RANKS)
        print_ranks(report, top, out);
    if (sections & FR_SHOW_MESSAGES)
        fr_view_messages(report, top, out);
    if (sections & FR_SHOW_FILES)
        fr_view_files(report, top, out);
    if (sections & FR_SHOW_LOAD && fr_trace_has(report->trace).host_load)
        fr_view_load(report, top, out);
    if (sections & FR_SHOW_DEVICES)
        fr_view_devices(report, top, out);
    if (sections & FR_SHOW_TASKS || (sections == FR_SHOW_ALL && report->tasks.kinds.count))
        fr_view_tasks(report, top, out);
    if (sections & FR_SHOW_ENERGY)
        fr_view_energy(report, top, out);
    if (sections & FR_SHOW_LOCALITY)
        fr_view_locality(report, top, out);
    if (sections & FR_SHOW_LOAD && !fr_trace_has(report->trace).host_load)
        fr_view_metrics(report, top, out);
    if (sections & FR_SHOW_WAITS)
        print_waits(report, top, out);
    if (sections & FR_SHOW_PATH)
        print_path(report, top, out);
    if (sections & FR_SHOW_EFFICIENCY)
        print_efficiency(&report->efficiency, out);
}

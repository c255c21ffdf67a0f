/* The first screen of a report. */
#include <math.h>
#include <string.h>

#include "base/text/text.h"
#include "base/text/units.h"
#include "explain/report/results.h"

enum { ADVICE_COLUMN = 17, LONGEST_COMMAND = 200, BUSIEST = 3 };

static void print_heading(const fr_report *report, FILE *out)
{
    const fr_source *source = fr_trace_source(report->trace);
    const char *command = fr_name(source, source->command);
    int length = (int)strnlen(command, LONGEST_COMMAND);
    while (((unsigned char)command[length] & 0xc0) == 0x80)
        length--;
    uint64_t threads = 0;
    for (size_t i = 0; i < source->processes.count; i++)
        threads += fr_thread_count(report->trace, i);
    bool has_threads = fr_has_threads(report->trace);
    fprintf(out, "%.*s%s    %s%s%s on %s    %s%s%s\n", length, command,
            command[length] ? "..." : "",
            fr_show_many(source->rank_count, fr_member_noun(source)).text,
            has_threads ? " with " : "", has_threads ? fr_show_many(threads, "thread").text : "",
            fr_show_many(source->hosts.count, "host").text,
            fr_show_time((double)fr_runtime_ns(report->trace)).text,
            source->has.recording_cost ? "    recording cost " : "",
            source->has.recording_cost ? fr_show_share(report->recording_share, 1).text : "");
    for (size_t i = 0; i < source->parameters.count; i++)
        fprintf(out, "%s%s=%s%s", i ? "  " : "", fr_name(source, source->parameters.at[i].name),
                fr_name(source, source->parameters.at[i].value),
                i + 1 == source->parameters.count ? "\n" : "");
}

/* How the ranks were bound, by the number of CPUs that each may use. */
static fr_label describe_binding(const fr_report *report)
{
    const fr_source *source = fr_trace_source(report->trace);
    fr_index seen = {0};
    size_t single = 0;
    for (const fr_process *process = source->processes.at;
         process < source->processes.at + source->processes.count; process++) {
        fr_index_add(&seen, (uint32_t[]){process->host, process->cpus}, 2 * sizeof(uint32_t));
        single += !strpbrk(fr_name(source, process->cpus), ",-");
    }
    size_t sets = seen.count;
    fr_index_free(&seen);
    /* A process's CPUs are those of its first thread. */
    if (single == source->processes.count && sets == single &&
        report->locality.hosts[0].used_cores > report->locality.hosts[0].ranks)
        return (fr_label){"threads bound to CPUs"};
    if (sets == source->processes.count)
        return single == sets                ? (fr_label){"each rank bound to a CPU"}
               : sets == source->hosts.count ? (fr_label){"one rank a host"}
                                             : (fr_label){"each rank bound to its own CPUs"};
    return single                        ? (fr_label){"ranks bound to the same CPU"}
           : sets == source->hosts.count ? (fr_label){"ranks not bound"}
                                         : (fr_label){"ranks bound in groups"};
}

static void print_allocation(const fr_report *report, FILE *out)
{
    const fr_source *source = fr_trace_source(report->trace);
    const fr_process *largest = source->processes.at;
    for (const fr_process *process = largest;
         process < source->processes.at + source->processes.count; process++)
        largest = process->peak_bytes > largest->peak_bytes ? process : largest;
    if (!largest->peak_bytes)
        return;
    if (source->batch_job) {
        fprintf(out, "job %s on %s", fr_name(source, source->batch_job),
                fr_name(source, source->hosts.at[0].name));
        if (source->hosts.count > 1)
            fprintf(out, "%s%s", source->hosts.count > 2 ? " ... " : ", ",
                    fr_name(source, FR_LAST(source->hosts).name));
        fprintf(out, "    %.3g node-hours    ",
                fr_node_hours(report, fr_runtime_ns(report->trace)));
    }
    fprintf(out, "%s    peak memory %s (%s %u)",
            source->mpi ? describe_binding(report).text : "no MPI",
            fr_show_bytes((double)largest->peak_bytes).text, fr_member_noun(source), largest->rank);
    if (source->hosts.count > 1 && isfinite(fr_clock_error_ns(report->trace)))
        fprintf(out, "    clocks within %s", fr_show_time(fr_clock_error_ns(report->trace)).text);
    fputc('\n', out);
}

static void print_split(const fr_report *report, FILE *out)
{
    const fr_time_split *split = &report->profile.total;
    bool has_mpi = fr_trace_source(report->trace)->mpi,
         is_profile = !fr_trace_has(report->trace).event_times;
    const struct {
        const char *name;
        double ns;
        bool always;
    } parts[] = {{"compute", split->compute_ns, true},
                 {"waiting", split->waiting_ns, has_mpi && !is_profile},
                 {is_profile ? "MPI and threads" : "transfer", split->transfer_ns, has_mpi},
                 {"files", split->files_ns, false},
                 {"start-up", split->startup_ns, false},
                 {"not recorded", split->unrecorded_ns, false}};
    fputc('\n', out);
    for (size_t i = 0; i < FR_COUNT(parts); i++)
        if (parts[i].always || parts[i].ns > 0.0005 * fr_split_total(split))
            fprintf(out, "  %s %s ", parts[i].name,
                    fr_show_share(parts[i].ns, fr_split_total(split)).text);
    if (report->efficiency.hybrid.measured)
        fprintf(out, "     parallel efficiency %s\n",
                fr_show_share(report->efficiency.hybrid.parallel, 1).text);
    else if (!has_mpi)
        fputc('\n', out);
    else
        fprintf(out, "     parallel efficiency %s\n",
                report->efficiency.measured ? fr_show_share(report->efficiency.parallel, 1).text
                                            : "not measured");
}

static void print_saving(const fr_report *report, int64_t saving_ns, const char *text, FILE *out)
{
    int used = fprintf(out, " %c%7s %4s", fr_is_thinned(report->trace) ? '~' : ' ',
                       fr_show_time((double)saving_ns).text,
                       fr_show_share((double)saving_ns, (double)fr_runtime_ns(report->trace)).text);
    fprintf(out, "%*s", (int)fr_max(ADVICE_COLUMN - used, 1), "");
    const fr_source *source = fr_trace_source(report->trace);
    char *priced =
        source->batch_job || source->hosts.count > 1
            ? fr_format("%s Worth %.3g node-hours.", text, fr_node_hours(report, saving_ns))
            : fr_copy_text(text);
    fr_text_wrap(out, ADVICE_COLUMN, priced);
    free(priced);
}

static void print_findings(const fr_report *report, FILE *out)
{
    const fr_findings *findings = &report->findings;
    if (!findings->list.count) {
        if (!report->ending.blocked.count && fr_trace_has(report->trace).event_times)
            fputs("\n  No fault was found whose fix would save 2% of the run or more.\n", out);
        return;
    }
    fprintf(out, "\n  %-*swhat holds the job back\n", ADVICE_COLUMN - 2, "saves");
    for (size_t i = 0; i < findings->list.count; i++)
        print_saving(report, findings->list.at[i].saving_ns, findings->list.at[i].advice, out);
    if (findings->list.count > 1)
        print_saving(report, findings->combined_saving_ns, "All of these together.", out);
}

static void print_busiest(const fr_report *report, FILE *out)
{
    const fr_source *source = fr_trace_source(report->trace);
    double total_ns = fr_split_total(&report->profile.total);
    char *text = NULL;
    for (size_t i = 0, shown = 0; i < report->profile.regions.count && shown < BUSIEST; i++) {
        const fr_region_row *row = &report->profile.regions.at[i];
        if (row->kind == FR_REGION_NAMED || row->kind == FR_REGION_DEVICE_WORK ||
            row->inclusive_ns < 0.01 * total_ns)
            continue;
        bool is_called = row->kind == FR_REGION_SAMPLED && row->main_caller != FR_NONE;
        char *longer = fr_format(
            "%s%s%s%s%s%s %s", text ? text : "", text ? ", " : "", fr_name(source, row->name),
            is_called ? " (mostly for " : "",
            is_called ? fr_name(source, fr_place_at(source, row->main_caller)->function) : "",
            is_called ? ")" : "", fr_show_share(row->inclusive_ns, total_ns).text);
        free(text);
        text = longer;
        shown++;
    }
    if (text)
        fr_text_wrap(out, (size_t)fprintf(out, "\n  Most time: ") - 1, text);
    free(text);
}

/* Says how to get better names, if those that the reader will look for are poor. */
static void note_names(const fr_report *report, fr_notes *notes)
{
    const fr_source *source = fr_trace_source(report->trace);
    double unnamed_ns = 0;
    const char *stripped = NULL;
    for (const fr_code_row *row = report->profile.lines.at;
         row < report->profile.lines.at + report->profile.lines.count; row++) {
        const fr_place *place = fr_place_at(source, row->id);
        const char *module = fr_text_basename(fr_name(source, place->module));
        if (!strstr(fr_name(source, place->function), "+0x"))
            continue;
        unnamed_ns += row->ns;
        stripped = stripped ? stripped : module;
    }
    const fr_place *blamed =
        report->findings.list.count ? fr_place_at(source, report->findings.list.at[0].place) : NULL;
    if (unnamed_ns > 0.1 * report->profile.total.compute_ns)
        FR_PUSH(*notes, fr_format("%s is stripped, so its functions appear as addresses. Record an "
                                  "unstripped build, or install its debug symbols first.",
                                  stripped));
    else if (blamed && source->has.binaries &&
             !fr_is_system_code(source, report->findings.list.at[0].place) &&
             *fr_name(source, blamed->module) == '/' && !blamed->line)
        FR_PUSH(
            *notes,
            fr_format(
                "%s has no source lines. If it is yours, build it with -g, which costs no speed.",
                fr_text_basename(fr_name(source, blamed->module))));
}

/* Time that no finding accounts for, and that would otherwise pass for useful work. */
static void note_lost_time(const fr_report *report, fr_notes *notes)
{
    const fr_trace *trace = report->trace;
    const fr_time_split *split = &report->profile.total;
    if (!fr_has_finding(report, "shared-core") &&
        split->preempted_ns > 0.05 * fr_split_total(split))
        FR_PUSH(*notes,
                fr_format("Other threads or processes, such as the collector, had the ranks' cores "
                          "for %s of the time. That also causes waiting, and blurs the savings.",
                          fr_show_share(split->preempted_ns, fr_split_total(split)).text));
    if (report->recording_share > 0.1 && report->findings.list.count)
        FR_PUSH(*notes,
                fr_copy_text("The calls are so many that recording slowed the job. A saving "
                             "includes the recording of the calls that its fix removes."));
    const fr_location *last = NULL;
    int64_t longest_ns = fr_runtime_ns(trace) / 20;
    FR_EACH (location, fr_locations(trace)) {
        int64_t after_ns = fr_leave_ns(trace, location->end_event - 1) -
                           fr_leave_ns(trace, location->finalize_event);
        last = after_ns > longest_ns ? location : last;
        longest_ns = fr_max(longest_ns, after_ns);
    }
    if (last)
        FR_PUSH(*notes, fr_format("Rank %u runs on for %s after MPI_Finalize, where no other rank "
                                  "can help. The efficiencies and findings leave that out.",
                                  last->rank, fr_show_time((double)longest_ns).text));
}

fr_notes fr_summary_notes(const fr_report *report)
{
    fr_notes notes = fr_notes_for(report->trace);
    note_lost_time(report, &notes);
    fr_note_locality(report, &notes);
    fr_note_missed_bytes(report, &notes);
    note_names(report, &notes);
    return notes;
}

void fr_view_summary(const fr_report *report, const char *run, bool with_hint, FILE *out)
{
    print_heading(report, out);
    print_allocation(report, out);
    fr_view_ending(report, out);
    print_split(report, out);
    print_findings(report, out);
    print_busiest(report, out);
    fr_view_files_line(report, out);
    fr_view_devices_line(report, out);
    fr_view_tasks_line(report, out);
    fr_view_energy_line(report, out);
    fr_notes_print(fr_summary_notes(report), out);
    if (with_hint)
        fprintf(out, "\n  More: forerun report %s %s, or --html FILE\n", run,
                report->findings.list.count && report->findings.list.at[0].path ? "--files --load"
                                                                                : "--all");
}

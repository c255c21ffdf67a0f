/* The first screen of a report. */
#include <string.h>

#include "base/text.h"
#include "base/units.h"
#include "views/report.h"

enum { ADVICE_COLUMN = 17, LONGEST_COMMAND = 200, BUSIEST = 3 };

static void print_heading(const fr_report *report, FILE *out)
{
    const fr_source *source = report->trace->source;
    const char *command = fr_name(source, source->command);
    int length = (int)strnlen(command, LONGEST_COMMAND);
    while (((unsigned char)command[length] & 0xc0) == 0x80)
        length--;
    fprintf(out, "%.*s%s    %s on %s    %s    recording cost %s\n", length, command,
            command[length] ? "..." : "", fr_show_many(source->rank_count, "rank").text,
            fr_show_many(source->hosts.count, "host").text,
            fr_show_time((double)report->trace->runtime_ns).text,
            fr_show_share(report->recording_share, 1).text);
    for (size_t i = 0; i < source->parameters.count; i++)
        fprintf(out, "%s%s=%s%s", i ? "  " : "", fr_name(source, source->parameters.at[i].name),
                fr_name(source, source->parameters.at[i].value),
                i + 1 == source->parameters.count ? "\n" : "");
}

static void print_split(const fr_report *report, FILE *out)
{
    const fr_time_split *split = &report->profile.total;
    const struct {
        const char *name;
        double ns;
        bool always;
    } parts[] = {
        {"compute", split->compute_ns, true},   {"waiting", split->waiting_ns, true},
        {"transfer", split->transfer_ns, true}, {"MPI-IO", split->files_ns, false},
        {"start-up", split->startup_ns, false}, {"not recorded", split->unrecorded_ns, false}};
    fputc('\n', out);
    for (size_t i = 0; i < FR_COUNT(parts); i++)
        if (parts[i].always || parts[i].ns > 0.0005 * fr_split_total(split))
            fprintf(out, "  %s %s ", parts[i].name,
                    fr_show_share(parts[i].ns, fr_split_total(split)).text);
    fprintf(out, "     parallel efficiency %s\n",
            report->efficiency.measured ? fr_show_share(report->efficiency.parallel, 1).text
                                        : "not measured");
}

static void print_saving(const fr_report *report, int64_t saving_ns, const char *text, FILE *out)
{
    int used = fprintf(out, "  %7s %4s", fr_show_time((double)saving_ns).text,
                       fr_show_share((double)saving_ns, (double)report->trace->runtime_ns).text);
    fprintf(out, "%*s", (int)fr_max(ADVICE_COLUMN - used, 1), "");
    fr_text_wrap(out, ADVICE_COLUMN, text);
}

static void print_findings(const fr_report *report, FILE *out)
{
    const fr_findings *findings = &report->findings;
    if (!findings->list.count) {
        if (!report->ending.blocked.count)
            fputs("\n  No fault was found whose cure would save 2% of the run or more.\n", out);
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
    double total_ns = fr_split_total(&report->profile.total);
    char *text = NULL;
    for (size_t i = 0, shown = 0; i < report->profile.regions.count && shown < BUSIEST; i++) {
        const fr_region_row *row = &report->profile.regions.at[i];
        if (row->kind == FR_REGION_NAMED || row->inclusive_ns < 0.01 * total_ns)
            continue;
        char *longer = fr_format("%s%s%s %s", text ? text : "", text ? ", " : "",
                                 fr_name(report->trace->source, row->name),
                                 fr_show_share(row->inclusive_ns, total_ns).text);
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
    const fr_source *source = report->trace->source;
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
    else if (blamed && *fr_name(source, blamed->module) == '/' && !blamed->line)
        FR_PUSH(
            *notes,
            fr_format(
                "%s has no source lines. If it is yours, build it with -g, which costs no speed.",
                fr_text_basename(fr_name(source, blamed->module))));
}

void fr_view_summary(const fr_report *report, const char *run, bool with_hint, FILE *out)
{
    print_heading(report, out);
    fr_view_ending(report, out);
    print_split(report, out);
    print_findings(report, out);
    print_busiest(report, out);
    fr_notes notes = fr_notes_for(report->trace);
    note_names(report, &notes);
    fr_notes_print(notes, out);
    if (with_hint)
        fprintf(out, "\n  More: forerun report %s --all\n", run);
}

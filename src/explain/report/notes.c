/* What limits the trust in a report's figures. */
#include <string.h>

#include "base/text/text.h"
#include "explain/report/results.h"

/* Shares from which on a reader would otherwise be misled: of the computing that has no names, of
 * the time lost to other processes, of the recording's cost, and of the runtime after MPI_Finalize.
 */
#define NOTABLE_UNNAMED 0.1
#define NOTABLE_PREEMPTION 0.05
#define NOTABLE_RECORDING 0.1
#define NOTABLE_TAIL 0.05

/* Says how to get better names, if those that the reader will look for are poor. */
static void note_names(fr_sentences notes, const fr_report *report)
{
    const fr_source *source = fr_trace_source(report->trace);
    double unnamed_ns = 0;
    const char *stripped = NULL;
    FR_EACH (row, report->profile.lines) {
        const fr_place *place = fr_place_at(source, row->id);
        if (!strstr(fr_name(source, place->function), "+0x"))
            continue;
        unnamed_ns += row->ns;
        stripped = stripped ? stripped : fr_text_basename(fr_name(source, place->module));
    }
    uint32_t blamed =
        report->findings.list.count ? report->findings.list.at->place : FR_PLACE_UNKNOWN;
    const char *module = fr_name(source, fr_place_at(source, blamed)->module);
    if (unnamed_ns > NOTABLE_UNNAMED * report->account.total.ns[FR_COMPUTING])
        fr_sentence(notes,
                    "%s is stripped, so its functions appear as addresses. Record an unstripped "
                    "build, or install its debug symbols first.",
                    stripped);
    else if (source->has.binaries && *module == '/' && !fr_place_at(source, blamed)->line &&
             !fr_is_system_code(source, blamed))
        fr_sentence(
            notes,
            "%s has no source lines. If it is yours, build it with -g, which costs no speed.",
            fr_text_basename(module));
}

/* Time that no finding accounts for, and that would otherwise pass for useful work. */
static void note_lost_time(fr_sentences notes, const fr_report *report)
{
    const fr_trace *trace = report->trace;
    const fr_split *split = &report->account.total;
    if (!fr_has_finding(report, "shared-core") &&
        split->preempted_ns > NOTABLE_PREEMPTION * fr_split_total(split))
        fr_sentence(
            notes,
            "Other threads or processes, such as the collector, had the ranks' cores for %s "
            "of the time. That also causes waiting, and blurs the savings.",
            fr_show_share(split->preempted_ns, fr_split_total(split)).text);
    if (report->recording_share > NOTABLE_RECORDING && report->findings.list.count)
        fr_sentence(notes, "The calls are so many that recording slowed the job. A saving includes "
                           "the recording of the calls that its fix removes.");
    const fr_location *last = NULL;
    int64_t longest_ns = (int64_t)(NOTABLE_TAIL * (double)fr_runtime_ns(trace));
    FR_EACH (location, fr_locations(trace)) {
        int64_t after_ns = fr_leave_ns(trace, location->end_event - 1) -
                           fr_leave_ns(trace, location->finalize_event);
        last = after_ns > longest_ns ? location : last;
        longest_ns = fr_max(longest_ns, after_ns);
    }
    if (last)
        fr_sentence(notes,
                    "Rank %u runs on for %s after MPI_Finalize, where no other rank can help. The "
                    "efficiencies and findings leave that out.",
                    last->rank, fr_show_time((double)longest_ns).text);
}

void fr_add_report_notes(fr_fields out, const fr_report *report)
{
    fr_sentences notes = fr_add_sentences(out, "notes", FR_TONE_NOTE);
    fr_note_trace(notes, report->trace);
    note_lost_time(notes, report);
    fr_note_locality(notes, report);
    fr_note_missed_bytes(notes, report);
    note_names(notes, report);
}

/* What limits the trust in a report's figures. */
#include <string.h>

#include "base/text/text.h"
#include "explain/report/results.h"

/* Shares from which on a reader would otherwise be misled: of the computing that has no names, and
 * of the recording's cost. */
#define NOTABLE_UNNAMED 0.1
#define NOTABLE_RECORDING 0.1

/* Says how to get better names, if those that the reader will look for are poor. */
static void note_names(fr_sentences notes, const fr_report *report)
{
    const fr_source *source = fr_trace_source(report->trace);
    double unnamed_ns = 0;
    const char *stripped = NULL;
    FR_EACH (row, report->profile.lines) {
        const fr_place *place = fr_place_at(source, row->id);
        if (!strstr(fr_name(source, place->function), "+0x") || place->traits & FR_CODE_PACKAGE)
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

void fr_add_report_notes(fr_fields out, const fr_report *report)
{
    fr_sentences notes = fr_add_sentences(out, "notes", FR_TONE_NOTE);
    fr_note_trace(notes, report->trace);
    if (report->recording_share > NOTABLE_RECORDING && report->job->findings.count)
        fr_sentence(notes,
                    "The calls are so many that recording slowed the job. The shares saved are "
                    "those of the job without it, so the times are too long in proportion.");
    fr_note_locality(notes, report);
    fr_note_missed_bytes(notes, report);
    note_names(notes, report);
}

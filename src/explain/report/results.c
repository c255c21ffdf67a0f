#include "explain/report/results.h"

#include <string.h>

static fr_report_part *const first_screen[] = {
    fr_add_job,          fr_add_headline,    fr_add_ending,      fr_add_steps,
    fr_add_losses,       fr_add_findings,    fr_add_unexplained, fr_add_step_line,
    fr_add_busiest_line, fr_add_memory_line, fr_add_files_line,  fr_add_devices_line,
    fr_add_tasks_line,   fr_add_energy_line, fr_add_report_notes};

static const struct {
    const char *name;
    fr_report_part *add;
    bool needs_events; /* people do not see it for a profile, which has only sums */
} sections[] = {
    {"function", fr_add_functions, false},
    {"line", fr_add_lines, false},
    {"path", fr_add_call_paths, false},
    {"site", fr_add_sites, false},
    {"library", fr_add_libraries, true},
    {"instructions", fr_add_instructions, true},
    {"rank", fr_add_ranks, true},
    {"messages", fr_add_messages, true},
    {"files", fr_add_files, true},
    {"load", fr_add_load, true},
    {"load", fr_add_metrics, true},
    {"memory", fr_add_memory, true},
    {"devices", fr_add_devices, true},
    {"tasks", fr_add_tasks, true},
    {"energy", fr_add_energy, true},
    {"locality", fr_add_locality, true},
    {"waits", fr_add_waits, true},
    {"critical-path", fr_add_critical_path, true},
    {"efficiency", fr_add_efficiency, false},
};

unsigned fr_report_section(const char *name)
{
    unsigned bits = 0;
    for (size_t i = 0; i < FR_COUNT(sections); i++)
        bits |= (unsigned)(strcmp(sections[i].name, name) == 0) << i;
    return bits;
}

void fr_describe_report(fr_fields out, const void *subject)
{
    const fr_report_view *view = subject;
    const fr_report *report = view->report;
    for (size_t i = 0; i < FR_COUNT(first_screen); i++)
        first_screen[i](out, report);
    if (view->has_hint)
        fr_sentence(fr_add_sentences(out, NULL, FR_TONE_HINT),
                    "More: forerun report %s %s, or --html FILE", view->run,
                    report->findings.list.count && report->findings.list.at->path ? "--files --load"
                                                                                  : "--all");
    unsigned wanted = view->sections;
    if (wanted & FR_ALL_SECTIONS || fr_is_for_page(out))
        wanted |= ~(report->tasks.kinds.count ? 0 : fr_report_section("tasks"));
    for (size_t i = 0; i < FR_COUNT(sections); i++) {
        fr_fields section =
            fr_shown_if(out, wanted >> i & 1 && (fr_trace_has(report->trace).event_times ||
                                                 !sections[i].needs_events));
        if (fr_is_used(section))
            sections[i].add(section, report);
    }
}

/* A report as a result. Released fields are never renamed or removed: docs/json.md lists them. */
#ifndef FR_EXPLAIN_REPORT_RESULTS_H
#define FR_EXPLAIN_REPORT_RESULTS_H

#include "explain/fields.h"
#include "explain/job/job.h"

typedef struct {
    const fr_report *report;
    const char *run; /* what the user would type to name the run again */
    unsigned sections; /* that the text has after its first screen; JSON and pages have all */
    bool has_hint; /* of how to see more */
} fr_report_view;

enum { FR_ALL_SECTIONS = 1 << 30 /* but those that have nothing to say of most jobs */ };

/* The bit of the section with that name, or 0. */
unsigned fr_report_section(const char *name);
/* Takes an fr_report_view. */
fr_describer fr_describe_report;

/* The parts, each in the file of its topic. */
typedef void fr_report_part(fr_fields out, const fr_report *report);

/* Of the first screen. A line may be none. */
fr_report_part fr_add_job, fr_add_headline, fr_add_ending, fr_add_steps, fr_add_losses,
    fr_add_findings, fr_add_unexplained, fr_add_step_line, fr_add_busiest_line, fr_add_memory_line,
    fr_add_files_line, fr_add_devices_line, fr_add_tasks_line, fr_add_energy_line,
    fr_add_report_notes;
void fr_note_locality(fr_sentences notes, const fr_report *report);
void fr_note_missed_bytes(fr_sentences notes, const fr_report *report);

/* The sections. */
fr_report_part fr_add_functions, fr_add_lines, fr_add_call_paths, fr_add_sites, fr_add_libraries,
    fr_add_instructions, fr_add_memory, fr_add_ranks, fr_add_messages, fr_add_files, fr_add_load,
    fr_add_metrics, fr_add_devices, fr_add_tasks, fr_add_energy, fr_add_locality, fr_add_waits,
    fr_add_critical_path, fr_add_efficiency;

/* A share of the time of all threads. */
static inline fr_value fr_share_of_all(const fr_report *report, double ns)
{
    return fr_part_of(ns, fr_split_total(&report->account.total));
}

/* losses.c: whether the steps beside the longest matter. */
bool fr_has_several_steps(const fr_whole_job *job);
/* How many rows people see in its table of programs. */
size_t fr_count_programs(const fr_whole_job *job);
/* summary.c: what is wrong and what to do, after the program's name if there are several. The
 * caller frees it. */
char *fr_job_finding_advice(const fr_whole_job *job, const fr_job_finding *finding);

/* code.c: the first returns whether it has named any phase. */
bool fr_add_phases_line(fr_fields out, const fr_report *report);
void fr_set_code_mix(fr_fields out, const fr_report *report, const fr_code_mix *mix);
/* memory.c: whether the process and those that share its limit have come near that. */
bool fr_is_nearly_full(const fr_report *report, size_t process);
/* ending.c: such as "SIGKILL". */
fr_label fr_signal_name(uint32_t signal);

/* profile.c */
const char *fr_region_kind_name(fr_region_kind kind);
char *fr_describe_region(const fr_source *source, const fr_region_row *region);

#endif

/* A report as text and as JSON. */
#ifndef FR_EXPLAIN_REPORT_RESULTS_H
#define FR_EXPLAIN_REPORT_RESULTS_H

#include <stdio.h>

#include "base/text/units.h"
#include "explain/report/report.h"

typedef enum {
    FR_SHOW_FUNCTIONS = 1,
    FR_SHOW_LINES = 2,
    FR_SHOW_SITES = 4,
    FR_SHOW_RANKS = 8,
    FR_SHOW_MESSAGES = 16,
    FR_SHOW_WAITS = 32,
    FR_SHOW_PATH = 64,
    FR_SHOW_EFFICIENCY = 128,
    FR_SHOW_FILES = 256,
    FR_SHOW_LOAD = 512,
    FR_SHOW_CALL_PATHS = 1024,
    FR_SHOW_DEVICES = 2048,
    FR_SHOW_ENERGY = 4096,
    FR_SHOW_LOCALITY = 8192,
    FR_SHOW_ALL = 16383,
    FR_SHOW_TASKS = 16384, /* among all, if there are any */
} fr_sections;

/* The first screen. `run` is what the user would type to name the run again. */
void fr_view_summary(const fr_report *report, const char *run, bool with_hint, FILE *out);
/* Each table has at most `top` rows. */
void fr_view_sections(const fr_report *report, unsigned sections, size_t top, FILE *out);
void fr_view_report_json(const fr_report *report, FILE *out);

/* For the views themselves. */

/* ending.c: how an unfinished job ended, and where its ranks were. */
void fr_view_ending(const fr_report *report, FILE *out);
/* messages.c */
void fr_view_messages(const fr_report *report, size_t top, FILE *out);

typedef FR_VEC(char *) fr_notes;
/* files.c, load.c and files_json.c */
struct json_t;
void fr_view_files(const fr_report *report, size_t top, FILE *out);
/* For the first screen, if files take long enough. */
void fr_view_files_line(const fr_report *report, FILE *out);
const char *fr_file_error_text(uint8_t number);
void fr_view_load(const fr_report *report, size_t top, FILE *out);
void fr_note_missed_bytes(const fr_report *report, fr_notes *notes);
void fr_add_files_json(struct json_t *result, const fr_report *report);
void fr_add_load_json(struct json_t *result, const fr_report *report);

/* paths.c, devices.c, tasks.c, energy.c and locality.c. A line is for the first screen, and may be
 * none. */
void fr_view_call_paths(const fr_report *report, size_t top, FILE *out);
void fr_add_call_paths_json(struct json_t *result, const fr_report *report);
void fr_view_devices(const fr_report *report, size_t top, FILE *out);
void fr_view_devices_line(const fr_report *report, FILE *out);
void fr_add_devices_json(struct json_t *result, const fr_report *report);
void fr_view_tasks(const fr_report *report, size_t top, FILE *out);
void fr_view_tasks_line(const fr_report *report, FILE *out);
void fr_add_tasks_json(struct json_t *result, const fr_report *report, size_t top);
void fr_view_metrics(const fr_report *report, size_t top, FILE *out);
void fr_view_energy(const fr_report *report, size_t top, FILE *out);
void fr_view_energy_line(const fr_report *report, FILE *out);
void fr_add_metrics_json(struct json_t *result, const fr_report *report);
void fr_add_energy_json(struct json_t *result, const fr_report *report);
void fr_view_locality(const fr_report *report, size_t top, FILE *out);
void fr_note_locality(const fr_report *report, fr_notes *notes);
void fr_add_locality_json(struct json_t *result, const fr_report *report);
const char *fr_region_kind_name(fr_region_kind kind);

/* notes.c: what limits the trust in a trace's figures, as sentences. */
fr_notes fr_notes_for(const fr_trace *trace);
/* summary.c: those, and all others of the first screen. */
fr_notes fr_summary_notes(const fr_report *report);
/* Each of these releases the notes. */
void fr_notes_print(fr_notes notes, FILE *out);
struct json_t *fr_notes_json(fr_notes notes);

#endif

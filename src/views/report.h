/* A report as text and as JSON. */
#ifndef FR_VIEWS_REPORT_H
#define FR_VIEWS_REPORT_H

#include <stdio.h>

#include "findings/report.h"

typedef enum {
    FR_SHOW_FUNCTIONS = 1,
    FR_SHOW_LINES = 2,
    FR_SHOW_SITES = 4,
    FR_SHOW_RANKS = 8,
    FR_SHOW_MESSAGES = 16,
    FR_SHOW_WAITS = 32,
    FR_SHOW_PATH = 64,
    FR_SHOW_EFFICIENCY = 128,
    FR_SHOW_ALL = 255,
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
/* notes.c: what limits the trust in a trace's figures, as sentences. */
fr_notes fr_notes_for(const fr_trace *trace);
/* Each of these releases the notes. */
void fr_notes_print(fr_notes notes, FILE *out);
struct json_t *fr_notes_json(fr_notes notes);

#endif

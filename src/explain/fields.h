/* What the results of several commands say in the same way. */
#ifndef FR_EXPLAIN_FIELDS_H
#define FR_EXPLAIN_FIELDS_H

#include "explain/time/account.h"
#include "present/result.h"

/* FR_NULL for the empty name. */
fr_value fr_named(const fr_source *source, uint32_t name);
/* The name of a process's host. */
fr_value fr_host_of(const fr_source *source, size_t process);
/* Sets where, function, source, line and module. With a label, people see the first. */
void fr_set_place(fr_fields out, const char *label, const fr_source *source, uint32_t place);
/* Sets the call and its place. With a label, people see both as one text. */
void fr_set_site(fr_fields out, const char *label, const fr_source *source, uint32_t site);
/* A time that only a source with the times of events can tell. */
fr_value fr_timed(const fr_trace *trace, double ns);
/* For a page's charts: the name and the colour of each activity. */
void fr_add_activity_colours(fr_fields out);

/* notes.c: what limits the trust in any figure of the trace. */
void fr_note_trace(fr_sentences notes, const fr_trace *trace);
/* For a command that looks at one MPI job of a run. */
void fr_note_step(fr_sentences notes, const fr_source *source);

#endif

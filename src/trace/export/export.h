/* A source in other tools' formats. A format is one file or folder here, and a row in export.c. */
#ifndef FR_TRACE_EXPORT_EXPORT_H
#define FR_TRACE_EXPORT_EXPORT_H

#include <signal.h>

#include "base/system/progress.h"
#include "trace/trace.h"

typedef struct fr_export_job fr_export_job;

typedef struct {
    const char *name;
    const char *ending; /* of the paths that suggest it */
    bool is_folder;
    bool needs_events; /* so a profile will not do */
    /* An earlier export in this format is known by how the file starts, or else by the function. */
    const char *start;
    bool (*recognises)(const char *path);
    /* Writes to job->out, or into the empty job->folder. If it needs events, the survey is done.
     * Returns -1 and fills err, or 0. */
    int (*write)(fr_export_job *job, fr_error *err);
} fr_export_format;

extern const fr_export_format fr_export_otf2, fr_export_perfetto, fr_export_folded, fr_export_csv;
/* Ends in NULL. */
extern const fr_export_format *const fr_export_formats[];

/* In any letter case. Both return NULL if there is none. */
const fr_export_format *fr_export_format_named(const char *name);
const fr_export_format *fr_export_format_for(const char *path);

typedef struct {
    const fr_export_format *format;
    const char *path; /* "-" is standard output */
    bool force;
    fr_window window;
    fr_progress progress;
    const volatile sig_atomic_t *stop; /* gives up once this is set; may be NULL */
} fr_export_request;

typedef struct {
    uint64_t events, size_bytes;
    fr_texts notes; /* what the user must know */
} fr_export_result;

/* Whether the path may be written, which fr_export checks too. Only an earlier export may be
 * replaced. Returns -1 and fills err if not. */
int fr_export_check(const fr_export_request *request, fr_error *err);

/* Takes over `source`. The path gets the whole export, or stays as it was. Returns -1 and fills
 * err, or 0. Either way, the caller frees the result's notes. */
int fr_export(fr_source *source, fr_export_request *request, fr_export_result *result,
              fr_error *err);

#endif

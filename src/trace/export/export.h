/* A source in other tools' formats. A format is one file or folder here, and a row in export.c. */
#ifndef FR_TRACE_EXPORT_EXPORT_H
#define FR_TRACE_EXPORT_EXPORT_H

#include <signal.h>

#include "base/system/progress.h"
#include "trace/trace.h"

typedef struct fr_export_job fr_export_job;

typedef struct {
    const char *name;
    const char *endings[3]; /* of the paths that suggest it */
    bool is_folder;
    bool needs_events; /* so a profile will not do */
    /* Whether a file or folder, as `is_folder` says, was written in this format by Forerun. */
    bool (*recognises)(const char *path);
    /* Writes to job->out, or into the empty job->folder. Returns -1 and fills err, or 0. */
    int (*write)(fr_export_job *job, fr_error *err);
} fr_export_format;

extern const fr_export_format fr_export_otf2, fr_export_perfetto, fr_export_folded, fr_export_csv;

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
    FR_VEC(char *) notes; /* what the user must know */
} fr_export_result;

/* Whether the path may be written, which fr_export checks too. Returns -1 and fills err if not. */
int fr_export_check(const fr_export_request *request, fr_error *err);

/* Takes over `source`. The path gets the whole export, or stays as it was. Returns -1 and fills
 * err, or 0. Either way, release the result with fr_export_result_free. */
int fr_export(fr_source *source, fr_export_request *request, fr_export_result *result,
              fr_error *err);
void fr_export_result_free(fr_export_result *result);

#endif

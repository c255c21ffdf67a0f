/* Where an export goes. It is written beside its path as a draft, which is then renamed. */
#ifndef FR_TRACE_EXPORT_TARGET_H
#define FR_TRACE_EXPORT_TARGET_H

#include "base/system/save.h"
#include "trace/export/export.h"

typedef struct {
    char *path, *draft; /* NULL for standard output */
    FILE *out; /* NULL for a folder */
} fr_export_target;

/* Whether it is a folder, and each name in it fits the pattern, which is as FNM_EXTMATCH has it. */
bool fr_folder_holds_only(const char *path, const char *pattern);

/* Each of these returns -1 and fills err, or 0. */
int fr_target_open(fr_export_target *target, const fr_export_request *request, fr_error *err);
int fr_target_commit(fr_export_target *target, const fr_export_request *request,
                     uint64_t *size_bytes, fr_error *err);
/* Words a failure to write, with that errno. */
int fr_target_fail(const fr_export_request *request, int error, fr_error *err);

/* Removes the draft, if it is still there. */
void fr_target_close(fr_export_target *target);

#endif

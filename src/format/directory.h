/* A run on disk: a directory with one job file, and one events file for each collector. */
#ifndef FR_FORMAT_DIRECTORY_H
#define FR_FORMAT_DIRECTORY_H

#include "format/chunk.h"

#define FR_JOB_FILE "job"
#define FR_EVENTS_SUFFIX ".events"

typedef enum {
    FR_CLAIM_FAILED = -1,
    FR_CLAIM_OURS, /* created, or already stamped with the same key */
    FR_CLAIM_OTHER_RUN,
    FR_CLAIM_NOT_A_RUN,
} fr_claim;

/* Creates the run at `path` with `records` in its job file, or joins it. Safe when many processes
 * on many hosts do so at once. With `replace`, a run with another key is removed; nothing else
 * ever is. */
fr_claim fr_run_claim(const char *path, uint64_t key, const fr_bytes *records, bool replace,
                      fr_error *err);

/* Creates a new events file for this host. Returns its descriptor, or -1 with errno set. */
int fr_run_create_events(const char *path, uint64_t key, const char *host);

bool fr_run_is_events_file(const char *name);

/* Removes a run to which no events file was added. Returns whether it did. */
bool fr_run_remove_if_empty(const char *path);

#endif

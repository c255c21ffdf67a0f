/* A run on disk: a directory with one job file, and one events file for each collector. */
#ifndef FR_FORMAT_DIRECTORY_H
#define FR_FORMAT_DIRECTORY_H

#include "format/chunk.h"

#define FR_JOB_FILE "job"
#define FR_EVENTS_SUFFIX ".events"
/* Beside STEM.events, a long recording has STEM.slice3.part, STEM.tail7.part and STEM.totals.part.
 */
#define FR_PART_SUFFIX ".part"
#define FR_SLICE_PART "slice"
#define FR_TAIL_PART "tail"
#define FR_TOTALS_PART "totals"
/* A sweep's run has the first suffix until it has ended well, and the second if it has not. */
#define FR_PARTIAL_SUFFIX ".partial"
#define FR_FAILED_SUFFIX ".failed"
#define FR_DEFAULT_BUDGET_BYTES UINT64_C(2000000000)

typedef enum {
    FR_CLAIM_FAILED = -1,
    FR_CLAIM_OURS, /* created, or already stamped with the same key */
    FR_CLAIM_OTHER_RUN,
    FR_CLAIM_NOT_A_RUN,
    FR_CLAIM_LIVE_RUN, /* another, which was to be replaced but is still being recorded */
} fr_claim;

/* Creates the run at `path` with `records` in its job file, or joins it. Safe when many processes
 * on many hosts do so at once. With `replace`, a run with another key is removed; nothing else
 * ever is. */
fr_claim fr_run_claim(const char *path, uint64_t key, const fr_bytes *records, bool replace,
                      fr_error *err);

/* Whether a collector or a `record` still works on the run. This may take a second to tell. */
bool fr_run_is_live(const char *path);
/* Inside a launcher, the collector's channel for a rank's recording under `name`, after
 * `generation` earlier ones. */
uint64_t fr_run_channel(const char *name, uint32_t generation);
/* The ranks that have recorded to the run on this host, with `record` inside the launcher. */
fr_ids fr_run_read_tasks(const char *path, uint64_t key);
void fr_run_add_tasks(const char *path, uint64_t key, const uint32_t *ranks, size_t count);

/* Creates a new events file for this host. Returns its descriptor, or -1 with errno set. Sets
 * *stem, which the caller frees, to its path without the suffix. */
int fr_run_create_events(const char *path, uint64_t key, const char *host, char **stem);
/* The size of the other files that this host has written to the run under the same key. */
uint64_t fr_run_host_bytes(const char *stem);

typedef struct {
    int64_t wall_ns;
    uint64_t budget_bytes;
} fr_job_settings;
/* Defaults, if the job file cannot be read. */
fr_job_settings fr_run_read_settings(const char *path);

/* Adds records to the job file, if that is still the one with `key`. One process does so, and
 * counts `serial` from 1. */
void fr_run_add_to_job(const char *path, uint64_t key, uint32_t serial, const fr_bytes *records);
/* When a file of the run was last written, by the wall clock; 0 if there is none. */
int64_t fr_run_written_ns(const char *path);
/* Whether the run is there, and is so new that its first events may be yet to come. */
bool fr_run_is_starting(const char *path);

/* Only the names that a collector gives: the user may keep files of their own in a run. */
bool fr_run_is_events_file(const char *name);
bool fr_run_is_part_file(const char *name);

/* Removes a run to which no events file was added, and puts back one that it was to replace.
 * Returns whether it did. */
bool fr_run_remove_if_empty(const char *path);
/* Removes all that Forerun has written, and then the folder if that is empty. Returns as rmdir
 * does.
 */
int fr_run_remove(const char *path);

#endif

/* A sweep on disk. The file `sweep` has its command. A run is recorded as STEM.partial, and renamed
 * to STEM.run or STEM.failed when it ends, so that whatever is interrupted leaves no false result.
 * STEM.log has what it printed. */
#ifndef FR_RECORD_LAUNCH_SWEEP_FOLDER_H
#define FR_RECORD_LAUNCH_SWEEP_FOLDER_H
#include "record/launch/grid.h"

#define FR_RUN_SUFFIX ".run"
#define FR_LOG_SUFFIX ".log"

/* Fails unless the folder is absent, empty, or this sweep's. Changes nothing. */
int fr_sweep_folder_check(const char *folder, const fr_sweep_grid *grid, char *const *command,
                          fr_error *err);
/* Checks it, creates it, and keeps other sweeps out where the file system has locks. Returns a
 * descriptor to close at the end, or -1. */
int fr_sweep_folder_claim(const char *folder, const fr_sweep_grid *grid, char *const *command,
                          fr_error *err);

/* The caller frees it. Repetitions count from 1. */
char *fr_sweep_stem(const char *folder, const fr_sweep_grid *grid, size_t point,
                    uint32_t repetition);
bool fr_sweep_has(const char *stem, const char *suffix);
/* Removes what an earlier attempt has left, and returns the descriptor of a new log, or -1. */
int fr_sweep_prepare(const char *stem, fr_error *err);
/* Gives the partial run its final suffix. */
int fr_sweep_settle(const char *stem, const char *suffix, fr_error *err);
/* The log's last line that has words, printable, or "". The caller frees it. */
char *fr_sweep_last_words(const char *stem);
/* A run has used this file, so a later sweep refuses to resume once it has changed. A file that is
 * newer than the sweep's start, `since_ns` by the wall clock, is the command's own work. Returns
 * whether it was not noted before. */
bool fr_sweep_note_program(const char *folder, const char *program, int64_t since_ns);

#endif

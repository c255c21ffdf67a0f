/* Chooses and creates the directory of a new run. */
#ifndef FR_LAUNCH_NAMING_H
#define FR_LAUNCH_NAMING_H

#include "base/error.h"
#include "format/varint.h"

/* `output` with %j expanded, or without one a name after the program. The caller frees it. */
char *fr_run_name(const char *output, char *const *program);

/* Claims `name`, or if that is taken, the next free one of name-2.run, name-3.run and so on. With
 * `force`, another run of that name is replaced. Returns the name, which the caller frees. */
char *fr_claim_free_name(const char *name, uint64_t key, const fr_bytes *records, bool force,
                         fr_error *err);

#endif

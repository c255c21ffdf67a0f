/* Records one command. For `record` and `demo`. */
#ifndef FR_CLI_RECORD_H
#define FR_CLI_RECORD_H

#include "format/varint.h"

typedef struct {
    const char *output; /* or NULL */
    const char *sampler;
    uint64_t budget_bytes; /* 0 for the default */
    bool force;
    fr_bytes records; /* for the job file; fr_record_job releases them */
    char *const *command;
} fr_record_request;

/* Returns the exit status. Sets *run to the run's path, which the caller frees, or to NULL if
 * nothing was recorded. */
int fr_record_job(fr_record_request *request, char **run);

#endif

/* Records one command. For `record`, `sweep` and `demo`. */
#ifndef FR_CLI_RECORD_H
#define FR_CLI_RECORD_H

#include "base/noise.h"
#include "cli/command.h"
#include "format/varint.h"

typedef struct {
    const char *output; /* or NULL */
    const char *sampler;
    fr_noise noise;
    uint64_t budget_bytes; /* 0 for the default */
    bool force;
    fr_texts parameters; /* a name, its value, and so on; fr_record_job releases them */
    char *const *command;
    bool was_interrupted; /* is set if SIGINT has ended the command */
} fr_record_request;

/* Returns the exit status. Sets *run to the run's path, which the caller frees, or to NULL if
 * nothing was recorded. */
int fr_record_job(fr_record_request *request, char **run);

void fr_record_add_parameter(fr_record_request *request, const char *name, const char *value);
/* Both return 0, or the status of a usage error. */
int fr_read_budget(const fr_command *command, const char *value, fr_record_request *request);
int fr_read_sampler(const fr_command *command, const char *value, fr_record_request *request);
/* Says why a program cannot be found, and returns the status that a shell would. */
int fr_refuse_program(const char *word);

#endif

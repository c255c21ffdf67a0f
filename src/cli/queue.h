/* What the options of `forerun queue` ask for. */
#ifndef FR_CLI_QUEUE_H
#define FR_CLI_QUEUE_H

#include "cli/output.h"
#include "queue/study.h"

typedef struct {
    fr_queue_question question; /* its rules, cores and placements */
    uint32_t nodes;
    const char *machine, *columns, *schedule_path;
    fr_slowdowns slowdowns;
    fr_option_list slowdown_paths;
    fr_insensitive_jobs insensitive;
    fr_output output;
    bool prints_machine;
} fr_queue_request;

extern const fr_option fr_queue_options[];

/* Returns 0, or the status of a usage error. Free the request either way. */
int fr_queue_request_read(const fr_arguments *arguments, fr_queue_request *wanted);
void fr_queue_request_free(fr_queue_request *wanted);

#endif

/* What `forerun report` shares with its helper for --distributed. */
#ifndef FR_CLI_REPORT_H
#define FR_CLI_REPORT_H

#include "cli/input.h"
#include "cli/output.h"
#include "explain/report/report.h"

typedef struct {
    const char *path;
    unsigned sections;
    fr_selection selection;
    fr_output output;
    bool no_source, is_distributed;
    double cache_bytes; /* or 0 */
    const char *library; /* or NULL */
    fr_advice *advice; /* from fr_report_prepare, for its caller to free */
} fr_report_request;

/* Each returns an exit status, after saying what is wrong. */
int fr_report_read(const fr_arguments *arguments, fr_report_request *wanted);
/* Reads and checks what else the command needs, before the long work. */
int fr_report_prepare(fr_report_request *wanted);
/* Gives the report its job, and prints it. */
int fr_report_present(fr_report *report, const fr_report_request *wanted);
/* The whole command, in this process. */
int fr_report_alone(fr_report_request *wanted);

#endif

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
} fr_report_request;

/* Each returns an exit status, after saying what is wrong. */
int fr_report_read(const fr_arguments *arguments, fr_report_request *wanted);
int fr_report_present(const fr_report *report, const fr_report_request *wanted);
/* The whole command, in this process. */
int fr_report_alone(const fr_report_request *wanted);

#endif

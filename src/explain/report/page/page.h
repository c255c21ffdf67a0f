/* A report as a page, with a timeline. */
#ifndef FR_EXPLAIN_REPORT_PAGE_PAGE_H
#define FR_EXPLAIN_REPORT_PAGE_PAGE_H

#include "explain/report/results.h"
#include "present/html/page.h"

typedef struct {
    const char *run; /* what the user would type to name the run again; printable */
    bool with_source; /* lines of the program's source files, where those can be read */
    size_t limit_bytes; /* 500,000 or more */
} fr_report_page_options;

/* The whole file, which the caller frees. */
char *fr_report_page(const fr_report *report, fr_report_page_options options);

#endif

/* Results as pages. Each returns a whole file of at most `limit_bytes`, which the caller frees. */
#ifndef FR_EXPLAIN_REPORT_PAGE_PAGES_H
#define FR_EXPLAIN_REPORT_PAGE_PAGES_H
#include "explain/compare/comparison.h"
#include "explain/report/report.h"
#include "fit/model/grid.h"
#include "present/html/page.h"

typedef struct {
    const char *run; /* what the user would type to name the run again; printable */
    bool with_source; /* lines of the program's source files, where those can be read */
    size_t limit_bytes; /* 500,000 or more */
} fr_report_page_options;

char *fr_report_page(const fr_report *report, fr_report_page_options options);
/* `gate` is the fraction of --fail-above, or NaN. */
char *fr_comparison_page(const fr_comparison *comparison, double gate, size_t limit_bytes);
/* `subject` names the inputs, and is printable. */
char *fr_study_page(const fr_grid *grid, const char *subject, size_t limit_bytes);

#endif

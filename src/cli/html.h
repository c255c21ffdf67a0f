/* The --html and --force options, for every command that has a page. */
#ifndef FR_CLI_HTML_H
#define FR_CLI_HTML_H
#include "cli/command.h"
#include "explain/report/page/pages.h"

#define FR_FORCE_HELP "Replace the file of --html if it exists."

typedef struct {
    const char *path; /* NULL if no page is wanted */
    bool force;
} fr_html_request;

/* Each returns 0, or the exit status after saying why. Check before the work, so that a refusal
 * comes at once. */
int fr_html_check(fr_html_request wanted);
/* Takes over the page. */
int fr_html_save(fr_html_request wanted, char *page);

#endif

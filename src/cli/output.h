/* The options --json, --top, --html and --force, and the output that they ask for. */
#ifndef FR_CLI_OUTPUT_H
#define FR_CLI_OUTPUT_H
#include "cli/command.h"
#include "present/html/page.h"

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

/* What --json, --top, --html and --force ask for, as far as the command has them. */
typedef struct {
    bool as_json;
    uint32_t top;
    fr_html_request html;
} fr_output;

/* `top` is the default. Returns 0, or the exit status after saying why. */
int fr_read_output(const fr_arguments *arguments, uint32_t top, fr_output *output);
/* Prints the result, and if a page is wanted, saves the one of that folder in web/. Returns as
 * fr_read_output does. */
int fr_present(fr_output output, const char *folder, fr_describer *describe, const void *subject);

#endif

#include "cli/output.h"

#include <stdio.h>

#include "base/system/save.h"
#include "base/text/units.h"

static const fr_file_kind page_file = {"--html", "a page", "*.htm?(l)", " - Forerun</title>"};

int fr_html_check(fr_html_request wanted)
{
    fr_error err;
    return wanted.path && fr_save_check(wanted.path, &page_file, wanted.force, &err) != 0
               ? fr_say_error("%s", err.text)
               : 0;
}

int fr_html_save(fr_html_request wanted, char *page)
{
    fr_error err;
    int failed = fr_save_text(page, wanted.path, &page_file, wanted.force, &err);
    fflush(stdout);
    if (failed)
        fr_say("%s", err.text);
    else
        fr_say("wrote %s (%s)", wanted.path, fr_show_bytes((double)strlen(page)).text);
    free(page);
    return failed ? FR_EXIT_ERROR : 0;
}

int fr_read_output(const fr_arguments *arguments, uint32_t top, fr_output *output)
{
    *output = (fr_output){.top = top};
    FR_EACH (given, arguments->options) {
        const char *name = arguments->command->options[given->option].name;
        output->as_json |= strcmp(name, "json") == 0;
        output->html.force |= strcmp(name, "force") == 0;
        if (strcmp(name, "html") == 0)
            output->html.path = given->value;
        if (strcmp(name, "top") == 0 && fr_read_count(arguments, given, &output->top) != 0)
            return FR_EXIT_USAGE;
    }
    return 0;
}

int fr_present(fr_output output, const char *folder, fr_describer *describe, const void *subject)
{
    fr_print_result(describe, subject, output.as_json, output.top, stdout);
    if (!output.html.path)
        return 0;
    fr_page page = fr_page_of(folder, describe, subject, true, FR_PAGE_ROWS);
    return fr_html_save(output.html, fr_page_fitted(page, FR_PAGE_LIMIT_BYTES));
}

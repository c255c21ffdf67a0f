#include "cli/html.h"

#include <stdio.h>

#include "base/system/save.h"
#include "base/text/units.h"

static const fr_file_kind page_file = {"--html", "a page", "*.htm?(l)", " - Forerun</title>"};

int fr_html_check(fr_html_request wanted)
{
    fr_error err;
    if (!wanted.path || fr_save_check(wanted.path, &page_file, wanted.force, &err) == 0)
        return 0;
    fr_say("%s", err.text);
    return FR_EXIT_ERROR;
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

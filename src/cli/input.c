#include "cli/input.h"

#include <malloc.h>

#include "base/system/clock.h"
#include "base/text/quantity.h"
#include "trace/build/load.h"
#include "trace/read/open.h"

/* Either end may be left out. */
static int read_window(const fr_command *command, const char *text, fr_window *window)
{
    FR_AUTO char *from = fr_copy_text(text);
    char *to = strchr(from, ':');
    double from_ns = 0, to_ns = 1e18;
    if (to)
        *to++ = '\0';
    bool sound = to && (!*from || fr_parse_time(from, &from_ns)) &&
                 (!*to || fr_parse_time(to, &to_ns)) && from_ns + 1 <= to_ns;
    if (!sound)
        return fr_usage_error(
            command, "--window needs a start and a later end, such as 10s:20s or 1h:, not `%s`",
            text);
    *window = (fr_window){(int64_t)from_ns, (int64_t)to_ns};
    return 0;
}

int fr_read_selection(const fr_arguments *arguments, fr_selection *selection)
{
    *selection = (fr_selection){0};
    FR_EACH (given, arguments->options) {
        const char *name = arguments->command->options[given->option].name;
        int status = 0;
        if (strcmp(name, "window") == 0)
            status = read_window(arguments->command, given->value, &selection->window);
        else if (strcmp(name, "step") == 0 && strcmp(given->value, "other") == 0)
            selection->step = FR_OTHER_STEP;
        else if (strcmp(name, "step") == 0)
            status = fr_read_count(arguments, given, &selection->step);
        if (status)
            return status;
    }
    return 0;
}

fr_progress *fr_terminal_progress(void)
{
    static fr_progress progress;
    progress = fr_progress_start(stderr);
    progress.due_ns = fr_now_ns() + FR_SECOND / 2;
    return progress.out ? &progress : NULL;
}

void fr_tune_memory(void)
{
    /* Large arrays are mapped, so that they grow without a copy and go back to the system. */
    mallopt(M_MMAP_THRESHOLD, 1 << 20);
    mallopt(M_TRIM_THRESHOLD, 4 << 20);
}

fr_trace *fr_load_run(const char *path, fr_selection selection)
{
    fr_tune_memory();
    fr_error err;
    fr_source *source = fr_source_open(path, selection.step, !selection.window.end_ns, &err);
    if (source)
        source->progress = fr_terminal_progress();
    fr_trace *trace = source ? fr_trace_load(source, selection.window, &err) : NULL;
    if (!trace)
        fr_say("%s", err.text);
    return trace;
}

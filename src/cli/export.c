#include <string.h>

#include "base/text/units.h"
#include "cli/input.h"
#include "trace/export/export.h"
#include "trace/read/open.h"

enum { FORMAT, OUTPUT, FORCE, WINDOW, STEP };

static const fr_option options[] = {
    [FORMAT] = {"format", 0, "NAME",
                "otf2 for Vampir, perfetto for its trace viewer, folded for flame graphs, or csv. "
                "By default the output's ending decides."},
    [OUTPUT] = {"output", 'o', "PATH",
                "Write this file, or for otf2 this folder. `-` is standard output."},
    [FORCE] = {"force", 0, NULL, "Replace an earlier export."},
    [WINDOW] = {"window", 0, "FROM:TO",
                "Export only that stretch since the start, such as 10s:20s."},
    [STEP] = {"step", 0, "N", FR_STEP_HELP},
    {0},
};

static volatile sig_atomic_t caught;

static void catch_signal(int number)
{
    caught = number;
}

/* So that the draft is removed. A second signal ends the process at once. */
static void catch_signals(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    struct sigaction before,
        action = {.sa_handler = catch_signal, .sa_flags = (int)(SA_RESETHAND | SA_RESTART)};
    for (size_t i = 0; i < FR_COUNT(numbers); i++)
        if (sigaction(numbers[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
            sigaction(numbers[i], &action, NULL);
    signal(SIGXFSZ, SIG_IGN);
}

static int read_options(const fr_arguments *arguments, fr_export_request *request)
{
    const fr_command *command = arguments->command;
    request->path = fr_option_value(arguments, OUTPUT);
    request->force = fr_option_value(arguments, FORCE);
    const char *format = fr_option_value(arguments, FORMAT);
    request->format = format ? fr_export_format_named(format) : NULL;
    if (format && !request->format)
        return fr_usage_error(command, "--format takes otf2, perfetto, folded or csv, not `%s`",
                              format);
    if (!request->path || !*request->path)
        return fr_usage_error(command, "`export` needs -o PATH");
    request->format = request->format ? request->format : fr_export_format_for(request->path);
    if (!request->format)
        return fr_usage_error(command, "`export` needs --format otf2, perfetto, folded or csv");
    return 0;
}

static int run(const fr_arguments *arguments)
{
    fr_export_request request = {.stop = &caught};
    fr_selection selection;
    if (fr_read_selection(arguments, &selection) != 0 || read_options(arguments, &request) != 0 ||
        !request.format || !request.path)
        return FR_EXIT_USAGE;
    request.window = selection.window;
    bool is_piped = strcmp(request.path, "-") == 0;
    if (!is_piped)
        request.progress = fr_progress_start(stderr);
    fr_error err;
    fr_export_result result = {0};
    /* Only the formats that analyse the run must fit it into memory. */
    bool fit_memory = !request.format->needs_events && !request.window.end_ns;
    fr_source *source =
        fr_export_check(&request, &err) == 0
            ? fr_source_open(arguments->operands[0], selection.step, fit_memory, &err)
            : NULL;
    if (!is_piped)
        catch_signals();
    int status = source && fr_export(source, &request, &result, &err) == 0 ? 0 : FR_EXIT_ERROR;
    for (size_t i = 0; i < result.notes.count && !status; i++)
        fr_say("%s", result.notes.at[i]);
    if (status) {
        fr_say("%s", err.text);
    } else if (!is_piped) {
        FR_AUTO char *path = fr_quote_path(request.path);
        printf("Wrote %s: %s, %s\n", path,
               fr_show_many(result.events, request.format->needs_events ? "event" : "stack").text,
               fr_show_bytes((double)result.size_bytes).text);
    }
    fr_texts_free(&result.notes);
    if (status && caught)
        raise(caught);
    return status;
}

const fr_command fr_command_export = {
    "export", "RUN", "Write a run as OTF2, a Perfetto trace, folded stacks or CSV.", options, 1, 1,
    false,    run};

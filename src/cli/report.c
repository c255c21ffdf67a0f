#include "cli/report.h"

#include "base/text/quantity.h"
#include "explain/job/job.h"
#include "explain/report/page/page.h"
#include "trace/read/run.h"

/* The options up to ALL are named after the sections that they add. */
enum {
    PROFILE,
    INSTRUCTIONS,
    MESSAGES,
    FILES,
    LOAD,
    MEMORY,
    DEVICES,
    TASKS,
    ENERGY,
    LOCALITY,
    WAITS,
    CRITICAL_PATH,
    EFFICIENCY,
    ALL,
    TOP,
    WINDOW,
    STEP,
    HTML,
    FORCE,
    NO_SOURCE,
    DISTRIBUTED,
    CACHE,
    LIBRARY,
    ENCODING,
    JSON
};
enum { USUAL_TOP = 15 };

static const fr_option options[] = {
    [PROFILE] = {"profile", 0, "BY",
                 "Add the time by function, line, site, rank, path or library. May be repeated."},
    [INSTRUCTIONS] = {"instructions", 0, NULL,
                      "Add each function's kinds of instructions, and its time in the kernel."},
    [MESSAGES] = {"messages", 0, NULL, "Add the communication matrix and the message sizes."},
    [FILES] = {"files", 0, NULL, "Add the I/O by file, call site, file system and rank."},
    [LOAD] = {"load", 0, NULL,
              "Add the system load of ranks and hosts over time, and the kernel's count of bytes."},
    [MEMORY] = {"memory", 0, NULL, "Add each rank's memory over time, and what to ask for."},
    [DEVICES] = {"devices", 0, NULL, "Add the kernels and copies of accelerators."},
    [TASKS] =
        {"tasks", 0, NULL,
         "Add the tasks of libforerun-tasks: the runtime's costs, the critical path and slack."},
    [ENERGY] = {"energy", 0, NULL, "Add the energy by host and function."},
    [LOCALITY] = {"locality", 0, NULL, "Add where each thread ran, and the hardware counters."},
    [WAITS] = {"waits", 0, NULL, "Add all wait states, with the code that caused them."},
    [CRITICAL_PATH] = {"critical-path", 0, NULL, "Add the work that sets the job's length."},
    [EFFICIENCY] = {"efficiency", 0, NULL, "Add the POP efficiencies."},
    [ALL] = {"all", 0, NULL, "Add all of these."},
    [TOP] = {"top", 0, "N", "Show N rows of each table; 15 by default."},
    [WINDOW] = {"window", 0, "FROM:TO",
                "Look only at that stretch since the start, such as 10s:20s."},
    [STEP] = {"step", 0, "N",
              "Look only at that one of the steps that the report lists. `other` takes all "
              "processes outside MPI."},
    [HTML] = {"html", 0, "FILE",
              "Also write an interactive report, with a timeline, as one file of at most 10 MB."},
    [FORCE] = {"force", 0, NULL, FR_FORCE_HELP},
    [NO_SOURCE] = {"no-source", 0, NULL, "Keep the program's source lines out of that file."},
    [DISTRIBUTED] =
        {"distributed", 0, NULL,
         "Under mpirun: share the reading, the memory and the replays among the ranks."},
    [CACHE] = {"cache", 0, "SIZE",
               "With --distributed: how much of the trace a rank keeps at hand, such as 4GB."},
    [LIBRARY] = {"mpi-library", 0, "FILE",
                 "With --distributed: the launcher's libmpi.so, if it is not found."},
    [ENCODING] = FR_ENCODING_OPTION,
    [JSON] = {"json", 0, NULL, "Print JSON."},
    {0},
};

static int read_option(const fr_arguments *arguments, const fr_given_option *given,
                       fr_report_request *wanted)
{
    wanted->sections |=
        given->option == ALL ? FR_ALL_SECTIONS : fr_report_section(options[given->option].name);
    wanted->no_source |= given->option == NO_SOURCE;
    wanted->is_distributed |= given->option == DISTRIBUTED;
    if (given->option == LIBRARY)
        wanted->library = given->value;
    if (given->option == CACHE && !(fr_parse_bytes(given->value, &wanted->cache_bytes) &&
                                    wanted->cache_bytes >= 1e6 && wanted->cache_bytes <= 1e13))
        return fr_usage_error(arguments->command,
                              "--cache needs a size from 1MB to 10TB, such as 4GB, not `%s`",
                              given->value);
    if (given->option != PROFILE)
        return 0;
    if (fr_name_fits(given->value, "function line site rank path library")) {
        wanted->sections |= fr_report_section(given->value);
        return 0;
    }
    return fr_usage_error(arguments->command,
                          "--profile takes function, line, site, rank, path or library, not `%s`",
                          given->value);
}

int fr_report_read(const fr_arguments *arguments, fr_report_request *wanted)
{
    *wanted = (fr_report_request){.path = arguments->operands[0]};
    FR_EACH (option, arguments->options)
        if (read_option(arguments, option, wanted) != 0)
            return FR_EXIT_USAGE;
    if (!wanted->is_distributed && (wanted->library || wanted->cache_bytes > 0))
        return fr_usage_error(arguments->command, "--%s needs --distributed",
                              options[wanted->library ? LIBRARY : CACHE].name);
    if (fr_read_selection(arguments, &wanted->selection) != 0 ||
        fr_read_output(arguments, USUAL_TOP, &wanted->output) != 0)
        return FR_EXIT_USAGE;
    if (wanted->no_source && !wanted->output.html.path)
        return fr_usage_error(arguments->command, "--no-source needs --html");
    return 0;
}

int fr_report_prepare(fr_report_request *wanted)
{
    fr_error err;
    wanted->advice = fr_advice_load(&err);
    if (!wanted->advice)
        fr_say("%s", err.text);
    return wanted->advice && fr_html_check(wanted->output.html) == 0 ? 0 : FR_EXIT_ERROR;
}

int fr_report_present(fr_report *report, const fr_report_request *wanted)
{
    uint32_t step = wanted->selection.step;
    bool is_whole = !step && !wanted->selection.window.end_ns;
    report->job =
        fr_job_make(report, (fr_job_request){is_whole ? wanted->path : NULL, wanted->advice});
    FR_AUTO char *path = fr_quote_path(wanted->path),
                 *again = step == FR_OTHER_STEP ? fr_format("%s --step other", path)
                          : step                ? fr_format("%s --step %u", path, step)
                                                : fr_copy_text(path);
    fr_report_view view = {report, again, wanted->sections,
                           !wanted->sections && !wanted->selection.window.end_ns &&
                               !wanted->output.html.path};
    fr_print_result(fr_describe_report, &view, wanted->output.as_json, wanted->output.top, stdout);
    fr_report_page_options page = {again, !wanted->no_source, FR_PAGE_LIMIT_BYTES};
    return wanted->output.html.path
               ? fr_html_save(wanted->output.html, fr_report_page(report, page))
               : 0;
}

int fr_report_alone(fr_report_request *wanted)
{
    fr_trace *trace =
        fr_report_prepare(wanted) == 0 ? fr_load_run(wanted->path, wanted->selection) : NULL;
    fr_report *report = trace ? fr_report_make_with(trace, fr_replay_here) : NULL;
    int status = report ? fr_report_present(report, wanted) : FR_EXIT_ERROR;
    fr_report_free(report);
    fr_trace_free(trace);
    fr_advice_free(wanted->advice);
    return status;
}

static int run(const fr_arguments *arguments)
{
    fr_report_request wanted;
    if (fr_report_read(arguments, &wanted) != 0)
        return FR_EXIT_USAGE;
    return wanted.is_distributed ? fr_run_helper(arguments) : fr_report_alone(&wanted);
}

const fr_command fr_command_report = {
    "report",
    "RUN",
    "Say what holds a recorded job back, and what each fix would save. RUN is what `forerun "
    "record` has made, an OTF2 archive, or a folder of TAU's profiles.",
    options,
    1,
    1,
    false,
    run};

/* forerun-report: carries out `forerun report --distributed`. */
#include "cli/report.h"

#include "explain/distributed/pager.h"
#include "explain/distributed/replays.h"
#include "explain/distributed/session.h"

/* The linker sends Forerun's calls of free() here, and leaves those of the libraries alone. */
void __real_free(void *items);
__attribute__((used)) void __wrap_free(void *items);

void __wrap_free(void *items)
{
    if (!fr_pager_free(items))
        __real_free(items);
}

static int report_together(fr_peers world, fr_report_request *wanted)
{
    if (fr_peers_most(world, !world.rank && fr_report_prepare(wanted) != 0) > 0)
        return FR_EXIT_ERROR;
    fr_error err = {""};
    fr_session_request request = {wanted->path, wanted->selection.step, wanted->selection.window,
                                  wanted->cache_bytes, fr_terminal_progress()};
    fr_trace *trace = fr_session_load(world, &request, &err);
    if (*err.text)
        fr_say("%s", err.text);
    if (!trace)
        return *err.text ? FR_EXIT_ERROR : 0;
    fr_report *report = fr_report_make_with(trace, fr_replay_on_followers);
    /* What is made from here on may be written out, which the kernel cannot do from absent pages.
     */
    fr_pager_close();
    int status = fr_report_present(report, wanted);
    fr_report_free(report);
    fr_session_end(trace);
    return status;
}

static int run(const fr_arguments *arguments)
{
    fr_report_request wanted;
    if (fr_report_read(arguments, &wanted) != 0)
        return FR_EXIT_USAGE;
    fr_error err;
    fr_peers world = {0};
    int status = FR_EXIT_ERROR;
    fr_tune_memory();
    /* Waiting ranks give way by themselves. */
    setenv("OMPI_MCA_mpi_yield_when_idle", "0", 0);
    if (fr_peers_open(wanted.library, &world, &err) != 0)
        fr_say("%s", err.text);
    else
        status = world.size > 1 ? report_together(world, &wanted) : fr_report_alone(&wanted);
    if (world.size > 1)
        fr_advice_free(wanted.advice);
    status = fr_finish_output(status);
    fr_peers_close();
    return status;
}

int main(int argc, char **argv)
{
    fr_command command = fr_command_report;
    command.run = run;
    return fr_command_run(&command, argc, argv);
}

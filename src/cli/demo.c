#include <stdio.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/record.h"
#include "record/launch/environment.h"

enum { OUTPUT, JSON };

static const fr_option options[] = {
    [OUTPUT] = {"output", 'o', "RUN", "The directory to record to; demo.run by default."},
    [JSON] = {"json", 0, NULL, "Print the report as JSON."},
    {0},
};

/* The example is ours and stays on this host, so Open MPI's safeguards would only be in the way. */
static void prepare_launcher(void)
{
    setenv("OMPI_ALLOW_RUN_AS_ROOT", "1", 0);
    setenv("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1", 0);
    setenv("OMPI_MCA_rmaps_base_oversubscribe", "1", 0);
    setenv("PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe", 0);
    /* A batch job's launcher may spread the ranks over its hosts. */
    if (fr_is_batch_job())
        return;
    setenv("OMPI_MCA_oob_tcp_if_include", "lo", 0);
    setenv("OMPI_MCA_btl", "self,vader", 0);
    setenv("OMPI_MCA_pml", "ob1", 0);
}

static int run(const fr_arguments *arguments)
{
    const char *output = fr_option_value(arguments, OUTPUT);
    FR_AUTO char *example = fr_own_file("heat"), *path = NULL;
    char *json = fr_option_value(arguments, JSON) ? "--json" : NULL;
    fr_record_request request = {.output = output ? output : "demo.run",
                                 .sampler = "auto",
                                 .command = (char *[]){FR_MPIEXEC, "-n", "2", example, NULL}};
    if (access(example, X_OK) != 0)
        return fr_say_error(
            "the example was not built, because no mpicc was found; install or load "
            "an MPI, and configure again");
    prepare_launcher();
    fr_say("recording examples/heat.c on 2 ranks; it has two faults to find");
    if (fr_record_job(&request, &path) != 0 || !path)
        return FR_EXIT_ERROR;
    fputc('\n', stderr);
    return fr_command_run(&fr_command_report, json ? 3 : 2, (char *[]){"report", path, json, NULL});
}

const fr_command fr_command_demo = {
    "demo", "", "Record a bundled MPI example, and report on it.", options, 0, 0, false, run};

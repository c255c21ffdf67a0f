#include "cli/sweep.h"

#include <string.h>
#include <unistd.h>

#include "base/text/units.h"
#include "cli/command.h"
#include "record/launch/environment.h"
#include "record/launch/program.h"

enum { OUTPUT, PARAM, REPEAT, BUDGET, SAMPLE, DRY_RUN, JSON };

static const fr_option options[] = {
    [OUTPUT] = {"output", 'o', "DIR", "The folder for the runs and for what they print."},
    [PARAM] = {"param", 0, "NAME=V1,V2",
               "A parameter and its values, which replace {NAME} in the command. May be repeated: "
               "every combination is run."},
    [REPEAT] = {"repeat", 0, "N",
                "Run the whole grid N times; 1 by default. Three show the noise."},
    [BUDGET] = {"budget", 0, "SIZE", "The most that each run may take; 2GB by default."},
    [SAMPLE] = {"sample", 0, "HOW",
                "How to sample functions: auto (the default), perf, timer or off."},
    [DRY_RUN] = {"dry-run", 0, NULL, "Print the commands that remain to be run, and run none."},
    [JSON] = {"json", 0, NULL, "Print the runs and their states as JSON."},
    {0},
};

static int read_option(const fr_arguments *arguments, const fr_given_option *given, fr_sweep *sweep)
{
    fr_error err;
    switch (given->option) {
    case OUTPUT:
        free(sweep->folder);
        sweep->folder = fr_copy_text(given->value);
        for (char *end = strchr(sweep->folder, '\0'); end > sweep->folder + 1 && end[-1] == '/';)
            *--end = '\0';
        return 0;
    case PARAM:
        return fr_sweep_grid_add(&sweep->grid, given->value, &err) == 0
                   ? 0
                   : fr_usage_error(arguments->command, "%s", err.text);
    case REPEAT:
        return fr_read_count(arguments, given, &sweep->repetitions);
    case BUDGET:
        return fr_read_budget(arguments->command, given->value, &sweep->settings);
    case SAMPLE:
        return fr_read_sampler(arguments->command, given->value, &sweep->settings);
    default:
        *(given->option == JSON ? &sweep->json : &sweep->dry) = true;
        return 0;
    }
}

static int read_options(const fr_arguments *arguments, fr_sweep *sweep)
{
    const fr_command *command = arguments->command;
    FR_EACH (given, arguments->options) {
        int status = read_option(arguments, given, sweep);
        if (status)
            return status;
    }
    if (!sweep->folder || !*sweep->folder)
        return fr_usage_error(command, "`sweep` needs a folder for its runs, such as -o scaling");
    if (!sweep->grid.axes.count)
        return fr_usage_error(command, "`sweep` needs a parameter, such as --param p=1,2,4,8,16");
    if (fr_sweep_grid_size(&sweep->grid) * sweep->repetitions > FR_MAX_SWEEP_RUNS)
        return fr_usage_error(command, "that is over %s; give fewer values or repetitions",
                              fr_show_many(FR_MAX_SWEEP_RUNS, "run").text);
    fr_error err;
    if (fr_sweep_grid_check_command(&sweep->grid, arguments->operands, &err) != 0)
        return fr_usage_error(command, "%s", err.text);
    if (fr_is_inside_launcher() && fr_program_kind_of(arguments->operands) != FR_PROGRAM_LAUNCHER)
        return fr_usage_error(command, "each rank would run the whole sweep; put the launcher "
                                       "after `forerun sweep ... --`");
    FR_AUTO char *stray = fr_sweep_grid_stray_name(&sweep->grid, arguments->operands);
    if (stray)
        fr_say("%s is no parameter, and is passed on as it is", stray);
    return 0;
}

/* A machine that slows down over the hours then widens the noise, and bends no curve. */
static void plan(fr_sweep *sweep)
{
    for (uint32_t repetition = 1; repetition <= sweep->repetitions; repetition++)
        for (size_t point = 0; point < fr_sweep_grid_size(&sweep->grid); point++) {
            char *stem = fr_sweep_stem(sweep->folder, &sweep->grid, point, repetition);
            fr_sweep_state state =
                fr_sweep_has(stem, FR_RUN_SUFFIX) ? FR_SWEEP_KEPT : FR_SWEEP_PENDING;
            FR_PUSH(sweep->runs, (fr_sweep_run){point, repetition, stem, .state = state});
        }
}

static int carry_out(fr_sweep *sweep)
{
    char *const *command = sweep->settings.command;
    FR_AUTO char *program = fr_program_locate(command[0], false);
    if (!program && !strchr(command[0], '{') && !sweep->dry) {
        fr_refuse_program(command[0]);
        return FR_EXIT_ERROR;
    }
    fr_error err;
    int claim = (sweep->dry ? fr_sweep_folder_check
                            : fr_sweep_folder_claim)(sweep->folder, &sweep->grid, command, &err);
    if (claim < 0)
        return fr_say_error("%s", err.text);
    plan(sweep);
    int status = sweep->dry ? 0 : fr_sweep_record(sweep);
    if (!sweep->json &&
        fr_sweep_count(sweep, FR_SWEEP_RECORDED) + fr_sweep_count(sweep, FR_SWEEP_FAILED))
        putchar('\n');
    if (sweep->dry && !sweep->json)
        fr_sweep_show_plan(sweep);
    else
        fr_print_result(fr_describe_sweep, sweep, sweep->json, SIZE_MAX, stdout);
    if (!sweep->dry)
        close(claim);
    return status;
}

static int run(const fr_arguments *arguments)
{
    fr_sweep sweep = {.repetitions = 1,
                      .settings = {.sampler = "auto", .command = arguments->operands}};
    int status = read_options(arguments, &sweep);
    if (!status)
        status = carry_out(&sweep);
    FR_EACH (run, sweep.runs)
        free(run->stem);
    FR_FREE(sweep.runs.at, sweep.folder);
    fr_sweep_grid_free(&sweep.grid);
    return status;
}

const fr_command fr_command_sweep = {
    "sweep",
    "-- COMMAND...",
    "Record a command over a grid of parameters, for `forerun fit`. For example: `forerun sweep -o "
    "scaling --param p=1,2,4,8,16 --repeat 3 -- mpirun -np {p} ./app`. Give the same command again "
    "to resume, or with more values or repetitions to add to it.",
    options,
    1,
    SIZE_MAX,
    false,
    run};

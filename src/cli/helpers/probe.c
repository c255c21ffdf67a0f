/* forerun-probe: carries out `forerun probe`. */
#include "cli/probe.h"

#include "base/system/save.h"
#include "base/text/quantity.h"
#include "cli/command.h"
#include "machine/machine.h"
#include "machine/probe/probe.h"

typedef struct {
    const char *output, *library;
    bool force;
    FR_VEC(const char *) directories;
    double budget_ns;
} request;

static const fr_file_kind machine_file = {"-o", "a machine file", "*.json", "\"hosts\":"};

static void say_step(const char *step)
{
    fr_say("measuring %s", step);
}

static int save(json_t *machine, const request *wanted, fr_error *err)
{
    char *json = json_dumps(machine, JSON_INDENT(2) | JSON_REAL_PRECISION(6)),
         *text = fr_format("%s\n", json), *word = fr_quote_path(wanted->output);
    int status = fr_save_text(text, wanted->output, &machine_file, wanted->force, err);
    fr_error ignored;
    fr_machine *saved = status == 0 ? fr_machine_parse(text, wanted->output, &ignored) : NULL;
    char *doubt = saved ? fr_machine_doubt(saved) : NULL;
    if (doubt)
        fr_say("%s", doubt);
    fr_machine_free(saved);
    free(doubt);
    if (status == 0)
        fr_say("next: forerun machine %s, or forerun predict RUN --machine %s", word, word);
    free(json);
    free(text);
    free(word);
    return status;
}

static bool probe(fr_peers world, const request *wanted, fr_error *err)
{
    bool failed = fr_peers_most(world, !world.rank && fr_save_check(wanted->output, &machine_file,
                                                                    wanted->force, err) != 0) > 0;
    if (failed)
        return false;
    if (world.size < 2)
        fr_say("with one rank, no link is measured; start it as `mpirun -np 2 forerun probe`");
    fr_probe_request parts = {wanted->directories.at, wanted->directories.count, wanted->budget_ns,
                              say_step};
    json_t *machine = fr_probe_machine(world, &parts, &failed, err);
    failed = failed || (machine && save(machine, wanted, err) != 0);
    json_decref(machine);
    return !failed;
}

static int run(const fr_arguments *arguments)
{
    request wanted = {"machine.json", .budget_ns = 20e9};
    int status = 0;
    for (size_t i = 0; i < arguments->options.count && !status; i++) {
        const fr_given_option *given = &arguments->options.at[i];
        wanted.force |= given->option == FR_PROBE_FORCE;
        wanted.output = given->option == FR_PROBE_OUTPUT ? given->value : wanted.output;
        wanted.library = given->option == FR_PROBE_LIBRARY ? given->value : wanted.library;
        if (given->option == FR_PROBE_DIR)
            FR_PUSH(wanted.directories, given->value);
        if (given->option == FR_PROBE_TIME &&
            !(fr_parse_time(given->value, &wanted.budget_ns) && wanted.budget_ns >= 1e8 &&
              wanted.budget_ns <= 36e11))
            status = fr_usage_error(arguments->command,
                                    "--time needs a time from 100ms to 1h, not `%s`", given->value);
    }
    fr_error err = {""};
    fr_peers world;
    if (!status &&
        !(fr_peers_open(wanted.library, &world, &err) == 0 && probe(world, &wanted, &err)))
        status = FR_EXIT_ERROR;
    if (*err.text)
        fr_say("%s", err.text);
    fr_peers_close();
    free((void *)wanted.directories.at);
    return status;
}

int main(int argc, char **argv)
{
    fr_command command = fr_command_probe;
    command.run = run;
    return fr_finish_output(fr_command_run(&command, argc, argv));
}

/* forerun-probe: carries out `forerun probe`. */
#include "cli/probe.h"

#include "base/system/save.h"
#include "base/text/quantity.h"
#include "cli/command.h"
#include "machine/machine.h"
#include "machine/probe/probe.h"

/* Less time gives too few repetitions, and more gains nothing. */
#define LEAST_BUDGET_NS 1e8
#define MOST_BUDGET_NS 36e11

typedef struct {
    const char *output;
    bool force;
    fr_probe_request parts;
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
    if (status == 0)
        fr_say("next: forerun machine %s, or forerun predict RUN --machine %s", word, word);
    FR_FREE(doubt, json, text, word);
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
    json_t *machine = fr_probe_machine(world, &wanted->parts, &failed, err);
    failed = failed || (machine && save(machine, wanted, err) != 0);
    json_decref(machine);
    return !failed;
}

static int run(const fr_arguments *arguments)
{
    const char *output = fr_option_value(arguments, FR_PROBE_OUTPUT),
               *time = fr_option_value(arguments, FR_PROBE_TIME);
    double ns = 20e9;
    if (time && !(fr_parse_time(time, &ns) && ns >= LEAST_BUDGET_NS && ns <= MOST_BUDGET_NS))
        return fr_usage_error(arguments->command, "--time needs a time from 100ms to 1h, not `%s`",
                              time);
    FR_AUTO fr_option_list directories = fr_option_values(arguments, FR_PROBE_DIR);
    request wanted = {output ? output : "machine.json",
                      fr_option_value(arguments, FR_PROBE_FORCE),
                      {directories.at, directories.count, ns, say_step}};
    fr_error err = {""};
    fr_peers world;
    bool is_done = fr_peers_open(fr_option_value(arguments, FR_PROBE_LIBRARY), &world, &err) == 0 &&
                   probe(world, &wanted, &err);
    if (*err.text)
        fr_say("%s", err.text);
    fr_peers_close();
    return is_done ? 0 : FR_EXIT_ERROR;
}

int main(int argc, char **argv)
{
    fr_command command = fr_command_probe;
    command.run = run;
    return fr_finish_output(fr_command_run(&command, argc, argv));
}

#include <math.h>
#include <string.h>

#include "cli/output.h"
#include "explain/predict/knobs.h"
#include "machine/results.h"

enum { SIZE, RANKS, LINK, LATENCY, BANDWIDTH, ENCODING, JSON, HTML, FORCE };

static const fr_option options[] = {
    [SIZE] = {"size", 0, "N",
              "Predict the kernels for that many elements in all, such as 1e9 or 512^3; by default "
              "256^3."},
    [RANKS] = {"ranks", 0, "N", "On that many ranks; by default 64."},
    [LINK] = {"link", 0, "NAME",
              "Over within_host, between_hosts or between_sites; by default between_hosts, if the "
              "file has it."},
    [LATENCY] = {"latency", 0, "[+]TIME", "Give the link this latency, or with + that much more."},
    [BANDWIDTH] = {"bandwidth", 0, "RATE", "Give the link this bandwidth, such as 10GB/s."},
    [ENCODING] = FR_ENCODING_OPTION,
    [JSON] = {"json", 0, NULL, "Print JSON."},
    [HTML] = {"html", 0, "FILE", "Also write a page, with plots by size and rank count."},
    [FORCE] = {"force", 0, NULL, FR_FORCE_HELP},
    {0},
};

static int read_size(const fr_command *command, const char *text, double *size)
{
    char *end;
    *size = strtod(text, &end);
    if (*end == '^' && end[1])
        *size = pow(*size, strtod(end + 1, &end));
    *size = round(*size);
    return !*end && *size >= 1 && *size <= 1e18
               ? 0
               : fr_usage_error(
                     command, "--size needs a count from 1 to 1e18, such as 1e9 or 512^3, not `%s`",
                     text);
}

static int choose_link(const fr_arguments *arguments, fr_machine_question *question)
{
    const fr_machine *machine = question->machine;
    const char *name = fr_option_value(arguments, LINK),
               *latency = fr_option_value(arguments, LATENCY),
               *bandwidth = fr_option_value(arguments, BANDWIDTH);
    size_t reach = name ? 0 : machine->wires[FR_BETWEEN_HOSTS].is_known;
    FR_AUTO char *wanted = fr_copy_text(name ? name : fr_reach_names[reach]);
    for (char *dash = wanted; (dash = strchr(dash, '-'));)
        *dash = '_';
    while (reach < FR_REACHES && strcasecmp(wanted, fr_reach_names[reach]) != 0)
        reach++;
    if (reach == FR_REACHES)
        return fr_usage_error(arguments->command,
                              "--link needs within_host, between_hosts or between_sites, not `%s`",
                              name);
    question->wire = machine->wires[reach];
    question->link = fr_reach_names[reach];
    question->lacks_link = !question->wire.is_known && !latency && !bandwidth;
    if (name && !question->wire.is_known && !(latency && bandwidth))
        return fr_say_error("%s has no link %s; add it, or give --latency and --bandwidth",
                            machine->origin, question->link);
    return 0;
}

static int read_option(const fr_arguments *arguments, const fr_given_option *given,
                       fr_machine_question *question, fr_scenario *changes)
{
    fr_error err;
    switch (given->option) {
    case SIZE:
        return read_size(arguments->command, given->value, &question->size);
    case RANKS:
        return fr_read_count(arguments, given, &question->ranks);
    case LATENCY:
    case BANDWIDTH:
        return fr_turn_knob(changes, given->option == LATENCY ? FR_KNOB_LATENCY : FR_KNOB_BANDWIDTH,
                            given->value, &err) == 0
                   ? 0
                   : fr_usage_error(arguments->command, "%s", err.text);
    default:
        return 0;
    }
}

static int ask(const fr_arguments *arguments, fr_machine_question *question)
{
    fr_scenario changes = {0};
    int status = choose_link(arguments, question);
    FR_EACH (given, arguments->options)
        status = status ? status : read_option(arguments, given, question, &changes);
    fr_adjust_wire(&question->wire, &changes);
    if (!status && (question->ranks > question->size || question->ranks > FR_MAX_RANKS))
        status =
            fr_usage_error(arguments->command,
                           "%s are too many for %s; give --ranks up to the --size, and %s at most",
                           fr_show_many(question->ranks, "rank").text,
                           fr_show_many((uint64_t)question->size, "element").text,
                           fr_show_count(FR_MAX_RANKS).text);
    return status;
}

static int run(const fr_arguments *arguments)
{
    fr_error err;
    fr_machine *machine = fr_machine_open(arguments->operands[0], &err);
    if (!machine)
        return fr_say_error("%s", err.text);
    fr_machine_question question = {machine, 256 * 256 * 256, .ranks = 64};
    fr_output output;
    int status = ask(arguments, &question);
    status = status ? status : fr_read_output(arguments, UINT32_MAX, &output);
    status = status ? status : fr_html_check(output.html);
    status = status ? status : fr_present(output, "machine", fr_describe_machine, &question);
    fr_machine_free(machine);
    return status;
}

const fr_command fr_command_machine = {
    "machine",
    "FILE",
    "Show a machine file, and predict its kernels at any scale. FILE may be the preset bgp.",
    options,
    1,
    1,
    false,
    run};

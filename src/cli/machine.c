#include <math.h>
#include <string.h>

#include "cli/encoding.h"
#include "cli/output.h"
#include "explain/predict/knobs.h"
#include "machine/results/results.h"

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

static int choose_link(const fr_command *command, const char **values,
                       fr_machine_question *question)
{
    const fr_machine *machine = question->machine;
    const char *name = values[LINK];
    size_t reach = name ? 0 : machine->wires[FR_BETWEEN_HOSTS].is_known;
    char *wanted = fr_copy_text(name ? name : fr_reach_names[reach]);
    for (char *dash = wanted; (dash = strchr(dash, '-'));)
        *dash = '_';
    while (reach < FR_REACHES && strcasecmp(wanted, fr_reach_names[reach]) != 0)
        reach++;
    free(wanted);
    if (reach == FR_REACHES)
        return fr_usage_error(
            command, "--link needs within_host, between_hosts or between_sites, not `%s`", name);
    if (name && !machine->wires[reach].is_known && !(values[LATENCY] && values[BANDWIDTH])) {
        fr_say("%s has no link %s; add it, or give --latency and --bandwidth", machine->origin,
               fr_reach_names[reach]);
        return FR_EXIT_ERROR;
    }
    if (!machine->wires[reach].is_known && !values[LATENCY] && !values[BANDWIDTH])
        fr_say("%s has no links, so messages take no time; probe under mpirun, or give --latency "
               "and --bandwidth",
               machine->origin);
    question->wire = machine->wires[reach];
    question->link = fr_reach_names[reach];
    return 0;
}

static int ask(const fr_arguments *arguments, const char **values, fr_machine_question *question)
{
    const fr_command *command = arguments->command;
    fr_scenario changes = {0};
    int status = choose_link(command, values, question);
    if (!status && values[SIZE])
        status = read_size(command, values[SIZE], &question->size);
    for (size_t i = 0; i < arguments->options.count && !status; i++) {
        const fr_given_option *given = &arguments->options.at[i];
        fr_error err;
        if (given->option == RANKS)
            status = fr_read_count(arguments, given, &question->ranks);
        else if ((given->option == LATENCY || given->option == BANDWIDTH) &&
                 fr_turn_knob(&changes,
                              given->option == LATENCY ? FR_KNOB_LATENCY : FR_KNOB_BANDWIDTH,
                              given->value, &err) != 0)
            status = fr_usage_error(command, "%s", err.text);
    }
    fr_adjust_wire(&question->wire, &changes);
    if (!status && (question->ranks > question->size || question->ranks > FR_MAX_RANKS))
        status = fr_usage_error(
            command, "%s are too many for %s; give --ranks up to the --size, and %s at most",
            fr_show_many(question->ranks, "rank").text,
            fr_show_many((uint64_t)question->size, "element").text,
            fr_show_count(FR_MAX_RANKS).text);
    return status;
}

static int run(const fr_arguments *arguments)
{
    const char *values[FR_COUNT(options)] = {0};
    for (size_t i = 0; i < arguments->options.count; i++)
        values[arguments->options.at[i].option] =
            arguments->options.at[i].value ? arguments->options.at[i].value : "";
    if (fr_apply_encoding(arguments, ENCODING) != 0)
        return FR_EXIT_USAGE;
    fr_error err;
    fr_machine *machine = fr_machine_open(arguments->operands[0], &err);
    if (!machine) {
        fr_say("%s", err.text);
        return FR_EXIT_ERROR;
    }
    fr_machine_question question = {machine, 0x1p24, .ranks = 64};
    fr_html_request html = {values[HTML], values[FORCE]};
    int status = ask(arguments, values, &question);
    status = status ? status : fr_html_check(html);
    char *doubt = status ? NULL : fr_machine_doubt(machine);
    if (doubt)
        fr_say("%s", doubt);
    free(doubt);
    if (!status && values[JSON])
        fr_json_finish(fr_machine_json(&question, false), stdout);
    else if (!status)
        fr_view_machine(&question, stdout);
    if (!status && html.path)
        status = fr_html_save(
            html, fr_page_fitted(
                      (fr_page){"machine", machine->name, fr_machine_json(&question, true), {0}},
                      FR_PAGE_LIMIT_BYTES));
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

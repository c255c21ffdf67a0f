#include <string.h>

#include "base/text/file.h"
#include "base/text/number.h"
#include "base/text/quantity.h"
#include "cli/queue.h"

enum {
    NODES,
    MACHINE,
    CORES,
    COLUMNS,
    ENCODING,
    POLICY,
    EXPONENT,
    RESERVATIONS,
    PLACEMENT,
    SLOWDOWN,
    INSENSITIVE,
    RELAX_AFTER,
    SCHEDULE,
    HTML,
    FORCE,
    JSON,
    PRINT_MACHINE
};

const fr_option fr_queue_options[] = {
    [NODES] = {"nodes", 0, "N", "A flat machine of N nodes."},
    [MACHINE] =
        {"machine", 0, "intrepid|FILE",
         "A machine with a topology: Slurm's topology.conf, or a description of partitions."},
    [CORES] = {"cores-per-node", 0, "N", "Divide a log's processors by N; 1 by default."},
    [COLUMNS] =
        {"columns", 0, "LIST",
         "All columns of a log without headings, such as JobID,Submit,Start,Elapsed,NNodes; "
         "or which heading holds what, such as submit=qtime,run=used:min,nodes=size."},
    [ENCODING] = FR_ENCODING_OPTION,
    [POLICY] = {"policy", 0, "NAME", "easy (the default), fcfs, conservative or wfp."},
    [EXPONENT] = {"wfp-exponent", 0, "X",
                  "WFP ranks by (wait / request)^X times nodes; 3 by default."},
    [RESERVATIONS] =
        {"reservations", 0, "N",
         "Conservative backfilling plans for the first N waiting jobs; 500 by default."},
    [PLACEMENT] =
        {"placement", 0, "NAME",
         "strict, relaxed, insensitive or wait-then-relax. Several, with commas, are held "
         "against the first; by default all are."},
    [SLOWDOWN] = {"slowdown", 0, "PERCENT|FILE",
                  "How much longer a relaxed job runs; 5% by default. A file is a table by "
                  "application and size, or the JSON of `forerun predict` on a torus or on a mesh. "
                  "May be repeated."},
    [INSENSITIVE] = {"insensitive", 0, "NAME|PERCENT",
                     "An application, or a random share of all jobs, that loses nothing by "
                     "relaxing. May be repeated."},
    [RELAX_AFTER] = {"relax-after", 0, "TIME",
                     "How long a job insists under wait-then-relax; 1h by default."},
    [SCHEDULE] = {"schedule", 0, "FILE", "Also write each job's start, end and place as CSV."},
    [HTML] = {"html", 0, "FILE", "Also write the answer and its charts as one interactive file."},
    [FORCE] = {"force", 0, NULL, "Replace the files of --html and --schedule if they exist."},
    [JSON] = {"json", 0, NULL, "Print JSON."},
    [PRINT_MACHINE] = {"print-machine", 0, NULL,
                       "Print the description of the built-in --machine, to begin your own from."},
    {0},
};

static bool has_placement(const fr_queue_question *question, fr_job_placement wanted)
{
    for (size_t i = 0; i < question->placement_count; i++)
        if (question->placements[i] == wanted)
            return true;
    return false;
}

static int read_placements(const fr_command *command, const char *list, fr_queue_question *question)
{
    FR_AUTO char *copy = fr_copy_text(list);
    for (char *rest = copy; rest;) {
        const char *name = fr_trim(strsep(&rest, ","));
        fr_job_placement found = 0;
        while (found < FR_PLACEMENTS && strcasecmp(name, fr_placement_names[found]) != 0)
            found++;
        if (found == FR_PLACEMENTS)
            return fr_usage_error(
                command,
                "--placement needs strict, relaxed, insensitive or wait-then-relax, not `%s`",
                name);
        if (!has_placement(question, found))
            question->placements[question->placement_count++] = found;
    }
    return 0;
}

static int read_slowdown(const fr_command *command, const char *text, fr_queue_request *wanted)
{
    double figure;
    bool is_figure = fr_read_percentage(text, &figure);
    /* A bare 0.05 could mean either of two things. */
    if (is_figure ? !fr_slowdown_is_plausible(figure) : !*text || fr_read_number(text, &figure))
        return fr_usage_error(command,
                              "--slowdown needs a file, or a percentage with its sign %s, not `%s`",
                              FR_SLOWDOWN_RANGE, text);
    if (is_figure && wanted->slowdowns.has_figure)
        return fr_usage_error(
            command,
            "--slowdown has two figures; give one, and see the break-even curve for others");
    if (is_figure)
        wanted->slowdowns = (fr_slowdowns){.has_figure = true, .figure = figure};
    else
        FR_PUSH(wanted->slowdown_paths, text);
    return 0;
}

static int read_rule(const fr_arguments *arguments, const fr_given_option *given,
                     fr_queue_rules *rules)
{
    const fr_command *command = arguments->command;
    double ns;
    switch (given->option) {
    case POLICY:
        rules->policy = fr_batch_policy_find(given->value);
        return rules->policy
                   ? 0
                   : fr_usage_error(command,
                                    "--policy needs easy, fcfs, conservative or wfp, not `%s`",
                                    given->value);
    case EXPONENT:
        if (fr_read_number(given->value, &rules->wfp_exponent) && rules->wfp_exponent >= 0.1 &&
            rules->wfp_exponent <= 100)
            return 0;
        return fr_usage_error(command, "--wfp-exponent needs a number from 0.1 to 100, not `%s`",
                              given->value);
    case RESERVATIONS:
        return fr_read_count(arguments, given, &rules->most_reservations);
    case RELAX_AFTER:
        if (!fr_parse_time_with_unit(given->value, &ns) || !(ns >= 0 && ns <= 1e17))
            return fr_usage_error(
                command, "--relax-after needs a time with its unit, such as 30min or 2h, not `%s`",
                given->value);
        rules->patience_ms = (int64_t)(ns / 1e6 + 0.5);
        return 0;
    default:
        return 0;
    }
}

static int read_option(const fr_arguments *arguments, const fr_given_option *given,
                       fr_queue_request *wanted)
{
    double share;
    switch (given->option) {
    case NODES:
        return fr_read_count(arguments, given, &wanted->nodes);
    case CORES:
        return fr_read_count(arguments, given, &wanted->question.cores_per_node);
    case PLACEMENT:
        return read_placements(arguments->command, given->value, &wanted->question);
    case SLOWDOWN:
        return read_slowdown(arguments->command, given->value, wanted);
    case INSENSITIVE:
        if (!fr_read_percentage(given->value, &share))
            FR_PUSH(wanted->insensitive.applications, given->value);
        else if (share >= 0 && share <= 1)
            wanted->insensitive.share = share;
        else
            return fr_usage_error(arguments->command,
                                  "--insensitive needs a share from 0%% to 100%%, not `%s`",
                                  given->value);
        return 0;
    default:
        return read_rule(arguments, given, &wanted->question.rules);
    }
}

/* An option that would change nothing is more likely a misunderstanding than not. */
static void warn_of_idle_options(const fr_arguments *arguments, const fr_queue_request *wanted)
{
    const fr_batch_policy *policy = wanted->question.rules.policy;
    size_t chosen = wanted->question.placement_count;
    bool relaxes = chosen != 1 || !has_placement(&wanted->question, FR_PLACE_STRICT),
         waits = !chosen || has_placement(&wanted->question, FR_PLACE_WAIT_THEN_RELAX);
    FR_EACH (given, arguments->options) {
        size_t option = given->option;
        const char *lack = option >= PLACEMENT && option <= RELAX_AFTER && !wanted->machine
                               ? "a topology from --machine"
                           : option == RELAX_AFTER && !waits ? "--placement wait-then-relax"
                           : (option == SLOWDOWN || option == INSENSITIVE) && !relaxes
                               ? "a --placement that relaxes"
                           : option == EXPONENT && policy != &fr_batch_policy_wfp ? "--policy wfp"
                           : option == RESERVATIONS && policy != &fr_batch_policy_conservative
                               ? "--policy conservative"
                               : NULL;
        if (lack)
            fr_say("--%s has no effect without %s", fr_queue_options[option].name, lack);
    }
}

int fr_queue_request_read(const fr_arguments *arguments, fr_queue_request *wanted)
{
    const fr_command *command = arguments->command;
    *wanted =
        (fr_queue_request){.question = {.cores_per_node = 1,
                                        .rules = {&fr_batch_policy_easy, .patience_ms = FR_HOUR_MS,
                                                  .wfp_exponent = 3, .most_reservations = 500}},
                           .machine = fr_option_value(arguments, MACHINE),
                           .columns = fr_option_value(arguments, COLUMNS),
                           .schedule_path = fr_option_value(arguments, SCHEDULE),
                           .prints_machine = fr_option_value(arguments, PRINT_MACHINE)};
    int status = fr_read_output(arguments, UINT32_MAX, &wanted->output);
    FR_EACH (given, arguments->options)
        status = status ? status : read_option(arguments, given, wanted);
    if (status || wanted->prints_machine)
        return status;
    if (!arguments->operand_count)
        return fr_usage_error(command, "queue needs an accounting log, or - for standard input");
    if (!wanted->nodes == !wanted->machine)
        return fr_usage_error(command, "queue needs either --nodes N or --machine intrepid|FILE");
    if (wanted->nodes > FR_MAX_CLUSTER_NODES)
        return fr_usage_error(command, "--nodes needs at most a billion");
    const char *page = wanted->output.html.path;
    if (wanted->schedule_path && page && strcmp(wanted->schedule_path, page) == 0)
        return fr_usage_error(command, "--html and --schedule need a file each");
    warn_of_idle_options(arguments, wanted);
    wanted->question.rules.names_places = wanted->schedule_path;
    wanted->question.rules.keeps_occupancy = page;
    return 0;
}

void fr_queue_request_free(fr_queue_request *wanted)
{
    fr_slowdowns_free(&wanted->slowdowns);
    FR_FREE(wanted->slowdown_paths.at, wanted->insensitive.applications.at);
}

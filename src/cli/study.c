#include <math.h>
#include <string.h>
#include <strings.h>

#include "base/text/file.h"
#include "base/text/quantity.h"
#include "cli/output.h"
#include "present/json.h"
#include "record/launch/environment.h"
#include "tasks/study/results.h"

enum {
    PROGRAMS,
    MODELS,
    RATES,
    DURATIONS,
    GRAINS,
    ARGUMENTS,
    REPEAT,
    WORKERS,
    POLICY,
    LAUNCHER,
    HTML,
    FORCE,
    JSON
};

static const fr_option options[] = {
    [PROGRAMS] = {"programs", 0, "LIST", "Some of stencil,cholesky,uts; all by default."},
    [MODELS] = {"models", 0, "LIST", "Some of bulk,static,dynamic; all by default."},
    [RATES] = {"rates", 0, "LIST",
               "How often a worker is interrupted; 10Hz,100Hz,1kHz by default."},
    [DURATIONS] = {"durations", 0, "LIST",
                   "How long an interruption lasts; 200us,2ms,20ms by default."},
    [GRAINS] = {"grains", 0, "PROGRAM=LIST",
                "The sizes of its tasks, such as stencil=8,16,32. May be repeated."},
    [ARGUMENTS] = {"arguments", 0, "PROGRAM=WORDS",
                   "Its problem, for a shell, such as cholesky=my.mtx. May be repeated."},
    [REPEAT] = {"repeat", 0, "N", "Runs of each setting; 3 by default."},
    [WORKERS] = {"workers", 0, "N", "Workers on each rank; by default its share of the cores."},
    [POLICY] = {"policy", 0, "POLICY", "stealing (the default), fifo, lifo, priority or locality."},
    [LAUNCHER] = {"launcher", 0, "WORDS",
                  "Start each run with these words for a shell, such as 'mpirun -np 4'; by default "
                  "there is one process."},
    [HTML] = {"html", 0, "FILE", "Also write the results as a page with plots."},
    [FORCE] = {"force", 0, NULL, FR_FORCE_HELP},
    [JSON] = {"json", 0, NULL, "Print JSON."},
    {0},
};

static bool parse_grain(const char *text, double *grain)
{
    char *end;
    *grain = strtod(text, &end);
    return !*end && *grain >= 1 && *grain <= 1e18;
}

static bool parse_values(const char *text, bool (*parse)(const char *, double *), fr_values *values)
{
    char *copy = fr_copy_text(text), *rest = copy;
    bool is_sound = true;
    for (values->count = 0; rest && is_sound;) {
        double value = 0;
        is_sound = parse(fr_trim(strsep(&rest, ",")), &value) && value > 0;
        FR_PUSH(*values, value);
    }
    free(copy);
    return is_sound;
}

static const char *name_at(bool is_model, size_t i)
{
    return is_model ? fr_study_models[i] : fr_study_programs[i].name;
}

/* The position of the first `length` letters among the models or the programs, or -1. */
static int find_name(bool is_model, const char *text, size_t length)
{
    for (size_t i = 0; i < FR_STUDY_PROGRAMS; i++)
        if (strlen(name_at(is_model, i)) == length &&
            strncasecmp(name_at(is_model, i), text, length) == 0)
            return (int)i;
    return -1;
}

static bool parse_names(const char *text, bool is_model, bool *chosen)
{
    memset(chosen, 0, FR_STUDY_PROGRAMS * sizeof *chosen);
    for (;; text++) {
        int found = find_name(is_model, text, strcspn(text, ","));
        if (found < 0)
            return false;
        chosen[found] = true;
        if (!*(text += strcspn(text, ",")))
            return true;
    }
}

static bool parse_for_program(const fr_given_option *given, fr_study_plan *plan)
{
    const char *value = strchr(given->value, '=');
    int program = value ? find_name(false, given->value, (size_t)(value - given->value)) : -1;
    if (program >= 0 && given->option == ARGUMENTS)
        plan->arguments[program] = value + 1;
    return program >= 0 && (given->option == ARGUMENTS ||
                            parse_values(value + 1, parse_grain, &plan->grains[program]));
}

static int read_option(const fr_arguments *arguments, const fr_given_option *given,
                       fr_study_plan *plan)
{
    static const char *const examples[] = {
        "stencil,cholesky,uts", "bulk,static,dynamic", "10Hz,1kHz", "100us,2ms",
        "stencil=8,16",         "cholesky=my.mtx"};
    size_t option = given->option;
    if (option == REPEAT || option == WORKERS)
        return fr_read_count(arguments, given, option == REPEAT ? &plan->repeats : &plan->workers);
    if (option == POLICY || option == LAUNCHER)
        *(option == POLICY ? &plan->policy : &plan->launcher) = given->value;
    bool is_sound = option == PROGRAMS ? parse_names(given->value, false, plan->has_program)
                    : option == MODELS ? parse_names(given->value, true, plan->has_model)
                    : option == RATES  ? parse_values(given->value, fr_parse_rate, &plan->rates_hz)
                    : option == DURATIONS
                        ? parse_values(given->value, fr_parse_time_with_unit, &plan->durations_ns)
                        : option > ARGUMENTS || parse_for_program(given, plan);
    return is_sound ? 0
                    : fr_usage_error(arguments->command, "--%s needs something like %s, not `%s`",
                                     options[option].name, examples[option], given->value);
}

static int carry_out(const fr_study_plan *plan, fr_html_request html, bool json)
{
    fr_progress progress = fr_progress_start(stderr);
    fr_noise_study study;
    fr_error err;
    int status = fr_noise_study_run(&study, plan, &progress, &err) ? FR_EXIT_ERROR : 0;
    fr_progress_end(&progress);
    if (status)
        fr_say("%s", err.text);
    else if (json)
        fr_json_finish(fr_noise_study_json(&study), stdout);
    else
        fr_view_noise_study(&study, stdout);
    if (!status && html.path)
        status = fr_html_save(html, fr_noise_study_page(&study));
    fr_noise_study_free(&study);
    return status;
}

static int run(const fr_arguments *arguments)
{
    char *folder = fr_own_file("../../bin"), *plain = realpath(folder, NULL);
    fr_study_plan plan = {plain ? plain : folder, .repeats = 3, .has_program = {true, true, true},
                          .has_model = {true, true, true}};
    fr_html_request html = {0};
    bool json = false;
    parse_values("10Hz,100Hz,1kHz", fr_parse_rate, &plan.rates_hz);
    parse_values("200us,2ms,20ms", fr_parse_time, &plan.durations_ns);
    for (size_t p = 0; p < FR_STUDY_PROGRAMS; p++) {
        plan.arguments[p] = fr_study_programs[p].arguments;
        for (size_t g = 0; g < FR_COUNT(fr_study_programs[p].grains); g++)
            FR_PUSH(plan.grains[p], fr_study_programs[p].grains[g]);
    }
    int status = 0;
    for (const fr_given_option *given = arguments->options.at;
         given < arguments->options.at + arguments->options.count && !status; given++) {
        status = read_option(arguments, given, &plan);
        html.path = given->option == HTML ? given->value : html.path;
        html.force |= given->option == FORCE;
        json |= given->option == JSON;
    }
    status = status ? status : fr_html_check(html);
    status = status ? status : carry_out(&plan, html, json);
    for (size_t p = 0; p < FR_STUDY_PROGRAMS; p++)
        free(plan.grains[p].at);
    free(plan.rates_hz.at);
    free(plan.durations_ns.at);
    free(plain);
    free(folder);
    return status;
}

const fr_command fr_command_study = {
    "study",
    "",
    "Measure how much noise each model of tasks absorbs. It runs the stencil, Cholesky and tree "
    "search "
    "under each model, grain and noise, and with teams of each size, which takes a few minutes.",
    options,
    0,
    0,
    false,
    run};

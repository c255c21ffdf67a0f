#include <string.h>
#include <strings.h>

#include "base/text/file.h"
#include "base/text/quantity.h"
#include "cli/output.h"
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
    FR_AUTO char *copy = fr_copy_text(text);
    char *rest = copy;
    bool is_sound = true;
    for (values->count = 0; rest && is_sound;) {
        double value = 0;
        is_sound = parse(fr_trim(strsep(&rest, ",")), &value) && value > 0;
        FR_PUSH(*values, value);
    }
    return is_sound;
}

/* The position among the names of the text's first `length` letters, or -1. */
static int find_name(const char *const *names, size_t count, const char *text, size_t length)
{
    for (size_t i = 0; i < count; i++)
        if (strlen(names[i]) == length && strncasecmp(names[i], text, length) == 0)
            return (int)i;
    return -1;
}

static bool parse_names(const char *text, const char *const *names, size_t count, bool *chosen)
{
    memset(chosen, 0, count * sizeof *chosen);
    for (;; text++) {
        int found = find_name(names, count, text, strcspn(text, ","));
        if (found < 0)
            return false;
        chosen[found] = true;
        if (!*(text += strcspn(text, ",")))
            return true;
    }
}

/* Returns NULL, or an example of what the value should have been. */
static const char *read_list(const fr_given_option *given, fr_study_plan *plan)
{
    const char *programs[FR_STUDY_PROGRAMS], *text = given->value ? given->value : "",
                                             *equals = strchr(text, '=');
    for (size_t p = 0; p < FR_STUDY_PROGRAMS; p++)
        programs[p] = fr_study_programs[p].name;
    int named = equals ? find_name(programs, FR_STUDY_PROGRAMS, text, (size_t)(equals - text)) : -1;
    switch (given->option) {
    case PROGRAMS:
        return parse_names(text, programs, FR_STUDY_PROGRAMS, plan->has_program)
                   ? NULL
                   : "stencil,cholesky,uts";
    case MODELS:
        return parse_names(text, fr_study_models, FR_STUDY_MODELS, plan->has_model)
                   ? NULL
                   : "bulk,static,dynamic";
    case RATES:
        return parse_values(text, fr_parse_rate, &plan->rates_hz) ? NULL : "10Hz,1kHz";
    case DURATIONS:
        return parse_values(text, fr_parse_time_with_unit, &plan->durations_ns) ? NULL
                                                                                : "100us,2ms";
    case GRAINS:
        return named >= 0 && parse_values(equals + 1, parse_grain, &plan->grains[named])
                   ? NULL
                   : "stencil=8,16";
    case ARGUMENTS:
        if (named >= 0)
            plan->arguments[named] = equals + 1;
        return named >= 0 ? NULL : "cholesky=my.mtx";
    default:
        return NULL;
    }
}

static int read_option(const fr_arguments *arguments, const fr_given_option *given,
                       fr_study_plan *plan)
{
    size_t option = given->option;
    if (option == REPEAT || option == WORKERS)
        return fr_read_count(arguments, given, option == REPEAT ? &plan->repeats : &plan->workers);
    const char *example = read_list(given, plan);
    return example ? fr_usage_error(arguments->command, "--%s needs something like %s, not `%s`",
                                    options[option].name, example, given->value)
                   : 0;
}

static int carry_out(const fr_study_plan *plan, fr_output output)
{
    fr_progress progress = fr_progress_start(stderr);
    fr_noise_study study;
    fr_error err;
    int failed = fr_noise_study_run(&study, plan, &progress, &err);
    fr_progress_end(&progress);
    int status = failed ? fr_say_error("%s", err.text)
                        : fr_present(output, "study", fr_describe_noise_study, &study);
    fr_noise_study_free(&study);
    return status;
}

static int run(const fr_arguments *arguments)
{
    FR_AUTO char *folder = fr_own_file("../../bin"), *plain = realpath(folder, NULL);
    fr_study_plan plan = {plain ? plain : folder,
                          fr_option_value(arguments, LAUNCHER),
                          fr_option_value(arguments, POLICY),
                          .repeats = 3,
                          .has_program = {true, true, true},
                          .has_model = {true, true, true}};
    parse_values("10Hz,100Hz,1kHz", fr_parse_rate, &plan.rates_hz);
    parse_values("200us,2ms,20ms", fr_parse_time, &plan.durations_ns);
    for (size_t p = 0; p < FR_STUDY_PROGRAMS; p++) {
        plan.arguments[p] = fr_study_programs[p].arguments;
        for (size_t g = 0; g < FR_COUNT(fr_study_programs[p].grains); g++)
            FR_PUSH(plan.grains[p], fr_study_programs[p].grains[g]);
    }
    fr_output output;
    int status = fr_read_output(arguments, UINT32_MAX, &output);
    FR_EACH (given, arguments->options)
        status = status ? status : read_option(arguments, given, &plan);
    status = status ? status : fr_html_check(output.html);
    status = status ? status : carry_out(&plan, output);
    for (size_t p = 0; p < FR_STUDY_PROGRAMS; p++)
        free(plan.grains[p].at);
    FR_FREE(plan.rates_hz.at, plan.durations_ns.at);
    return status;
}

const fr_command fr_command_study = {
    "study",
    "",
    "Measure how much noise each model of tasks absorbs. It runs the stencil, Cholesky and tree "
    "search under each model, grain and noise, and with teams of each size, which takes a few "
    "minutes.",
    options,
    0,
    0,
    false,
    run};

/* forerun-fit: carries out `forerun fit`. */
#include "cli/fit.h"

#include <math.h>
#include <string.h>

#include "base/text/text.h"
#include "cli/output.h"
#include "explain/scaling/runs.h"
#include "fit/results/results.h"

enum { USUAL_TOP = 15 };
#define USUAL_EFFICIENCY 0.7

typedef struct {
    const fr_arguments *arguments;
    fr_measurements table;
    fr_questions questions;
    fr_output output;
} request;

static int read_questions(const fr_arguments *arguments, fr_questions *questions)
{
    const char *scaling = fr_option_value(arguments, FR_FIT_SCALING),
               *share = fr_option_value(arguments, FR_FIT_EFFICIENCY);
    questions->metric = fr_option_value(arguments, FR_FIT_METRIC);
    questions->region = fr_option_value(arguments, FR_FIT_REGION);
    char *end = "";
    questions->efficiency = share ? strtod(share, &end) : USUAL_EFFICIENCY;
    questions->efficiency /= strcmp(end, "%") == 0 ? 100 : 1;
    if ((*end && strcmp(end, "%") != 0) ||
        !(questions->efficiency > 0 && questions->efficiency <= 1))
        return fr_usage_error(arguments->command,
                              "--efficiency needs a share such as 70%%, not `%s`", share);
    if (scaling)
        questions->scaling = strcmp(scaling, "strong") == 0 ? FR_STRONG : FR_WEAK;
    return questions->scaling == FR_WEAK && strcmp(scaling, "weak") != 0
               ? fr_usage_error(arguments->command, "--scaling takes strong or weak, not `%s`",
                                scaling)
               : 0;
}

static int read_inputs(request *wanted)
{
    const fr_arguments *arguments = wanted->arguments;
    fr_option_list values = fr_option_values(arguments, FR_FIT_VALUE),
                   parameters = fr_option_values(arguments, FR_FIT_PARAM);
    fr_error err;
    int failed = fr_measurements_read(
        &wanted->table, arguments->operands, arguments->operand_count,
        (fr_columns){values.at, parameters.at, values.count, parameters.count}, &err);
    FR_FREE(values.at, parameters.at);
    return failed ? fr_say_error("%s", err.text) : 0;
}

/* By its exact name, or else in any letter case. Returns FR_NONE after saying which there are. */
static size_t find_parameter(const request *wanted, const char *option, const char *name)
{
    const fr_measurements *table = &wanted->table;
    for (int exactly = 1; exactly >= 0; exactly--)
        for (size_t d = 0; d < table->parameter_count; d++)
            if ((exactly ? strcmp : strcasecmp)(table->parameters[d], name) == 0)
                return d;
    FR_AUTO char *names = NULL;
    for (size_t d = 0; d < table->parameter_count; d++)
        fr_append(&names, ", ", "%s", table->parameters[d]);
    fr_usage_error(wanted->arguments->command, "%s: the input has no parameter `%s`, but %s",
                   option, name, names);
    return FR_NONE;
}

/* NaN if it has several. */
static double only_value(const fr_measurements *table, size_t d)
{
    double value = table->series.at->measurements.at->at[d];
    FR_EACH (series, table->series)
        FR_EACH (each, series->measurements)
            value = each->at[d] == value ? value : NAN;
    return value;
}

static int read_setting(const request *wanted, char *setting, fr_target *target)
{
    char *sign = strrchr(setting, '='), *end = sign;
    double value = sign ? strtod(sign + 1, &end) : NAN;
    if (!sign || end == sign + 1 || end[strspn(end, " ")] || !(value >= 0 && value < 1e100))
        return fr_usage_error(wanted->arguments->command,
                              "--at needs NAME=NUMBER, such as p=256,n=2000, not `%s`", setting);
    while (sign > setting && sign[-1] == ' ')
        sign--;
    *sign = '\0';
    size_t d = find_parameter(wanted, "--at", setting + strspn(setting, " "));
    if (d == FR_NONE)
        return FR_EXIT_USAGE;
    if (!isnan(target->at[d]))
        return fr_usage_error(wanted->arguments->command,
                              "--at has `%s` twice; repeat --at for each point", setting);
    target->at[d] = value;
    return 0;
}

static int read_target(request *wanted, const char *text)
{
    fr_target target = {0};
    size_t count = wanted->table.parameter_count;
    for (size_t d = 0; d < count; d++)
        target.at[d] = NAN;
    char *copy = fr_copy_text(text), *rest = copy;
    int status = 0;
    for (char *setting; !status && (setting = strsep(&rest, ","));)
        status = read_setting(wanted, setting, &target);
    free(copy);
    for (size_t d = 0; d < count && !status; d++) {
        if (!isnan(target.at[d]) || !isnan(target.at[d] = only_value(&wanted->table, d)))
            continue;
        size_t companion = fr_find_companion(&wanted->table, d);
        status = companion == FR_NONE
                     ? fr_usage_error(wanted->arguments->command, "--at %s lacks a value for `%s`",
                                      text, wanted->table.parameters[d])
                     : fr_usage_error(
                           wanted->arguments->command,
                           "--at %s lacks a value for `%s`; it moves together with `%s`, "
                           "so give both, or keep one column with --param",
                           text, wanted->table.parameters[d], wanted->table.parameters[companion]);
    }
    FR_PUSH(wanted->questions.targets, target);
    return status;
}

static int present(const request *wanted, const fr_study *study)
{
    fr_output output = wanted->output;
    fr_print_result(fr_describe_fit, &(fr_fit_view){.study = study}, output.as_json, output.top,
                    stdout);
    if (!output.html.path)
        return 0;
    FR_AUTO char *inputs = fr_text_command((const char *const *)wanted->arguments->operands,
                                           wanted->arguments->operand_count);
    return fr_html_save(output.html, fr_fit_page(study, inputs, FR_PAGE_LIMIT_BYTES));
}

static int study(request *wanted)
{
    const fr_arguments *arguments = wanted->arguments;
    const char *ranks = fr_option_value(arguments, FR_FIT_RANKS),
               *formula = fr_option_value(arguments, FR_FIT_FORMULA);
    fr_questions *questions = &wanted->questions;
    questions->ranks =
        ranks ? find_parameter(wanted, "--ranks", ranks) : fr_find_rank_parameter(&wanted->table);
    if (ranks && questions->ranks == FR_NONE)
        return FR_EXIT_USAGE;
    FR_EACH (given, arguments->options)
        if (given->option == FR_FIT_AT && read_target(wanted, given->value) != 0)
            return FR_EXIT_USAGE;
    fr_error err;
    fr_expression *shape = formula ? fr_expression_parse(formula, wanted->table.parameters,
                                                         wanted->table.parameter_count, &err)
                                   : NULL;
    if (formula && !shape)
        return fr_usage_error(arguments->command, "--formula: %s", err.text);
    questions->shape = shape;
    fr_study *made = fr_study_make(&wanted->table, questions, &err);
    int status = made ? present(wanted, made) : fr_say_error("%s", err.text);
    fr_study_free(made);
    fr_expression_free(shape);
    return status;
}

static int run(const fr_arguments *arguments)
{
    request wanted = {.arguments = arguments};
    int status = read_questions(arguments, &wanted.questions);
    status = status ? status : fr_read_output(arguments, USUAL_TOP, &wanted.output);
    status = status ? status : fr_html_check(wanted.output.html);
    status = status ? status : read_inputs(&wanted);
    status = status ? status : study(&wanted);
    fr_measurements_free(&wanted.table);
    free(wanted.questions.targets.at);
    return status;
}

int main(int argc, char **argv)
{
    fr_command command = fr_command_fit;
    command.run = run;
    return fr_finish_output(fr_command_run(&command, argc, argv));
}

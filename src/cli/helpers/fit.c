/* forerun-fit: carries out `forerun fit`. */
#include "cli/fit.h"

#include <math.h>
#include <string.h>

#include "base/text/text.h"
#include "cli/encoding.h"
#include "cli/output.h"
#include "explain/scaling/runs.h"
#include "fit/results/results.h"

typedef struct {
    const fr_arguments *arguments;
    fr_measurements table;
    fr_questions questions;
    const char *formula, *ranks;
    FR_VEC(const char *) points, values, parameters;
    uint32_t top;
    fr_html_request html;
    bool json;
} request;

static int read_efficiency(const fr_command *command, const char *text, double *efficiency)
{
    char *end;
    *efficiency = strtod(text, &end);
    *efficiency /= strcmp(end, "%") == 0 ? 100 : 1;
    return (*end && strcmp(end, "%") != 0) || !(*efficiency > 0 && *efficiency <= 1)
               ? fr_usage_error(command, "--efficiency needs a share such as 70%%, not `%s`", text)
               : 0;
}

static int read_option(request *wanted, const fr_given_option *given)
{
    const fr_command *command = wanted->arguments->command;
    switch (given->option) {
    case FR_FIT_AT:
        FR_PUSH(wanted->points, given->value);
        return 0;
    case FR_FIT_VALUE:
        FR_PUSH(wanted->values, given->value);
        return 0;
    case FR_FIT_PARAM:
        FR_PUSH(wanted->parameters, given->value);
        return 0;
    case FR_FIT_EFFICIENCY:
        return read_efficiency(command, given->value, &wanted->questions.efficiency);
    case FR_FIT_SCALING:
        wanted->questions.scaling = strcmp(given->value, "strong") == 0 ? FR_STRONG : FR_WEAK;
        return wanted->questions.scaling == FR_WEAK && strcmp(given->value, "weak") != 0
                   ? fr_usage_error(command, "--scaling takes strong or weak, not `%s`",
                                    given->value)
                   : 0;
    case FR_FIT_ENCODING:
        return fr_apply_encoding(wanted->arguments, FR_FIT_ENCODING);
    case FR_FIT_TOP:
        return fr_read_count(wanted->arguments, given, &wanted->top);
    case FR_FIT_HTML:
        wanted->html.path = given->value;
        return 0;
    case FR_FIT_FORCE:
        wanted->html.force = true;
        return 0;
    case FR_FIT_JSON:
        wanted->json = true;
        return 0;
    default:
        *(const char **[]){[FR_FIT_FORMULA] = &wanted->formula,
                           [FR_FIT_RANKS] = &wanted->ranks,
                           [FR_FIT_METRIC] = &wanted->questions.metric,
                           [FR_FIT_REGION] = &wanted->questions.region}[given->option] =
            given->value;
        return 0;
    }
}

/* By its exact name, or else in any letter case. Returns FR_NONE after saying which there are. */
static size_t find_parameter(const request *wanted, const char *option, const char *name)
{
    const fr_measurements *table = &wanted->table;
    for (int exactly = 1; exactly >= 0; exactly--)
        for (size_t d = 0; d < table->parameter_count; d++)
            if ((exactly ? strcmp : strcasecmp)(table->parameters[d], name) == 0)
                return d;
    char *names = fr_copy_text("");
    for (size_t d = 0; d < table->parameter_count; d++) {
        char *longer = fr_format("%s%s%s", names, d ? ", " : "", table->parameters[d]);
        free(names);
        names = longer;
    }
    fr_usage_error(wanted->arguments->command, "%s: the input has no parameter `%s`, but %s",
                   option, name, names);
    free(names);
    return FR_NONE;
}

/* NaN if it has several. */
static double only_value(const fr_measurements *table, size_t d)
{
    double value = table->series.at->measurements.at->at[d];
    for (const fr_measured *series = table->series.at;
         series < table->series.at + table->series.count; series++)
        for (size_t i = 0; i < series->measurements.count; i++)
            value = series->measurements.at[i].at[d] == value ? value : NAN;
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

static int save_page(const request *wanted, const fr_study *made)
{
    fr_grid *grid = fr_grid_make(made);
    char *inputs = fr_text_command((const char *const *)wanted->arguments->operands,
                                   wanted->arguments->operand_count),
         *subject = fr_text_printable(inputs);
    int status = fr_html_save(wanted->html, fr_study_page(grid, subject, FR_PAGE_LIMIT_BYTES));
    free(subject);
    free(inputs);
    fr_grid_free(grid);
    return status;
}

static int study(request *wanted)
{
    fr_questions *questions = &wanted->questions;
    questions->ranks = wanted->ranks ? find_parameter(wanted, "--ranks", wanted->ranks)
                                     : fr_find_rank_parameter(&wanted->table);
    int status = wanted->ranks && questions->ranks == FR_NONE ? FR_EXIT_USAGE : 0;
    for (size_t i = 0; i < wanted->points.count && !status; i++)
        status = read_target(wanted, wanted->points.at[i]);
    fr_error err;
    fr_expression *shape = NULL;
    if (!status && wanted->formula &&
        !(questions->shape = shape = fr_expression_parse(wanted->formula, wanted->table.parameters,
                                                         wanted->table.parameter_count, &err)))
        status = fr_usage_error(wanted->arguments->command, "--formula: %s", err.text);
    fr_study *made = status ? NULL : fr_study_make(&wanted->table, questions, &err);
    if (made && wanted->json) {
        fr_view_study_json(made, stdout);
    } else if (made) {
        fr_view_study(made, wanted->top, stdout);
    } else if (!status) {
        fr_say("%s", err.text);
        status = FR_EXIT_ERROR;
    }
    if (made && wanted->html.path)
        status = save_page(wanted, made);
    fr_study_free(made);
    fr_expression_free(shape);
    return status;
}

static int run(const fr_arguments *arguments)
{
    request wanted = {arguments, .questions = {.efficiency = 0.7}, .top = 15};
    int status = 0;
    for (size_t i = 0; i < arguments->options.count && !status; i++)
        status = read_option(&wanted, &arguments->options.at[i]);
    status = status ? status : fr_html_check(wanted.html);
    fr_error err;
    fr_columns columns = {wanted.values.at, wanted.parameters.at, wanted.values.count,
                          wanted.parameters.count};
    if (!status && fr_measurements_read(&wanted.table, arguments->operands,
                                        arguments->operand_count, columns, &err) != 0) {
        fr_say("%s", err.text);
        status = FR_EXIT_ERROR;
    }
    status = status ? status : study(&wanted);
    fr_measurements_free(&wanted.table);
    void *blocks[] = {wanted.questions.targets.at, (void *)wanted.points.at,
                      (void *)wanted.values.at, (void *)wanted.parameters.at};
    for (size_t i = 0; i < FR_COUNT(blocks); i++)
        free(blocks[i]);
    return status;
}

int main(int argc, char **argv)
{
    fr_command command = fr_command_fit;
    command.run = run;
    return fr_finish_output(fr_command_run(&command, argc, argv));
}

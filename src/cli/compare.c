#include <math.h>
#include <string.h>

#include "cli/input.h"
#include "cli/output.h"
#include "explain/compare/results.h"

enum { FAIL_ABOVE, IGNORE, TOP, WINDOW, STEP, HTML, FORCE, JSON };

static const fr_option options[] = {
    [FAIL_ABOVE] = {"fail-above", 0, "PERCENT",
                    "Exit with 3 if a group is slower than the first by more than that, such as "
                    "5%, on average."},
    [IGNORE] = {"ignore", 0, "WHAT",
                "Take runs for repetitions though they differ in this: a parameter's name, "
                "arguments, build, filesystem, hosts, mpi, program or ranks. May be repeated."},
    [TOP] = {"top", 0, "N", "Show N rows of each table; 8 by default."},
    [WINDOW] = {"window", 0, "FROM:TO", "Look only at that stretch of each run, such as 10s:20s."},
    [STEP] = {"step", 0, "N", FR_STEP_HELP},
    [HTML] = {"html", 0, "FILE", "Also write the comparison as one interactive file."},
    [FORCE] = {"force", 0, NULL, FR_FORCE_HELP},
    [JSON] = {"json", 0, NULL, "Print JSON."},
    {0},
};

typedef struct {
    double limit;
    fr_option_list ignored;
    fr_selection selection;
    fr_output output;
} request;

/* A bare 0.05 could mean either of two things, so the sign is needed. */
static int read_limit(const fr_arguments *arguments, double *limit)
{
    const char *text = fr_option_value(arguments, FAIL_ABOVE);
    char *end;
    *limit = text ? strtod(text, &end) / 100 : NAN;
    if (!text ||
        (end > text && strcmp(end + strspn(end, " "), "%") == 0 && *limit >= 0 && isfinite(*limit)))
        return 0;
    return fr_usage_error(arguments->command,
                          "--fail-above needs a percentage with its sign, such as 5%%, not `%s`",
                          text);
}

static bool can_be_ignored(const char *word, const fr_digest *runs, size_t count)
{
    for (size_t kind = 0; kind < FR_TRAIT_KINDS; kind++)
        if (fr_trait_words[kind] && strcmp(word, fr_trait_words[kind]) == 0)
            return true;
    for (const fr_digest *run = runs; run < runs + count; run++)
        FR_EACH (trait, run->traits)
            if (trait->kind == FR_TRAIT_PARAMETER && strcmp(word, trait->name) == 0)
                return true;
    return false;
}

static int compare(const fr_command *command, const request *wanted, fr_digest *runs, size_t count)
{
    for (size_t i = 0; i < wanted->ignored.count; i++)
        if (!can_be_ignored(wanted->ignored.at[i], runs, count))
            return fr_usage_error(command, "--ignore: no run has a parameter `%s`",
                                  wanted->ignored.at[i]);
    FR_SCOPED(fr_comparison) comparison =
        fr_compare(runs, count, (fr_grouping){wanted->ignored.at, wanted->ignored.count});
    FR_AUTO char *objection = isnan(wanted->limit) ? NULL : fr_gate_objection(&comparison);
    if (objection)
        return fr_say_error("%s", objection);
    int status = fr_present(wanted->output, "compare", fr_describe_comparison,
                            &(fr_comparison_view){&comparison, wanted->limit});
    for (size_t g = 1; g < comparison.groups.count; g++)
        status = fr_group_fails(&comparison.groups.at[g], wanted->limit) ? FR_EXIT_GATE : status;
    return status;
}

static int run(const fr_arguments *arguments)
{
    request wanted = {.ignored = fr_option_values(arguments, IGNORE)};
    int status = read_limit(arguments, &wanted.limit);
    status = status ? status : fr_read_selection(arguments, &wanted.selection);
    status = status ? status : fr_read_output(arguments, 8, &wanted.output);
    status = status ? status : fr_html_check(wanted.output.html);
    FR_AUTO FR_VEC(fr_digest) runs = {0};
    while (runs.count < arguments->operand_count && !status) {
        const char *path = arguments->operands[runs.count];
        fr_trace *trace = fr_load_run(path, wanted.selection);
        status = trace ? 0 : FR_EXIT_ERROR;
        if (trace)
            FR_PUSH(runs, fr_digest_make(trace, path));
        else if (wanted.selection.window.end_ns)
            fr_say("%s cannot be compared in that window", path);
        fr_trace_free(trace);
    }
    if (!status)
        status = compare(arguments->command, &wanted, runs.at, runs.count);
    FR_EACH (each, runs)
        fr_digest_free(each);
    free((void *)wanted.ignored.at);
    return status;
}

const fr_command fr_command_compare = {
    "compare",
    "RUN RUN...",
    "Put runs side by side, and explain the change in runtime. Runs that differ in nothing are "
    "grouped as repetitions, and each group is held against that of the first run.",
    options,
    2,
    SIZE_MAX,
    false,
    run};

#include "base/text/text.h"
#include "cli/command.h"
#include "present/json.h"
#include "record/launch/checkup.h"

static const fr_option options[] = {{"json", 0, NULL, "Print JSON."}, {0}};
static const char *const verdicts[] = {"yes", "limited", "no"};

static void print_json(const fr_checkup *checkup)
{
    json_t *result = fr_json_result();
    fr_json_set(result, "can_record", json_boolean(checkup->can_record));
    json_t *checks = fr_json_add_array(result, "checks");
    for (const fr_check *check = checkup->checks.at;
         check < checkup->checks.at + checkup->checks.count; check++) {
        json_t *row = fr_json_add_row(checks);
        fr_json_set(row, "name", json_string(check->name));
        fr_json_set(row, "status", json_string(verdicts[check->verdict]));
        fr_json_set(row, "detail", json_string(check->detail));
    }
    fr_json_finish(result, stdout);
}

static int run(const fr_arguments *arguments)
{
    fr_checkup checkup = fr_checkup_run(arguments->operands[0]);
    if (arguments->options.count)
        print_json(&checkup);
    for (size_t i = 0; i < checkup.checks.count && !arguments->options.count; i++)
        fr_text_wrap(stdout,
                     (size_t)printf("  %-14s %-8s ", checkup.checks.at[i].name,
                                    verdicts[checkup.checks.at[i].verdict]),
                     checkup.checks.at[i].detail);
    int status = checkup.can_record ? 0 : FR_EXIT_ERROR;
    fr_checkup_free(&checkup);
    return status;
}

const fr_command fr_command_doctor = {"doctor",
                                      "[PROGRAM]",
                                      "Say what can be measured here, and why not the rest. With a "
                                      "program, also say whether that can be recorded.",
                                      options,
                                      0,
                                      1,
                                      false,
                                      run};

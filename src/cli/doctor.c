#include "cli/command.h"
#include "present/result.h"
#include "record/launch/checkup.h"

static const fr_option options[] = {{"json", 0, NULL, "Print JSON."}, {0}};
static const char *const verdicts[] = {"yes", "limited", "no"};

static void describe(fr_fields out, const void *subject)
{
    const fr_checkup *checkup = subject;
    fr_set(out, "can_record", NULL, fr_flag(checkup->can_record));
    fr_rows table = fr_add_table(out, "checks");
    table.wraps = true;
    FR_EACH (check, checkup->checks) {
        fr_fields row = fr_add_row(&table);
        fr_set(row, "name", "", fr_string(check->name));
        fr_set(row, "status", "", fr_string(verdicts[check->verdict]));
        fr_set(row, "detail", "", fr_string(check->detail));
    }
}

static int run(const fr_arguments *arguments)
{
    FR_SCOPED(fr_checkup) checkup = fr_checkup_run(arguments->operands[0]);
    fr_print_result(describe, &checkup, arguments->options.count, SIZE_MAX, stdout);
    return checkup.can_record ? 0 : FR_EXIT_ERROR;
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

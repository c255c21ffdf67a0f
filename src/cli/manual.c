/* `forerun manual FOLDER`, which the build runs: a manual page for each command, from the same
 * table as its help. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "cli/command.h"

/* Ends the line. */
static void put_text(FILE *out, const char *text)
{
    bool is_code = false;
    fputs("\\&", out);
    for (; *text; text++) {
        if (*text == '`')
            fputs((is_code = !is_code) ? "\\fB" : "\\fR", out);
        else if (*text == '-' || *text == '\\')
            fputs(*text == '-' ? "\\-" : "\\e", out);
        else
            fputc(*text, out);
    }
    fputc('\n', out);
}

static void put_command(FILE *out, const fr_command *command)
{
    fprintf(out, ".SH NAME\nforerun-%s \\- %.*s\n.SH SYNOPSIS\n.B forerun %s\n[OPTION]...\n",
            command->name, (int)strcspn(command->summary, "."), command->summary, command->name);
    put_text(out, command->operands);
    fputs(".SH DESCRIPTION\n", out);
    put_text(out, command->summary);
    fputs(".SH OPTIONS\n", out);
    for (const fr_option *option = command->options; option->name; option++) {
        FR_AUTO char *heading = option->letter ? fr_format("`-%c`", option->letter) : NULL;
        fr_append(&heading, ", ", "`--%s` %s", option->name, option->value ? option->value : "");
        fputs(".TP\n", out);
        put_text(out, heading);
        put_text(out, option->help);
    }
    fputs(".SH SEE ALSO\n.BR forerun (1)\n", out);
}

static void put_overview(FILE *out)
{
    fputs(".SH NAME\nforerun \\- record a parallel job, learn what holds it back, and predict what "
          "a change would buy\n.SH SYNOPSIS\n.B forerun\nCOMMAND [OPTION]...\n.SH COMMANDS\n",
          out);
    for (const fr_command *const *command = fr_commands; *command; command++)
        if ((*command)->summary) {
            fprintf(out, ".TP\n.BR forerun-%s (1)\n", (*command)->name);
            put_text(out, (*command)->summary);
        }
    fputs(".SH EXIT STATUS\n0 for success, 1 for an error, 2 for wrong usage, and 3 if\n"
          ".B compare\nfinds a run too slow.\n"
          ".B record\nexits with its program's status, or with 125 if it cannot record.\n"
          ".SH SEE ALSO\nThe manual, in the installation's\n.IR share/doc/forerun .\n",
          out);
}

static int write_page(const char *folder, const fr_command *command)
{
    FR_AUTO char *name = command ? fr_format("forerun-%s", command->name) : fr_copy_text("forerun");
    FR_AUTO char *path = fr_format("%s/%s.1", folder, name);
    FILE *out = fopen(path, "w");
    if (out) {
        fprintf(out, ".TH %s 1 \"\" \"Forerun " FR_VERSION "\"\n.nh\n.ad l\n", name);
        if (command)
            put_command(out, command);
        else
            put_overview(out);
    }
    return out && fclose(out) == 0 ? 0 : fr_say_error("cannot write %s: %s", path, strerror(errno));
}

static int run(const fr_arguments *arguments)
{
    int status = write_page(arguments->operands[0], NULL);
    for (const fr_command *const *command = fr_commands; *command && !status; command++)
        status = (*command)->summary ? write_page(arguments->operands[0], *command) : 0;
    return status;
}

const fr_command fr_command_manual = {"manual", "FOLDER", NULL,  (const fr_option[]){{0}},
                                      1,        1,        false, run};

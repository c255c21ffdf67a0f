#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "cli/command.h"

static const fr_command *const commands[] = {
    &fr_command_record,  &fr_command_report, &fr_command_top,     &fr_command_compare,
    &fr_command_predict, &fr_command_probe,  &fr_command_machine, &fr_command_synth,
    &fr_command_sweep,   &fr_command_fit,    &fr_command_queue,   &fr_command_export,
    &fr_command_study,   &fr_command_doctor, &fr_command_demo,    &fr_command_start_rank};

static void print_overview(FILE *out)
{
    fputs("Usage: forerun COMMAND [OPTION]...\n\nRecord a job once, learn what holds it back, "
          "and what each fix would save.\n\n",
          out);
    for (size_t i = 0; i < FR_COUNT(commands); i++)
        if (commands[i]->summary)
            fprintf(out, "  %-9s %.*s\n", commands[i]->name,
                    (int)strcspn(commands[i]->summary, "."), commands[i]->summary);
    fputs("\n  forerun record -o app.run -- mpirun -np 4 ./app\n  forerun report "
          "app.run\n\n`forerun COMMAND --help` lists a command's options.\n",
          out);
}

static int dispatch(int argc, char **argv)
{
    if (argc < 2) {
        print_overview(stderr);
        return FR_EXIT_USAGE;
    }
    bool help = strcmp(argv[1], "help") == 0 || strcmp(argv[1], "--help") == 0 ||
                strcmp(argv[1], "-h") == 0;
    if (strcmp(argv[1], "--version") == 0)
        return puts("forerun " FR_VERSION) < 0;
    if (help && argc == 2) {
        print_overview(stdout);
        return 0;
    }
    for (size_t i = 0; i < FR_COUNT(commands); i++)
        if (strcmp(commands[i]->name, argv[1 + help]) == 0)
            return help ? fr_command_run(commands[i], 2, (char *[]){argv[2], "--help", NULL})
                        : fr_command_run(commands[i], argc - 1, argv + 1);
    fr_say("there is no command `%s`; see `forerun --help`", argv[1 + help]);
    return FR_EXIT_USAGE;
}

int main(int argc, char **argv)
{
    return fr_finish_output(dispatch(argc, argv));
}

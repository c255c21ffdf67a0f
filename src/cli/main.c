#include <stdio.h>
#include <string.h>

#include "cli/command.h"

static void print_overview(FILE *out)
{
    fputs("Usage: forerun COMMAND [OPTION]...\n\nRecord a job once, learn what holds it back, "
          "and what each fix would save.\n\n",
          out);
    for (size_t i = 0; fr_commands[i]; i++)
        if (fr_commands[i]->summary)
            fprintf(out, "  %-9s %.*s\n", fr_commands[i]->name,
                    (int)strcspn(fr_commands[i]->summary, "."), fr_commands[i]->summary);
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
    for (size_t i = 0; fr_commands[i]; i++)
        if (strcmp(fr_commands[i]->name, argv[1 + help]) == 0)
            return help ? fr_command_run(fr_commands[i], 2, (char *[]){argv[2], "--help", NULL})
                        : fr_command_run(fr_commands[i], argc - 1, argv + 1);
    fr_say("there is no command `%s`; see `forerun --help`", argv[1 + help]);
    return FR_EXIT_USAGE;
}

int main(int argc, char **argv)
{
    return fr_finish_output(dispatch(argc, argv));
}

#include "cli/command.h"

#include <errno.h>
#include <getopt.h>
#include <jansson.h>
#include <malloc.h>
#include <string.h>
#include <unistd.h>

#include "base/system/path.h"
#include "base/text/file.h"
#include "base/text/text.h"
#include "format/names.h"
#include "record/launch/environment.h"

enum { FIRST_LONG = 256, HELP_COLUMN = 28, LONGEST_MESSAGE = 8192 };

void fr_say(const char *format, ...)
{
    char *text = FR_FORMAT_ARGUMENTS(format), *printable = fr_text_printable(text);
    fprintf(stderr, "forerun: %.*s\n", (int)fr_text_prefix_size(printable, LONGEST_MESSAGE),
            printable);
    FR_FREE(text, printable);
}

int fr_say_error(const char *format, ...)
{
    FR_AUTO char *text = FR_FORMAT_ARGUMENTS(format);
    fr_say("%s", text);
    return FR_EXIT_ERROR;
}

int fr_usage_error(const fr_command *command, const char *format, ...)
{
    FR_AUTO char *text = FR_FORMAT_ARGUMENTS(format);
    fr_say("%.1000s; see `forerun %s --help`", text, command->name);
    return command->runs_command ? FR_EXIT_CANNOT_RECORD : FR_EXIT_USAGE;
}

static int print_help(const fr_command *command)
{
    printf("Usage: forerun %s%s%s%s\n\n", command->name,
           command->options->name ? " [OPTION]..." : "", *command->operands ? " " : "",
           command->operands);
    fr_text_wrap(stdout, 0, command->summary ? command->summary : "");
    for (const fr_option *option = command->options; option->name; option++) {
        if (option == command->options)
            putchar('\n');
        int used = option->letter ? printf("  -%c, ", option->letter) : printf("      ");
        used += printf("--%s %s", option->name, option->value ? option->value : "");
        printf(used < HELP_COLUMN ? "%*s" : "\n%*s",
               used < HELP_COLUMN ? HELP_COLUMN - used : HELP_COLUMN, "");
        fr_text_wrap(stdout, HELP_COLUMN, option->help);
    }
    return 0;
}

/* getopt_long takes any unique prefix for an option, which would read --ranks as --ranks-per-node.
 */
static bool is_written_out(const fr_option *option, const char *word)
{
    return strcspn(word, "=") == 2 + strlen(option->name);
}

static int refuse_option(const fr_command *command, const char *word)
{
    int length = (int)strcspn(word, "=");
    const char *meant[2] = {0};
    for (const fr_option *option = command->options; option->name && length > 2; option++) {
        if (strncmp(option->name, word + 2, (size_t)length - 2) != 0)
            continue;
        if (is_written_out(option, word))
            return fr_usage_error(command,
                                  option->value ? "--%s needs a value" : "--%s takes no value",
                                  option->name);
        meant[meant[0] != NULL] = meant[1] ? meant[1] : option->name;
    }
    return fr_usage_error(command, "`%s` has no option %.*s%s%s%s%s", command->name, length, word,
                          meant[0] ? ", but it has --" : "", meant[0] ? meant[0] : "",
                          meant[1] ? " and --" : "", meant[1] ? meant[1] : "");
}

/* A run's or a sweep's folder is never replaced whole. */
static bool names_file_to_write(const fr_option *option)
{
    return fr_name_fits(option->name, "html output prometheus schedule") &&
           fr_name_fits(option->value, "FILE PATH");
}

static bool would_replace_input(const fr_arguments *arguments, const char *output)
{
    bool found = false;
    for (size_t i = 0; i < arguments->operand_count; i++)
        found |= fr_path_holds(output, arguments->operands[i]);
    FR_EACH (given, arguments->options) {
        const fr_option *option = &arguments->command->options[given->option];
        found |= option->value && strstr(option->value, "FILE") && !names_file_to_write(option) &&
                 fr_path_holds(output, given->value);
    }
    return found;
}

/* Returns -1 if the command is to run, and otherwise the exit status. */
static int parse(const fr_command *command, int argc, char **argv, fr_arguments *arguments)
{
    struct option table[32] = {{"help", no_argument, NULL, 'h'}};
    char letters[64] = "+:h";
    for (int i = 0; command->options[i].name; i++) {
        const fr_option *option = &command->options[i];
        table[i + 1] = (struct option){
            option->name, option->value ? required_argument : no_argument, NULL, FIRST_LONG + i};
        if (option->letter)
            snprintf(letters + strlen(letters), 3, "%c%s", option->letter,
                     option->value ? ":" : "");
    }
    opterr = optind = 0;
    for (int found;
         (found = getopt_long(argc, argv, letters + !command->runs_command, table, NULL)) != -1;) {
        if (found == 'h')
            return print_help(command);
        if (found == '?' && optopt && optopt < FIRST_LONG)
            return fr_usage_error(command, "`%s` has no option -%c", command->name, optopt);
        if (found == ':' && optopt < FIRST_LONG)
            return fr_usage_error(command, "-%c needs a value", optopt);
        const char *word = argv[optind - 1 - (found >= FIRST_LONG && optarg == argv[optind - 1])];
        if (found == '?' || found == ':' ||
            (found >= FIRST_LONG && !is_written_out(&command->options[found - FIRST_LONG], word)))
            return refuse_option(command, word);
        size_t position = found >= FIRST_LONG ? (size_t)(found - FIRST_LONG) : 0;
        while (found < FIRST_LONG && command->options[position].letter != found)
            position++;
        FR_PUSH(arguments->options, (fr_given_option){position, optarg});
    }
    arguments->operands = argv + optind;
    arguments->operand_count = (size_t)(argc - optind);
    if (arguments->operand_count < command->least_operands)
        return fr_usage_error(command, "`%s` needs %s", command->name, command->operands);
    if (arguments->operand_count > command->most_operands)
        return fr_usage_error(command, "`%s` does not expect `%s`", command->name,
                              arguments->operands[command->most_operands]);
    FR_EACH (given, arguments->options) {
        if (names_file_to_write(&command->options[given->option]) &&
            would_replace_input(arguments, given->value))
            return fr_usage_error(command, "%s is one of the inputs, or holds one; write elsewhere",
                                  given->value);
        if (strcmp(command->options[given->option].name, "encoding") == 0 &&
            !fr_text_set_encoding(given->value))
            return fr_usage_error(
                command, "--encoding needs a name that `iconv -l` lists, not `%s`", given->value);
    }
    return -1;
}

int fr_command_run(const fr_command *command, int argc, char **argv)
{
    /* Otherwise jansson would report a lack of memory as a fault in the text that it reads. */
    json_set_alloc_funcs(fr_alloc_bytes, free);
    fr_arguments arguments = {.command = command, .words = argv};
    int status = parse(command, argc, argv, &arguments);
    if (status < 0)
        status = command->run(&arguments);
    free(arguments.options.at);
    return status;
}

int fr_run_helper(const fr_arguments *arguments)
{
    FR_AUTO char *name = fr_format("forerun-%s", arguments->command->name);
    FR_AUTO char *path = fr_own_file(name);
    /* Its matrices are small, and a login node's cores are other people's too. */
    setenv("OPENBLAS_NUM_THREADS", "1", 0);
    execv(path, arguments->words);
    return fr_say_error("cannot start %s: %s; %s", path, strerror(errno),
                        strcmp(name, "forerun-report") == 0
                            ? "install Forerun again"
                            : "it is built only where LAPACKE is found");
}

int fr_finish_output(int status)
{
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    return fr_say_error("cannot write the output: %s", strerror(errno));
}

fr_option_list fr_option_values(const fr_arguments *arguments, size_t option)
{
    fr_option_list values = {0};
    FR_EACH (given, arguments->options)
        if (given->option == option)
            FR_PUSH(values, given->value);
    return values;
}

const char *fr_option_value(const fr_arguments *arguments, size_t option)
{
    const char *value = NULL;
    FR_EACH (given, arguments->options)
        if (given->option == option)
            value = given->value ? given->value : "";
    return value;
}

int fr_read_count(const fr_arguments *arguments, const fr_given_option *given, uint32_t *count)
{
    char *end;
    long long value = strtoll(given->value, &end, 10);
    if (*end || value < 1 || value > INT32_MAX)
        return fr_usage_error(arguments->command, "--%s needs a whole number from 1 up, not `%s`",
                              arguments->command->options[given->option].name, given->value);
    *count = (uint32_t)value;
    return 0;
}

char *fr_quote_path(const char *path)
{
    FR_AUTO char *operand = fr_format("%s%s", *path == '-' ? "./" : "", path);
    FR_AUTO char *word = fr_text_shell_word(operand);
    return fr_text_printable(word);
}

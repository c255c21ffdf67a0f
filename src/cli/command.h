/* A command of `forerun`: one file, and one row in commands.c. Its help comes from this
 * description. */
#ifndef FR_CLI_COMMAND_H
#define FR_CLI_COMMAND_H

#include "base/memory.h"

enum { FR_EXIT_ERROR = 1, FR_EXIT_USAGE = 2, FR_EXIT_GATE = 3, FR_EXIT_CANNOT_RECORD = 125 };

typedef struct {
    const char *name; /* without the dashes; NULL ends a table */
    char letter; /* or 0 */
    const char *value; /* what help calls its value, or NULL if it takes none */
    const char *help;
} fr_option;

/* A command that reads text files has this row, and fr_command_run applies it. */
#define FR_ENCODING_OPTION \
    { \
        "encoding", 0, "NAME", \
            "Read text files in this encoding, such as WINDOWS-1252 or UTF-16; UTF-8 by default." \
    }

typedef struct {
    size_t option; /* its position in the table */
    const char *value;
} fr_given_option;

typedef struct fr_command fr_command;

typedef struct {
    const fr_command *command;
    FR_VEC(fr_given_option) options;
    char **operands; /* ends in NULL */
    size_t operand_count;
    char **words; /* all of them, from the command's name on */
} fr_arguments;

struct fr_command {
    const char *name, *operands, *summary; /* without a summary it is hidden */
    const fr_option *options;
    size_t least_operands, most_operands;
    bool runs_command; /* options end at the first operand, and its own failures exit with 125 */
    int (*run)(const fr_arguments *arguments);
};

extern const fr_command fr_command_queue;
extern const fr_command fr_command_record, fr_command_report, fr_command_top, fr_command_compare,
    fr_command_predict, fr_command_probe, fr_command_machine, fr_command_synth, fr_command_sweep,
    fr_command_fit, fr_command_export, fr_command_study, fr_command_doctor, fr_command_demo,
    fr_command_start_rank, fr_command_manual;
/* In the order of the help, and then NULL. */
extern const fr_command *const fr_commands[];

/* Parses the words after `forerun`, and runs the command. Returns the exit status. */
int fr_command_run(const fr_command *command, int argc, char **argv);

/* As a command's `run`: becomes the program forerun-NAME, with the same words. */
int fr_run_helper(const fr_arguments *arguments);
/* Returns the status, or that of an error if standard output could not be written. */
int fr_finish_output(int status);

/* Prints "forerun: ..." to standard error, in one write. */
void fr_say(const char *format, ...) FR_PRINTF(1, 2);
/* Says that, and returns FR_EXIT_ERROR. */
int fr_say_error(const char *format, ...) FR_PRINTF(1, 2);
/* Says what is wrong and where help is. Returns the exit status. */
int fr_usage_error(const fr_command *command, const char *format, ...) FR_PRINTF(2, 3);
/* The last value of the option at that position of the table: "" if it takes none, and NULL if it
 * was not given. */
const char *fr_option_value(const fr_arguments *arguments, size_t option);
/* All its values, in order. The caller frees `at`. */
typedef FR_VEC(const char *) fr_option_list;
fr_option_list fr_option_values(const fr_arguments *arguments, size_t option);
/* Reads a whole number from 1 up. Returns 0, or the status of a usage error. */
int fr_read_count(const fr_arguments *arguments, const fr_given_option *given, uint32_t *count);
/* A path as one printable word for a shell. The caller frees it. */
char *fr_quote_path(const char *path);

#endif

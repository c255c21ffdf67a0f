/* What the three programs share: their common options, the runtime's start, and the output. */
#ifndef FR_TASKS_PROGRAMS_DRIVER_H
#define FR_TASKS_PROGRAMS_DRIVER_H

#include <forerun/tasks.h>

#include "base/error.h"
#include "present/result.h"

enum { EXIT_USAGE = 2 };

/* It sets one of `number`, `text` and `flag`; or with none, the runtime's setting of its name. */
typedef struct {
    const char *name; /* NULL ends a table */
    char letter;
    const char *value, *help;
    double *number;
    double least, most;
    bool is_whole;
    const char **text;
    bool *flag;
} program_option;

typedef struct {
    const char *name, *operand, *summary; /* `operand` is NULL if it takes none */
    const program_option *options;
} program_text;

enum { MOST_MEASURES = 32 };

/* Of all workers, in the order of forerun_measure_name. */
typedef struct {
    double sums[MOST_MEASURES], wall_s, device_tasks;
} program_measures;

typedef struct {
    const char *key, *label;
    fr_value value;
} program_figure;

typedef struct {
    const program_text *text;
    const char *operand;
    bool wants_json;
    forerun_runtime *runtime;
    int rank, ranks, workers;
    bool is_bulk, is_dynamic;
    program_measures measured;
    FR_VEC(program_figure) figures;
} program_state;

/* Reads the command line and starts the runtime. Returns -1 to go on, or the exit status. */
int program_start(program_state *program, const program_text *text, int argc, char **argv);
/* Collective, for a fault of the command line. Stops the runtime, and returns the exit status. */
int program_misuse(program_state *program, const char *fault);
/* Collective. Whether any rank has failed; the first of those says why. */
bool program_fails(const program_state *program, bool has_failed, const char *why);
/* Returns -1 after saying why. If `is_measured`, this is the run that the output describes. */
int program_run(program_state *program, forerun_function *function, void *context,
                bool is_measured);
/* Adds a figure of the program's own to its result. */
void program_set(program_state *program, const char *key, const char *label, fr_value value);
/* The same, for a number that people need all digits of. */
void program_set_real(program_state *program, const char *key, const char *label, double number);
/* Prints the result if the status is 0, stops the runtime, and returns the exit status. */
int program_finish(program_state *program, int status);

#endif

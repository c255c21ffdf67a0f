/* The options --step and --window, and the trace that they select. */
#ifndef FR_CLI_INPUT_H
#define FR_CLI_INPUT_H

#include "cli/command.h"
#include "trace/trace.h"

#define FR_STEP_HELP \
    "Take that one of the steps that `forerun report` lists; by default the longest MPI job. " \
    "`other` takes all processes outside MPI."

/* All zeros is the longest step, whole. */
typedef struct {
    uint32_t step;
    fr_window window;
} fr_selection;

/* Reads those of the two options that the command has. Returns 0, or the status of a usage error.
 */
int fr_read_selection(const fr_arguments *arguments, fr_selection *selection);
/* Returns NULL after saying why. */
fr_trace *fr_load_run(const char *path, fr_selection selection);

/* For work that has lasted half a second. NULL unless standard error is a terminal. */
fr_progress *fr_terminal_progress(void);
/* Sets malloc up for an analysis. */
void fr_tune_memory(void);

#endif

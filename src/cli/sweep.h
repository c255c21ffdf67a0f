/* What the parts of `forerun sweep` share: its options, its runs, and how they are shown. */
#ifndef FR_CLI_SWEEP_H
#define FR_CLI_SWEEP_H
#include "cli/record.h"
#include "present/result.h"
#include "record/launch/sweep_folder.h"

typedef enum { FR_SWEEP_PENDING, FR_SWEEP_KEPT, FR_SWEEP_RECORDED, FR_SWEEP_FAILED } fr_sweep_state;

typedef struct {
    size_t point;
    uint32_t repetition;
    char *stem;
    fr_sweep_state state;
    int status; /* once it is recorded or has failed, like its length */
    int64_t ns;
} fr_sweep_run;

typedef struct {
    char *folder;
    fr_sweep_grid grid;
    uint32_t repetitions;
    fr_record_request settings; /* with the placeholders in its command */
    bool json, dry;
    FR_VEC(fr_sweep_run) runs; /* all points once, then all again */
} fr_sweep;

/* Records the pending runs. Returns the exit status. */
int fr_sweep_record(fr_sweep *sweep);

size_t fr_sweep_count(const fr_sweep *sweep, fr_sweep_state state);
/* On a terminal, one line about the run under way; NULL clears it. */
void fr_sweep_show_progress(const fr_sweep *sweep, const fr_sweep_run *run, int64_t elapsed_ns);
void fr_sweep_show_run(const fr_sweep *sweep, const fr_sweep_run *run);
void fr_sweep_show_plan(const fr_sweep *sweep);
/* The subject is a fr_sweep. */
fr_describer fr_describe_sweep;

#endif

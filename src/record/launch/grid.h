/* The points of a sweep: every combination of its parameters' values. */
#ifndef FR_RECORD_LAUNCH_GRID_H
#define FR_RECORD_LAUNCH_GRID_H
#include "base/containers/index.h"
#include "base/error.h"

enum { FR_MAX_SWEEP_RUNS = 100000 };

typedef struct {
    char *name;
    fr_index values; /* texts */
} fr_axis;

/* All zeros has no parameter. The last parameter changes fastest from point to point. */
typedef struct {
    FR_VEC(fr_axis) axes;
} fr_sweep_grid;

/* Adds NAME=V1,V2,..., in which \, is a comma within a value. */
int fr_sweep_grid_add(fr_sweep_grid *grid, const char *text, fr_error *err);
void fr_sweep_grid_free(fr_sweep_grid *grid);
size_t fr_sweep_grid_size(const fr_sweep_grid *grid);
const char *fr_sweep_grid_value(const fr_sweep_grid *grid, size_t point, size_t axis);
/* A digest, if the value looks like a secret. The caller frees it. */
char *fr_sweep_grid_stored_value(const fr_sweep_grid *grid, size_t point, size_t axis);

/* Fails if the command lacks {NAME} for a parameter. */
int fr_sweep_grid_check_command(const fr_sweep_grid *grid, char *const *command, fr_error *err);
/* The first {NAME} of the command that is no parameter, or NULL. The caller frees it. */
char *fr_sweep_grid_stray_name(const fr_sweep_grid *grid, char *const *command);
/* The command with each {NAME} replaced, once, and NULL after its words. ${NAME} is left for a
 * shell. */
fr_texts fr_sweep_grid_command(const fr_sweep_grid *grid, size_t point, char *const *command);

/* The caller frees these three. "n=20 p=4", printable. */
char *fr_sweep_grid_label(const fr_sweep_grid *grid, size_t point);
/* "n=20,p=4": safe in a path, and the same in whatever order the parameters were given. */
char *fr_sweep_grid_file_name(const fr_sweep_grid *grid, size_t point);
/* "n p", in that order too. */
char *fr_sweep_grid_names(const fr_sweep_grid *grid);

#endif

/* The arithmetic of one supernode, by the multifrontal method. */
#ifndef FR_TASKS_PROGRAMS_CHOLESKY_FRONT_H
#define FR_TASKS_PROGRAMS_CHOLESKY_FRONT_H

#include <forerun/tasks.h>

#include "tasks/programs/cholesky/symbolic.h"

/* Both have an entry for each supernode, by columns. A panel has all rows of its front. An update
 * is the lower triangle of what the supernode adds to its border. */
typedef struct {
    const sparse_matrix *matrix;
    const factor_shape *shape;
    double **panels, **updates;
} factor_state;

/* Fills the supernode's panel and update from the matrix and its children's updates. All of the
 * task's team call it. Returns -1, or to its first member the column of a pivot that is not
 * positive. */
int32_t front_factor(forerun_task *task, const factor_state *factor, int32_t snode);
double front_log_determinant(const factor_state *factor, int32_t snode);

/* The two halves of a solve. `x` is in the order of elimination, and `borders` like the shape's
 * rows. Forward takes the children's borders and fills its own; backward the other way round. */
void front_forward(const factor_state *factor, int32_t snode, double *x, double *borders);
void front_backward(const factor_state *factor, int32_t snode, double *x, double *borders);

#endif

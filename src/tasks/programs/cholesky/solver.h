/* The factorisation and a solve, as tasks. A piece's panels stay on its rank; only updates and
 * vectors on borders travel. */
#ifndef FR_TASKS_PROGRAMS_CHOLESKY_SOLVER_H
#define FR_TASKS_PROGRAMS_CHOLESKY_SOLVER_H

#include "tasks/programs/cholesky/front.h"
#include "tasks/programs/cholesky/plan.h"
#include "tasks/programs/driver.h"

typedef struct {
    program_state program;
    const char *name; /* of the matrix */
    double grain, team, team_above; /* 0 for the default */
    sparse_matrix matrix;
    factor_shape shape;
    piece_list pieces;
    factor_state factor;
    double *memory; /* of this rank's panels */
    double *x, *borders;
    int factor_kind, forward_kind, backward_kind;
} solver;

/* All are collective, and those that can fail say why. */
void solver_prepare(solver *all);
int solver_factor(solver *all);
double solver_log_determinant(const solver *all);
/* Replaces b with x, in the matrix's numbering. */
int solver_solve(solver *all, double *b);
void solver_free(solver *all);

#endif

/* Cuts the tree of supernodes into tasks, and gives those to ranks. */
#ifndef FR_TASKS_PROGRAMS_CHOLESKY_PLAN_H
#define FR_TASKS_PROGRAMS_CHOLESKY_PLAN_H

#include <forerun/tasks.h>

#include "tasks/programs/cholesky/symbolic.h"

/* A run of supernodes. Those whose parent lies outside it, its roots, have the same one. */
typedef struct {
    int32_t first, end;
    int32_t parent, first_child, next_sibling; /* pieces, or -1 */
    int32_t children, level; /* 0 for a leaf */
    int rank;
    double flops, flops_below, flops_above; /* the second with its own, the third on one path */
    forerun_data *updates, *borders; /* of its roots, one after another: matrices and vectors */
} piece;

typedef FR_VEC(piece) piece_list;

/* Joins supernodes up to `grain` flops. A subtree has ranks in proportion to its work. */
piece_list plan_pieces(const factor_shape *shape, double grain, int ranks);

static inline bool is_root_of(const piece *own, const supernode *snode)
{
    return snode->parent >= own->end;
}

#endif

/* The shape of a Cholesky factor: its ordering, its supernodes, and the rows of each. */
#ifndef FR_TASKS_PROGRAMS_CHOLESKY_SYMBOLIC_H
#define FR_TASKS_PROGRAMS_CHOLESKY_SYMBOLIC_H

#include "tasks/programs/cholesky/matrix.h"

/* Columns with one pattern. Its front has those columns' rows, and then its border. */
typedef struct {
    int32_t first, width, border;
    int32_t parent, first_child, next_sibling; /* or -1 */
    size_t border_at; /* in `rows` and `places` */
} supernode;

/* Columns and rows are numbered in the order of elimination, in which children come first. */
typedef struct {
    int32_t *order, *position; /* the matrix's number of each, and the reverse */
    FR_VEC(supernode) supernodes;
    FR_VEC(int32_t) rows; /* of the borders, ascending */
    int32_t *places; /* of those rows in the parent's front */
    int32_t *entry_places; /* for each entry of the matrix: its row in the front, or -1 above it */
    double entries, flops; /* of the factor, without the zeros that supernodes add */
} factor_shape;

/* `ordering` is "amd", "metis", "natural", or NULL for METIS if the build has it. Fails also if the
 * factor has more than `most_entries`. */
int shape_find(factor_shape *shape, const sparse_matrix *matrix, const char *ordering,
               double most_entries, fr_error *err);
void shape_free(factor_shape *shape);

#endif

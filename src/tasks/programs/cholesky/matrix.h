/* A symmetric sparse matrix. */
#ifndef FR_TASKS_PROGRAMS_CHOLESKY_MATRIX_H
#define FR_TASKS_PROGRAMS_CHOLESKY_MATRIX_H

#include "base/error.h"
#include "base/memory.h"

/* Both triangles, by columns, with ascending rows. */
typedef struct {
    int32_t n;
    int32_t *starts, *rows;
    double *values;
} sparse_matrix;

typedef struct {
    int32_t row, column;
    double value;
} matrix_entry;
typedef FR_VEC(matrix_entry) entry_list;

/* Adds up entries of one place, and releases the list. */
sparse_matrix matrix_from_entries(int32_t n, entry_list *entries);
/* The seven-point Laplacian of a cube with that many points on an edge. */
sparse_matrix matrix_laplacian(int32_t edge);
/* A Matrix Market file with real or integer values, which must be symmetric. */
int matrix_read(const char *path, sparse_matrix *matrix, fr_error *err);
/* |Ax - b| / (|A| |x| + |b|), in the maximum norm. */
double matrix_residual(const sparse_matrix *matrix, const double *x, const double *b);
void matrix_free(sparse_matrix *matrix);

#endif

/* bench-cholmod EDGE: CHOLMOD factors the Laplacian of a cube in the order that forerun-cholesky
 * takes, and prints the seconds of the numeric factorisation. BLAS's threads are its parallelism.
 */
#include <cholmod.h>
#include <stdio.h>

#include "base/system/clock.h"
#include "tasks/programs/cholesky/symbolic.h"

int main(int argc, char **argv)
{
    sparse_matrix matrix = matrix_laplacian(argc > 1 ? (int32_t)strtol(argv[1], NULL, 10) : 40);
    factor_shape shape;
    fr_error err;
    if (shape_find(&shape, &matrix, NULL, 1e18, &err) != 0)
        return 1;
    size_t n = (size_t)matrix.n;
    cholmod_sparse lower = {n,
                            n,
                            (size_t)matrix.starts[n],
                            matrix.starts,
                            matrix.rows,
                            .x = matrix.values,
                            .stype = -1,
                            .itype = CHOLMOD_INT,
                            .xtype = CHOLMOD_REAL,
                            .dtype = CHOLMOD_DOUBLE,
                            .sorted = 1,
                            .packed = 1};
    cholmod_common common;
    cholmod_start(&common);
    common.nmethods = 1;
    common.method[0].ordering = CHOLMOD_GIVEN;
    cholmod_factor *factor = cholmod_analyze_p(&lower, shape.order, NULL, 0, &common);
    int64_t begin_ns = fr_now_ns();
    bool is_done = factor && cholmod_factorize(&lower, factor, &common) && factor->minor == n;
    printf("{\"seconds\": %.6f, \"factor_entries\": %.0f}\n",
           (double)(fr_now_ns() - begin_ns) / 1e9, common.lnz);
    cholmod_free_factor(&factor, &common);
    cholmod_finish(&common);
    shape_free(&shape);
    matrix_free(&matrix);
    return !is_done;
}

/* Factors a sparse matrix, and checks the factor by a solve. */
#include <cblas.h>
#include <malloc.h>
#include <math.h>
#include <unistd.h>

#include "base/system/clock.h"
#include "base/text/file.h"
#include "tasks/programs/cholesky/solver.h"

enum { USUAL_EDGE = 40 };

/* An entry of the factor takes 8 bytes, and the updates may take as much again. */
#define BYTES_PER_ENTRY 16

static int load(solver *all, double edge, const char *ordering, fr_error *err)
{
    const char *path = all->program.operand;
    all->name = path ? path : "the Laplacian";
    double most_entries = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE) *
                          all->program.ranks / BYTES_PER_ENTRY;
    /* Nested dissection leaves more than this, and would take long to say so. */
    if (4 * pow(edge, 4) > most_entries)
        return fr_fail(err,
                       "the factor does not fit in memory; take more hosts, or lower --laplacian");
    if (!path)
        all->matrix = matrix_laplacian(edge > 0 ? (int32_t)edge : USUAL_EDGE);
    else if (matrix_read(path, &all->matrix, err) != 0)
        return -1;
    int64_t begin_ns = fr_now_ns();
    if (shape_find(&all->shape, &all->matrix, ordering, most_entries, err) != 0)
        return -1;
    solver_prepare(all);
    program_state *program = &all->program;
    program_set(program, "rows", "rows", fr_rounded(all->matrix.n));
    program_set(program, "factor_entries", "factor entries", fr_rounded(all->shape.entries));
    program_set(program, "flops", "flops", fr_rounded(all->shape.flops));
    program_set(program, "supernodes", "supernodes", fr_count(all->shape.supernodes.count));
    program_set(program, "analysis_s", "analysis", fr_time((double)(fr_now_ns() - begin_ns)));
    return 0;
}

static int check(solver *all)
{
    size_t n = (size_t)all->matrix.n;
    FR_AUTO double *b = FR_NEW(double, 2 * n);
    double *x = b + n, log_determinant = solver_log_determinant(all);
    for (size_t i = 0; i < n; i++)
        x[i] = b[i] = 1 + (double)(i % 7) / 7;
    int status = solver_solve(all, x);
    double residual = matrix_residual(&all->matrix, x, b);
    fr_error err;
    fr_fail(&err, "%s: the factor or the solution overflows; scale the matrix", all->name);
    if (status != 0 ||
        program_fails(&all->program, !isfinite(log_determinant) || !isfinite(residual), err.text))
        return -1;
    program_set_real(&all->program, "log_determinant", "log determinant", log_determinant);
    program_set_real(&all->program, "residual", "residual", residual);
    return 0;
}

int main(int argc, char **argv)
{
    solver all = {.grain = 1e7};
    double edge = 0;
    const char *ordering = NULL, *encoding = NULL;
    const program_option options[] = {
        {"laplacian", 0, "N", "Points on an edge of the cube; 40 by default.", &edge, 1, 400,
         .is_whole = true},
        {"ordering", 0, "NAME", "metis, which is the default where it is built in, amd or natural.",
         .text = &ordering},
        {"encoding", 0, "NAME", "Of the matrix, as iconv names it; UTF-8 by default.",
         .text = &encoding},
        {"grain", 0, "FLOPS", "Small supernodes share a task up to this; 1e7 by default.",
         &all.grain, 1, .most = 1e18},
        {"team", 0, "N", "Workers for a large supernode; all of its rank's by default.", &all.team,
         1, FORERUN_MAX_WORKERS, .is_whole = true},
        {"team-above", 0, "FLOPS", "What is large; by default a 32nd of a worker's share.",
         &all.team_above, 1, .most = 1e18},
        {0}};
    const program_text text = {"forerun-cholesky", "[MATRIX]",
                               "Factor a symmetric positive definite matrix from a Matrix Market "
                               "file, or else the Laplacian of a cube, and check it by a solve.",
                               options};
    int status = program_start(&all.program, &text, argc, argv);
    if (status >= 0)
        return status;
    if (all.program.operand && edge > 0)
        return program_misuse(&all.program, "give a file or --laplacian, not both");
    if (ordering && !fr_is_one_of(ordering, "metis amd natural"))
        return program_misuse(&all.program, "--ordering takes metis, amd or natural");
    if (!fr_text_set_encoding(encoding))
        return program_misuse(&all.program, "--encoding takes a name that `iconv -l` lists");
    openblas_set_num_threads(1);
    /* Updates come and go all the time, and fresh pages are slow. */
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TRIM_THRESHOLD, INT32_MAX);
    fr_error err = {0};
    status = program_fails(&all.program, load(&all, edge, ordering, &err) != 0, err.text) ||
             solver_factor(&all) || check(&all);
    solver_free(&all);
    return program_finish(&all.program, status);
}

#include "tasks/programs/cholesky/front.h"

#include <cblas.h>
#include <math.h>
#include <string.h>

void dpotrf_(const char *triangle, const int *n, double *a, const int *stride, int *info);

/* Columns that are factored together, and that one member updates or assembles at a time. */
enum { BLOCK = 192, STRIP = 192, ASSEMBLY_STRIP = 64, SMALLEST_SOLVE = 48 };

typedef struct {
    const factor_state *factor;
    const supernode *snode;
    double *panel, *update;
    int height;
    int block_begin, block_end;
} front;

static double *entry(const front *own, int row, int column)
{
    return own->panel + (size_t)column * (size_t)own->height + row;
}

/* Adds the children's updates to those columns of the front. `target` begins at `offset` both ways.
 */
static void add_children(const front *own, int begin, int end, double *target, int offset)
{
    const factor_shape *shape = own->factor->shape;
    size_t stride = (size_t)(own->height - offset);
    for (int32_t c = own->snode->first_child; c >= 0; c = shape->supernodes.at[c].next_sibling) {
        const int32_t *places = shape->places + shape->supernodes.at[c].border_at;
        size_t size = (size_t)shape->supernodes.at[c].border;
        for (size_t j = 0; j < size && places[j] < end; j++) {
            if (places[j] < begin)
                continue;
            const double *restrict from = own->factor->updates[c] + j * size;
            double *restrict to = target + (size_t)(places[j] - offset) * stride;
            for (size_t i = j; i < size; i++)
                to[places[i] - offset] += from[i];
        }
    }
}

static void assemble(void *context, int64_t begin, int64_t end)
{
    const front *own = context;
    const sparse_matrix *matrix = own->factor->matrix;
    const factor_shape *shape = own->factor->shape;
    for (int j = (int)begin; j < end; j++) {
        int32_t column = shape->order[own->snode->first + j];
        memset(entry(own, j, j), 0, (size_t)(own->height - j) * sizeof(double));
        for (int32_t at = matrix->starts[column]; at < matrix->starts[column + 1]; at++)
            if (shape->entry_places[at] >= 0)
                *entry(own, shape->entry_places[at], j) = matrix->values[at];
    }
    add_children(own, (int)begin, (int)end, own->panel, 0);
}

/* In narrow steps, since BLAS multiplies much faster than it solves. */
static void solve_rows(void *context, int64_t begin, int64_t end)
{
    const front *own = context;
    int row = own->block_end + (int)begin, rows = (int)(end - begin), first = own->block_begin;
    for (int j = first; j < own->block_end; j += SMALLEST_SOLVE) {
        int width = (int)fr_min(SMALLEST_SOLVE, own->block_end - j);
        if (j > first)
            cblas_dgemm(CblasColMajor, CblasNoTrans, CblasTrans, rows, width, j - first, -1,
                        entry(own, row, first), own->height, entry(own, j, first), own->height, 1,
                        entry(own, row, j), own->height);
        cblas_dtrsm(CblasColMajor, CblasRight, CblasLower, CblasTrans, CblasNonUnit, rows, width, 1,
                    entry(own, j, j), own->height, entry(own, row, j), own->height);
    }
}

/* Subtracts the product of `depth` columns from a strip of the front, from its diagonal down. */
static void subtract(const front *own, int column, int width, int source, int depth, double keep,
                     double *target, int stride)
{
    int below = own->height - column - width;
    cblas_dsyrk(CblasColMajor, CblasLower, CblasNoTrans, width, depth, -1,
                entry(own, column, source), own->height, keep, target, stride);
    if (below)
        cblas_dgemm(CblasColMajor, CblasNoTrans, CblasTrans, below, width, depth, -1,
                    entry(own, column + width, source), own->height, entry(own, column, source),
                    own->height, keep, target + width, stride);
}

static void update_panel(void *context, int64_t begin, int64_t end)
{
    const front *own = context;
    int column = own->block_end + (int)begin;
    subtract(own, column, (int)(end - begin), own->block_begin, own->block_end - own->block_begin,
             1, entry(own, column, column), own->height);
}

static void update_border(void *context, int64_t begin, int64_t end)
{
    const front *own = context;
    int width = own->snode->width, border = own->snode->border;
    subtract(own, width + (int)begin, (int)(end - begin), 0, width, 0,
             own->update + begin * (border + 1), border);
    add_children(own, width + (int)begin, width + (int)end, own->update, width);
}

int32_t front_factor(forerun_task *task, const factor_state *factor, int32_t index)
{
    const supernode *snode = &factor->shape->supernodes.at[index];
    front own = {factor, snode, factor->panels[index], factor->updates[index],
                 .height = snode->width + snode->border};
    int members = forerun_team_size(task);
    forerun_team_for(task, snode->width, ASSEMBLY_STRIP, assemble, &own);
    for (; own.block_begin < snode->width; own.block_begin = own.block_end) {
        int width = (int)fr_min(BLOCK, snode->width - own.block_begin), info = 0;
        own.block_end = own.block_begin + width;
        if (forerun_team_member(task) == 0)
            dpotrf_("L", &width, entry(&own, own.block_begin, own.block_begin), &own.height, &info);
        if (info)
            return snode->first + own.block_begin + info - 1;
        if (forerun_team_barrier(task) != 0)
            return -1;
        int rows = own.height - own.block_end;
        forerun_team_for(task, rows, fr_clamp(rows / members / 2 + 1, 64, 512), solve_rows, &own);
        forerun_team_for(task, snode->width - own.block_end, STRIP, update_panel, &own);
    }
    forerun_team_for(task, snode->border, STRIP, update_border, &own);
    return -1;
}

double front_log_determinant(const factor_state *factor, int32_t index)
{
    const supernode *snode = &factor->shape->supernodes.at[index];
    double sum = 0;
    for (size_t j = 0; j < (size_t)snode->width; j++)
        sum += 2 * log(factor->panels[index][j * (size_t)(snode->width + snode->border + 1)]);
    return sum;
}

/* Adds the children's borders to the front's vector, or fills them from it. */
static void exchange(const factor_shape *shape, const supernode *snode, double *x, double *borders,
                     bool is_forward)
{
    for (int32_t c = snode->first_child; c >= 0; c = shape->supernodes.at[c].next_sibling) {
        const supernode *child = &shape->supernodes.at[c];
        for (size_t at = child->border_at; at < child->border_at + (size_t)child->border; at++) {
            int32_t place = shape->places[at];
            double *own = place < snode->width
                              ? &x[snode->first + place]
                              : &borders[snode->border_at + (size_t)(place - snode->width)];
            if (is_forward)
                *own += borders[at];
            else
                borders[at] = *own;
        }
    }
}

void front_forward(const factor_state *factor, int32_t index, double *x, double *borders)
{
    const supernode *snode = &factor->shape->supernodes.at[index];
    const double *panel = factor->panels[index];
    int height = snode->width + snode->border;
    exchange(factor->shape, snode, x, borders, true);
    cblas_dtrsv(CblasColMajor, CblasLower, CblasNoTrans, CblasNonUnit, snode->width, panel, height,
                x + snode->first, 1);
    cblas_dgemv(CblasColMajor, CblasNoTrans, snode->border, snode->width, -1, panel + snode->width,
                height, x + snode->first, 1, 1, borders + snode->border_at, 1);
}

void front_backward(const factor_state *factor, int32_t index, double *x, double *borders)
{
    const supernode *snode = &factor->shape->supernodes.at[index];
    const double *panel = factor->panels[index];
    int height = snode->width + snode->border;
    cblas_dgemv(CblasColMajor, CblasTrans, snode->border, snode->width, -1, panel + snode->width,
                height, borders + snode->border_at, 1, 1, x + snode->first, 1);
    cblas_dtrsv(CblasColMajor, CblasLower, CblasTrans, CblasNonUnit, snode->width, panel, height,
                x + snode->first, 1);
    exchange(factor->shape, snode, x, borders, false);
}

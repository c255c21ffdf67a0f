#include "tasks/programs/cholesky/symbolic.h"

#include <amd.h>
#include <math.h>
#include <string.h>
#include <strings.h>
#ifdef FR_HAVE_METIS
#include <metis.h>
#endif

static int order_by_dissection(const sparse_matrix *matrix, int32_t *order, fr_error *err)
{
#ifdef FR_HAVE_METIS
    size_t n = (size_t)matrix->n;
    FR_AUTO idx_t *starts = FR_NEW(idx_t, n + 1), *rows = FR_NEW(idx_t, (size_t)matrix->starts[n]),
                  *found = FR_NEW(idx_t, 2 * n);
    idx_t count = 0, size = matrix->n;
    for (int32_t column = 0; column < matrix->n; starts[++column] = count)
        for (int32_t at = matrix->starts[column]; at < matrix->starts[column + 1]; at++)
            if (matrix->rows[at] != column)
                rows[count++] = matrix->rows[at];
    int status = count ? METIS_NodeND(&size, starts, rows, NULL, NULL, found, found + n) : METIS_OK;
    for (size_t i = 0; i < n && count; i++)
        order[i] = (int32_t)found[i];
    return status == METIS_OK ? 0 : fr_fail(err, "METIS fails with %d; try --ordering amd", status);
#else
    (void)matrix;
    (void)order;
    return fr_fail(err, "this build has no METIS; take --ordering amd");
#endif
}

static int find_order(const sparse_matrix *matrix, const char *ordering, int32_t *order,
                      fr_error *err)
{
#ifdef FR_HAVE_METIS
    ordering = ordering ? ordering : "metis";
#endif
    for (int32_t i = 0; i < matrix->n; i++)
        order[i] = i;
    if (!ordering || strcasecmp(ordering, "amd") == 0)
        return amd_order(matrix->n, matrix->starts, matrix->rows, order, NULL, NULL) >= AMD_OK
                   ? 0
                   : fr_fail(err, "AMD runs out of memory; try --ordering metis");
    if (strcasecmp(ordering, "metis") == 0)
        return order_by_dissection(matrix, order, err);
    return strcasecmp(ordering, "natural") == 0
               ? 0
               : fr_fail(err, "there is no ordering `%.100s`; take metis, amd or natural",
                         ordering);
}

/* The elimination tree and the columns' counts, by walking each row's subtree. Stops once there
 * are more than `most` entries, and returns how many it has found. */
static double grow_tree(const factor_shape *shape, const sparse_matrix *matrix, int32_t *parents,
                        int32_t *counts, double most)
{
    FR_AUTO int32_t *seen = FR_NEW(int32_t, (size_t)matrix->n);
    int64_t entries = 0;
    for (int32_t row = 0; row < matrix->n && (double)entries <= most; row++, entries++) {
        int32_t own = shape->order[row];
        parents[row] = -1;
        counts[row] = 1;
        seen[row] = row;
        for (int32_t at = matrix->starts[own]; at < matrix->starts[own + 1]; at++) {
            for (int32_t column = shape->position[matrix->rows[at]];
                 column < row && seen[column] != row; column = parents[column], entries++) {
                parents[column] = parents[column] < 0 ? row : parents[column];
                counts[column]++;
                seen[column] = row;
            }
        }
    }
    return (double)entries;
}

/* Renumbers so that each subtree is a run of columns, with the fullest child last. */
static void put_in_postorder(factor_shape *shape, int32_t n, int32_t *parents, int32_t *counts)
{
    size_t size = (size_t)n + 1;
    FR_AUTO int32_t *all = FR_NEW(int32_t, 5 * size);
    int32_t *sizes = all, *fullest = all + size, *numbers = all + 2 * size, *ends = all + 3 * size,
            *old = all + 4 * size;
    for (int32_t j = 0; j < n; j++) {
        int32_t parent = parents[j] < 0 ? n : parents[j];
        sizes[parent] += ++sizes[j];
        if (!fullest[parent] || counts[j] >= counts[fullest[parent] - 1])
            fullest[parent] = j + 1;
    }
    numbers[n] = n;
    for (int32_t j = n; j >= 0; j--) {
        int32_t parent = j == n || parents[j] < 0 ? n : parents[j];
        if (j < n) {
            numbers[j] = fullest[parent] == j + 1 ? numbers[parent] - 1 : ends[parent] - 1;
            ends[parent] -= fullest[parent] == j + 1 ? 0 : sizes[j];
        }
        ends[j] = numbers[j] - (fullest[j] ? sizes[fullest[j] - 1] : 0);
    }
    int32_t *arrays[] = {parents, counts, shape->order};
    for (size_t i = 0; i < FR_COUNT(arrays); i++) {
        memcpy(old, arrays[i], (size_t)n * sizeof *old);
        for (int32_t j = 0; j < n; j++)
            arrays[i][numbers[j]] = arrays[i] == parents && old[j] >= 0 ? numbers[old[j]] : old[j];
    }
}

/* Whether the zeros that a merged supernode must store are worth its larger calls to BLAS. */
static bool is_worth_merging(double width, double border, double entries)
{
    double zeros = 1 - entries / (width * (width + 1) / 2 + width * border);
    /* The narrower a supernode is, the slower BLAS is on it, and the more zeros pay. */
    static const struct {
        double widest, most_zeros;
    } limits[] = {{4, 1}, {16, 0.7}, {48, 0.2}, {INFINITY, 0.04}};
    size_t i = 0;
    while (width > limits[i].widest)
        i++;
    return zeros < limits[i].most_zeros;
}

static void find_supernodes(factor_shape *shape, int32_t n, const int32_t *parents,
                            const int32_t *counts)
{
    FR_AUTO FR_VEC(double) entries = {0};
    for (int32_t first = 0, end; first < n; first = end) {
        double own = counts[first];
        for (end = first + 1;
             end < n && parents[end - 1] == end && counts[end - 1] == counts[end] + 1;)
            own += counts[end++];
        supernode snode = {first, end - first, counts[end - 1] - 1, -1, -1, -1, 0};
        while (entries.count && parents[snode.first - 1] >= 0 && parents[snode.first - 1] < end &&
               is_worth_merging(FR_LAST(shape->supernodes).width + snode.width, snode.border,
                                own + FR_LAST(entries))) {
            snode.first = shape->supernodes.at[--shape->supernodes.count].first;
            snode.width = end - snode.first;
            own += entries.at[--entries.count];
        }
        FR_PUSH(shape->supernodes, snode);
        FR_PUSH(entries, own);
    }
    FR_AUTO int32_t *homes = FR_NEW(int32_t, (size_t)n);
    for (int32_t s = (int32_t)shape->supernodes.count; s-- > 0;) {
        supernode *snode = &shape->supernodes.at[s];
        for (int32_t j = 0; j < snode->width; j++)
            homes[snode->first + j] = s;
        if (!snode->border)
            continue;
        snode->parent = homes[parents[snode->first + snode->width - 1]];
        snode->next_sibling = shape->supernodes.at[snode->parent].first_child;
        shape->supernodes.at[snode->parent].first_child = s;
    }
}

static int by_row(const void *a, const void *b)
{
    return FR_ORDER(*(const int32_t *)a, *(const int32_t *)b);
}

static void add_row(factor_shape *shape, int32_t *seen, int32_t row, int32_t end)
{
    if (row >= end && seen[row] != end)
        FR_PUSH(shape->rows, row);
    seen[row] = end;
}

/* A border is what lies below the supernode, of its columns and of its children's borders. */
static void find_border(factor_shape *shape, const sparse_matrix *matrix, supernode *snode,
                        int32_t *seen, int32_t *places)
{
    int32_t end = snode->first + snode->width;
    const supernode *supernodes = shape->supernodes.at;
    snode->border_at = shape->rows.count;
    for (int32_t j = snode->first; j < end; j++)
        for (int32_t at = matrix->starts[shape->order[j]]; at < matrix->starts[shape->order[j] + 1];
             at++)
            add_row(shape, seen, shape->position[matrix->rows[at]], end);
    for (int32_t c = snode->first_child; c >= 0; c = supernodes[c].next_sibling)
        for (int32_t i = 0; i < supernodes[c].border; i++)
            add_row(shape, seen, shape->rows.at[supernodes[c].border_at + (size_t)i], end);
    qsort(shape->rows.at + snode->border_at, (size_t)snode->border, sizeof(int32_t), by_row);

    for (int32_t i = 0; i < snode->width + snode->border; i++)
        places[i < snode->width ? snode->first + i
                                : shape->rows.at[snode->border_at + (size_t)(i - snode->width)]] =
            i;
    for (int32_t j = snode->first; j < end; j++) {
        for (int32_t at = matrix->starts[shape->order[j]]; at < matrix->starts[shape->order[j] + 1];
             at++) {
            int32_t row = shape->position[matrix->rows[at]];
            shape->entry_places[at] = row < j ? -1 : places[row];
        }
    }
    for (int32_t c = snode->first_child; c >= 0; c = supernodes[c].next_sibling)
        for (size_t at = supernodes[c].border_at;
             at < supernodes[c].border_at + (size_t)supernodes[c].border; at++)
            shape->places[at] = places[shape->rows.at[at]];
}

static void invert_order(factor_shape *shape, int32_t n)
{
    for (int32_t j = 0; j < n; j++)
        shape->position[shape->order[j]] = j;
}

static void find_fronts(factor_shape *shape, const sparse_matrix *matrix)
{
    size_t n = (size_t)matrix->n, total = 0;
    FR_EACH (each, shape->supernodes)
        total += (size_t)each->border;
    FR_RESERVE(shape->rows, total + 1);
    shape->places = FR_NEW(int32_t, total);
    shape->entry_places = FR_NEW(int32_t, (size_t)matrix->starts[n]);
    FR_AUTO int32_t *scratch = FR_NEW(int32_t, 2 * n);
    FR_EACH (each, shape->supernodes)
        find_border(shape, matrix, each, scratch, scratch + n);
}

int shape_find(factor_shape *shape, const sparse_matrix *matrix, const char *ordering,
               double most_entries, fr_error *err)
{
    size_t n = (size_t)matrix->n;
    *shape = (factor_shape){.order = FR_NEW(int32_t, n), .position = FR_NEW(int32_t, n)};
    if (find_order(matrix, ordering, shape->order, err) != 0)
        return -1;
    invert_order(shape, matrix->n);
    FR_AUTO int32_t *parents = FR_NEW(int32_t, 2 * n);
    int32_t *counts = parents + n;
    shape->entries = grow_tree(shape, matrix, parents, counts, most_entries);
    if (shape->entries <= most_entries) {
        for (size_t j = 0; j < n; j++)
            shape->flops += (double)counts[j] * counts[j];
        put_in_postorder(shape, matrix->n, parents, counts);
        invert_order(shape, matrix->n);
        find_supernodes(shape, matrix->n, parents, counts);
        find_fronts(shape, matrix);
    }
    return shape->entries <= most_entries
               ? 0
               : fr_fail(err, "the factor does not fit in memory; take more hosts, another "
                              "ordering or a smaller matrix");
}

void shape_free(factor_shape *shape)
{
    FR_FREE(shape->order, shape->position, shape->supernodes.at, shape->rows.at, shape->places,
            shape->entry_places);
}

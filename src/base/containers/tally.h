/* Sparse sums, keyed by a row and a column. */
#ifndef FR_BASE_CONTAINERS_TALLY_H
#define FR_BASE_CONTAINERS_TALLY_H

#include "base/containers/map.h"

typedef struct {
    uint32_t row, column;
    double sum;
} fr_tally_cell;

/* All zeros is an empty tally. Cells are in order of arrival; after sorting them, add no more. */
typedef struct {
    fr_map ids;
    FR_VEC(fr_tally_cell) cells;
} fr_tally;

void fr_tally_add(fr_tally *tally, uint32_t row, uint32_t column, double amount);
/* 0 for an absent cell. */
double fr_tally_get(const fr_tally *tally, uint32_t row, uint32_t column);
/* The row's cell with the largest sum, or NULL. Looks at every cell. */
const fr_tally_cell *fr_tally_largest(const fr_tally *tally, uint32_t row);
void fr_tally_free(fr_tally *tally);

#endif

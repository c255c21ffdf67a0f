/* Sparse sums, keyed by a row and a column. */
#ifndef FR_BASE_TALLY_H
#define FR_BASE_TALLY_H

#include "base/index.h"

typedef struct {
    uint32_t row, column;
    double sum;
} fr_tally_cell;

/* All zeros is an empty tally. Cells are in order of arrival. */
typedef struct {
    fr_index index;
    FR_VEC(fr_tally_cell) cells;
} fr_tally;

void fr_tally_add(fr_tally *tally, uint32_t row, uint32_t column, double amount);
void fr_tally_free(fr_tally *tally);

#endif

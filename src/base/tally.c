#include "base/tally.h"

void fr_tally_add(fr_tally *tally, uint32_t row, uint32_t column, double amount)
{
    uint32_t cell = fr_index_add_pair(&tally->index, row, column);
    if (cell == tally->cells.count)
        FR_PUSH(tally->cells, (fr_tally_cell){row, column, 0});
    tally->cells.at[cell].sum += amount;
}

void fr_tally_free(fr_tally *tally)
{
    fr_index_free(&tally->index);
    free(tally->cells.at);
    *tally = (fr_tally){0};
}

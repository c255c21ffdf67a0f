#include "base/containers/tally.h"

void fr_tally_add(fr_tally *tally, uint32_t row, uint32_t column, double amount)
{
    uint32_t cell = fr_map_number(&tally->ids, (uint64_t)row << 32 | column);
    if (cell == tally->cells.count)
        FR_PUSH(tally->cells, (fr_tally_cell){row, column, 0});
    tally->cells.at[cell].sum += amount;
}

double fr_tally_get(const fr_tally *tally, uint32_t row, uint32_t column)
{
    uint32_t cell = fr_map_get(&tally->ids, (uint64_t)row << 32 | column);
    return cell ? tally->cells.at[cell - 1].sum : 0;
}

const fr_tally_cell *fr_tally_largest(const fr_tally *tally, uint32_t row)
{
    const fr_tally_cell *largest = NULL;
    FR_EACH (each, tally->cells)
        if (each->row == row && (!largest || each->sum > largest->sum))
            largest = each;
    return largest;
}

void fr_tally_free(fr_tally *tally)
{
    FR_FREE(tally->ids.entries, tally->cells.at);
    *tally = (fr_tally){0};
}

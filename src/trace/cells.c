#include "trace/cells.h"

static uint32_t cell_for(fr_cells *cells, fr_map *ids, uint32_t site, uint32_t place)
{
    static const fr_chain no_callers = {FR_NONE, 1};
    uint32_t callers = fr_callers_of(cells->trace, site, place),
             id = fr_map_number(ids, (uint64_t)callers << 32 | place);
    if (id == cells->list.count)
        FR_PUSH(cells->list, (fr_cell){place,
                                       callers == FR_NONE ? (fr_chain_range){&no_callers, 1}
                                                          : fr_chains_of(cells->trace, callers),
                                       0});
    return id;
}

fr_cells fr_cells_make(const fr_trace *trace)
{
    fr_cells cells = {.trace = trace, .of_share = FR_NEW(uint32_t, fr_share_count(trace))};
    FR_AUTO fr_map ids = {0};
    FR_RESERVE(cells.list, 1);
    FR_EACH (pool, fr_pools(trace)) {
        FR_EACH (share, fr_shares_of(trace, pool)) {
            uint32_t id = share->place < FR_FIRST_REAL_PLACE
                              ? FR_NONE
                              : cell_for(&cells, &ids, pool->site, share->place);
            cells.of_share[share - fr_shares(trace).at] = id;
            if (id == FR_NONE || !fr_pool_has_time(pool))
                continue;
            cells.list.at[id].ns += pool->burst_ns * share->fraction;
            cells.ns += pool->burst_ns * share->fraction;
        }
    }
    return cells;
}

void fr_cells_free(fr_cells *cells)
{
    FR_FREE(cells->list.at, cells->of_share);
}

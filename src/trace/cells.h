/* A trace's sampled time, by place and by the callers that it had there. */
#ifndef FR_TRACE_CELLS_H
#define FR_TRACE_CELLS_H

#include "trace/callers.h"

typedef struct {
    uint32_t place;
    fr_chain_range chains; /* at least one; its frame is FR_NONE if no caller is known */
    double ns;
} fr_cell;

typedef struct {
    const fr_trace *trace;
    FR_VEC(fr_cell) list;
    uint32_t *of_share; /* for each of the trace's shares: its cell, or FR_NONE without code */
    double ns; /* of all */
} fr_cells;

/* These pools hold each burst of the run once. */
static inline bool fr_pool_has_time(const fr_pool *pool)
{
    return !pool->hole && pool->coverage != FR_WINDOW;
}

/* Borrows the trace. */
fr_cells fr_cells_make(const fr_trace *trace);
void fr_cells_free(fr_cells *cells);

#endif

/* A burst's length is measured. Samples only say how a pool's time divides among places; a pool
 * that has none borrows the mix of its span on all threads, from bursts of about its length if it
 * can. */
#include "trace/build/passes.h"

typedef struct {
    const fr_tally_cell *cells;
    fr_groups rows;
} mixes;

FR_ORDERING(by_sum, fr_tally_cell, FR_DOWN(sum), FR_UP(column))

static void add_share(fr_trace *trace, uint32_t place, double fraction)
{
    if (fraction > 0)
        FR_PUSH(trace->shares, (fr_share){place, (float)fraction});
}

/* Returns false if the row is empty. */
static bool add_mix(fr_trace *trace, const mixes *from, uint32_t row, uint32_t most,
                    double fraction)
{
    uint32_t first = from->rows.first[row],
             end = (uint32_t)fr_min(from->rows.first[row + 1], (int64_t)first + most);
    double total = 0;
    for (uint32_t i = first; i < end; i++)
        total += from->cells[from->rows.order[i]].sum;
    for (uint32_t i = first; i < end; i++)
        add_share(trace, from->cells[from->rows.order[i]].column,
                  fraction * from->cells[from->rows.order[i]].sum / total);
    return end > first;
}

/* Bursts of one span whose lengths are within a factor of four, or with ANY_LENGTH all. */
enum { CLASSES_A_BAND = 8, ANY_LENGTH = 255 };

static uint64_t band_of(const fr_pool *pool, int band)
{
    return (uint64_t)pool->span << 32 | (uint32_t)band;
}

/* A sample lengthens the burst that it falls in, so short bursts find theirs among the longer ones.
 */
static bool borrow_mix(fr_trace *trace, const mixes *common, const fr_map *rows,
                       const fr_pool *pool, double fraction)
{
    /* A borrowed mix is cut short, or memory would grow with the square of the ranks. */
    enum { BORROWED_PLACES = 16 };
    int own = pool->length_class / CLASSES_A_BAND, bands[] = {own, own + 1, own - 1, ANY_LENGTH};
    uint32_t row = 0;
    for (size_t i = 0; i < FR_COUNT(bands) && !row; i++)
        row = fr_map_get(rows, band_of(pool, bands[i]));
    return row && add_mix(trace, common, row - 1, BORROWED_PLACES, fraction);
}

static void build_chains(fr_trace *trace, const fr_tally *stacks)
{
    FR_SCOPED(fr_groups) rows = FR_GROUP_BY(stacks->cells, row, trace->caller_ids.count);
    for (size_t row = 0; row < trace->caller_ids.count; row++) {
        double total = 0;
        FR_PUSH(trace->first_chains, rows.first[row]);
        for (uint32_t i = rows.first[row]; i < rows.first[row + 1]; i++)
            total += stacks->cells.at[rows.order[i]].sum;
        for (uint32_t i = rows.first[row]; i < rows.first[row + 1]; i++)
            FR_PUSH(trace->chains, (fr_chain){stacks->cells.at[rows.order[i]].column,
                                              stacks->cells.at[rows.order[i]].sum / total});
    }
    FR_PUSH(trace->first_chains, (uint32_t)trace->chains.count);
}

void fr_share_pools(fr_loader *loader)
{
    fr_trace *trace = loader->trace;
    build_chains(trace, &loader->stacks);
    FR_SCOPED(fr_tally) by_span = {0};
    FR_AUTO fr_map rows = {0};
    FR_EACH (cell, loader->samples.cells) {
        const fr_pool *pool = &trace->pools.at[cell->row];
        const int bands[] = {pool->length_class / CLASSES_A_BAND, ANY_LENGTH};
        for (size_t i = 0; i < FR_COUNT(bands); i++)
            fr_tally_add(&by_span, fr_map_number(&rows, band_of(pool, bands[i])), cell->column,
                         cell->sum);
    }
    FR_SORT(by_span.cells, by_sum);
    mixes own = {loader->samples.cells.at,
                 FR_GROUP_BY(loader->samples.cells, row, trace->pools.count)};
    mixes common = {by_span.cells.at, FR_GROUP_BY(by_span.cells, row, rows.count)};

    for (uint32_t i = 0; i < trace->pools.count; i++) {
        fr_pool *pool = &trace->pools.at[i];
        pool->first_share = (uint32_t)trace->shares.count;
        if (pool->hole) {
            add_share(trace, FR_PLACE_NOT_RECORDED, 1);
        } else if (trace->source->has.function_visits) {
            uint32_t name = trace->contexts.at[trace->spans.at[pool->span].context].name;
            add_share(trace, fr_map_get(&trace->source->region_places, name), pool->burst_ns > 0);
        } else if (pool->burst_ns > 0) {
            double preempted = pool->preempted_ns / pool->burst_ns,
                   blocked = pool->blocked_ns / pool->burst_ns;
            blocked = blocked < 1 - preempted ? blocked : 1 - preempted;
            double running = 1 - preempted - blocked;
            add_share(trace, FR_PLACE_PREEMPTED, preempted);
            add_share(trace, FR_PLACE_BLOCKED, blocked);
            if (!add_mix(trace, &own, i, FR_NONE, running) &&
                !borrow_mix(trace, &common, &rows, pool, running))
                add_share(trace, pool->startup ? FR_PLACE_BEFORE_INIT : FR_PLACE_NOT_SAMPLED,
                          running);
        }
        pool->share_count = (uint32_t)trace->shares.count - pool->first_share;
    }
    fr_groups_free(&own.rows);
    fr_groups_free(&common.rows);
}

#include "trace/callers.h"

#include "base/containers/hash.h"
#include "base/containers/tally.h"

enum { KEYS = 4 };

/* From the narrowest to the widest. Returns how many there are. */
static size_t keys_of(const fr_source *source, uint32_t site, uint32_t place, uint64_t keys[KEYS])
{
    const fr_place *at = fr_place_at(source, place);
    for (size_t i = 0; i < KEYS; i++)
        keys[i] =
            fr_hash_pair((uint64_t)i << 32 | (i % 2 ? 0 : site), i < 2 ? at->function : at->module);
    return place < FR_FIRST_REAL_PLACE ? 0 : fr_is_library_code(source, place) ? KEYS : 2;
}

void fr_count_stack(fr_trace *trace, fr_tally *stacks, uint32_t site, uint32_t place,
                    uint32_t frame)
{
    uint64_t keys[KEYS];
    /* One that ends inside the library does not tell whom to charge. */
    if (fr_is_library_code(trace->source, place) && fr_own_caller(trace->source, frame) == FR_NONE)
        return;
    for (size_t i = keys_of(trace->source, site, place, keys); i--;)
        fr_tally_add(stacks, fr_map_number(&trace->caller_ids, keys[i]), frame, 1);
}

void fr_build_chains(fr_trace *trace, const fr_tally *stacks)
{
    fr_groups rows = FR_GROUP_BY(stacks->cells, row, trace->caller_ids.count);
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
    fr_groups_free(&rows);
}

uint32_t fr_callers_of(const fr_trace *trace, uint32_t site, uint32_t place)
{
    uint64_t keys[KEYS];
    uint32_t found = 0;
    for (size_t i = 0, count = trace->chains.count ? keys_of(trace->source, site, place, keys) : 0;
         i < count && !found; i++)
        found = fr_map_get(&trace->caller_ids, keys[i]);
    return found - 1;
}

uint32_t fr_own_caller(const fr_source *source, uint32_t frame)
{
    for (; frame != FR_NONE; frame = fr_frame_at(source, frame)->caller) {
        uint32_t place = fr_frame_at(source, frame)->place;
        if (place >= FR_FIRST_REAL_PLACE && !fr_is_library_code(source, place))
            return place;
    }
    return FR_NONE;
}

uint32_t fr_main_caller(const fr_trace *trace, uint32_t site, uint32_t place)
{
    uint32_t callers =
        fr_is_library_code(trace->source, place) ? fr_callers_of(trace, site, place) : FR_NONE;
    if (callers == FR_NONE)
        return FR_NONE;
    const fr_chain *chains;
    fr_tally places = {0};
    for (size_t i = fr_chains(trace, callers, &chains); i--;)
        fr_tally_add(&places, 0, fr_own_caller(trace->source, chains[i].frame), chains[i].fraction);
    uint32_t best = fr_tally_largest(&places, 0)->column;
    fr_tally_free(&places);
    return best;
}

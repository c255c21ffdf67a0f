#include "trace/callers.h"

#include "base/containers/hash.h"
#include "base/containers/tally.h"

size_t fr_caller_keys(const fr_source *source, uint32_t site, uint32_t place,
                      uint64_t keys[FR_CALLER_KEYS])
{
    const fr_place *at = fr_place_at(source, place);
    for (size_t i = 0; i < FR_CALLER_KEYS; i++)
        keys[i] =
            fr_hash_pair((uint64_t)i << 32 | (i % 2 ? 0 : site), i < 2 ? at->function : at->module);
    return place < FR_FIRST_REAL_PLACE ? 0 : fr_is_library_code(source, place) ? FR_CALLER_KEYS : 2;
}

uint32_t fr_callers_of(const fr_trace *trace, uint32_t site, uint32_t place)
{
    uint64_t keys[FR_CALLER_KEYS];
    size_t count = trace->chains.count ? fr_caller_keys(trace->source, site, place, keys) : 0;
    uint32_t found = 0;
    for (size_t i = 0; i < count && !found; i++)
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

uint32_t fr_python_caller(const fr_source *source, uint32_t frame)
{
    while (frame != FR_NONE && !fr_is_python(source, fr_frame_at(source, frame)->place))
        frame = fr_frame_at(source, frame)->caller;
    return frame == FR_NONE ? FR_NONE : fr_frame_at(source, frame)->place;
}

uint32_t fr_main_caller(const fr_trace *trace, uint32_t site, uint32_t place)
{
    uint32_t callers =
        fr_is_library_code(trace->source, place) ? fr_callers_of(trace, site, place) : FR_NONE;
    if (callers == FR_NONE)
        return FR_NONE;
    FR_SCOPED(fr_tally) places = {0};
    FR_EACH (chain, fr_chains_of(trace, callers))
        fr_tally_add(&places, 0, fr_own_caller(trace->source, chain->frame), chain->fraction);
    return fr_tally_largest(&places, 0)->column;
}

#include "explain/profile/code.h"

#include "base/text/text.h"
#include "trace/python.h"

/* A miss costs some hundred cycles, of which a core hides much by having several under way. With
 * one in this many cycles, most of its time goes into them. */
#define CYCLES_A_MISS 200.0
/* Fewer would be a handful of overflows. */
#define LEAST_CYCLES 3e8

void fr_code_mix_add(fr_code_mix *sum, const fr_code_mix *part, double weight)
{
    sum->ns += weight * part->ns;
    for (size_t i = 0; i < FR_INSTRUCTION_COUNT; i++)
        sum->instruction_ns[i] += weight * part->instruction_ns[i];
    sum->vector_bit_ns += weight * part->vector_bit_ns;
    sum->python_ns += weight * part->python_ns;
    sum->bytecode_ns += weight * part->bytecode_ns;
    sum->system_ns += weight * part->system_ns;
    sum->fault_ns += weight * part->fault_ns;
    for (size_t i = 0; i < FR_HARDWARE_COUNTERS; i++)
        sum->counts[i] += weight * part->counts[i];
}

double fr_decoded_ns(const fr_code_mix *mix)
{
    double ns = 0;
    for (size_t i = FR_INSTRUCTION_SCALAR; i < FR_INSTRUCTION_COUNT; i++)
        ns += mix->instruction_ns[i];
    return ns;
}

fr_bound fr_bound_of(const fr_code_mix *mix)
{
    return mix->counts[FR_CYCLES] < LEAST_CYCLES                              ? FR_BOUND_UNKNOWN
           : mix->counts[FR_MISSES] * CYCLES_A_MISS >= mix->counts[FR_CYCLES] ? FR_BOUND_BY_MEMORY
                                                                              : FR_BOUND_BY_CORE;
}

static fr_code_mix mix_at(const fr_place *at, double ns)
{
    fr_code_mix mix = {.ns = ns};
    if (at->mode == FR_MODE_SYSTEM_CALL || at->mode == FR_MODE_PAGE_FAULT) {
        mix.system_ns = ns;
        mix.fault_ns = at->mode == FR_MODE_PAGE_FAULT ? ns : 0;
    } else if (at->traits & FR_CODE_PYTHON) {
        mix.python_ns = ns;
        mix.bytecode_ns = at->mode == FR_MODE_BYTECODE ? ns : 0;
    } else {
        mix.instruction_ns[at->instruction] = ns;
        mix.vector_bit_ns = ns * at->vector_bits;
    }
    return mix;
}

static uint32_t library_at(fr_code_profile *profile, const fr_source *source, const fr_place *at)
{
    const char *path = fr_name(source, at->module);
    fr_label package = fr_package_of(path);
    return fr_index_add_text(&profile->library_names, *package.text ? package.text
                                                      : !(at->traits & FR_CODE_PYTHON)
                                                          ? fr_text_basename(path)
                                                      : at->file ? "your Python code"
                                                                 : FR_STANDARD_LIBRARY);
}

static void add_mix(fr_code_profile *profile, const fr_source *source, fr_map *libraries,
                    uint32_t place, fr_code_mix mix)
{
    const fr_place *at = fr_place_at(source, place);
    if (!fr_map_get(libraries, at->module))
        fr_map_set(libraries, at->module, library_at(profile, source, at) + 1);
    uint32_t function = fr_map_number(&profile->function_ids, at->function),
             library = fr_map_get(libraries, at->module) - 1;
    FR_EXTEND(profile->functions, (size_t)function + 1);
    FR_EXTEND(profile->libraries, (size_t)library + 1);
    fr_code_mix_add(&profile->functions.at[function], &mix, 1);
    fr_code_mix_add(&profile->libraries.at[library], &mix, 1);
    fr_code_mix_add(&profile->job, &mix, 1);
}

uint32_t fr_common_vector_bits(const fr_source *source)
{
    int64_t bits = source->hosts.count ? UINT32_MAX : 0;
    FR_EACH (host, source->hosts)
        bits = fr_min(bits, host->vector_bits);
    return (uint32_t)bits;
}

fr_code_profile fr_code_profile_make(const fr_trace *trace)
{
    const fr_source *source = fr_trace_source(trace);
    fr_code_profile profile = {.vector_bits = fr_common_vector_bits(source)};
    if (!source->has.binaries)
        return profile;
    FR_SCOPED(fr_cells) cells = fr_cells_make(trace);
    FR_AUTO fr_map libraries = {0};
    FR_EACH (cell, cells.list)
        add_mix(&profile, source, &libraries, cell->place,
                mix_at(fr_place_at(source, cell->place), cell->ns));
    /* The counts are those of the whole run. */
    for (size_t i = 0; i < source->processes.count && !fr_trace_window(trace).end_ns; i++) {
        FR_EACH (counted, source->processes.at[i].counts) {
            fr_code_mix mix = {0};
            mix.counts[counted->counter] = (double)counted->count;
            if (counted->place >= FR_FIRST_REAL_PLACE)
                add_mix(&profile, source, &libraries, counted->place, mix);
        }
    }
    profile.imports = fr_imports_find(&cells);
    return profile;
}

const fr_code_mix *fr_mix_of_function(const fr_code_profile *profile, uint32_t name)
{
    static const fr_code_mix none;
    uint32_t id = fr_map_get(&profile->function_ids, name);
    return id ? &profile->functions.at[id - 1] : &none;
}

void fr_code_profile_free(fr_code_profile *profile)
{
    FR_FREE(profile->function_ids.entries, profile->functions.at, profile->libraries.at);
    fr_index_free(&profile->library_names);
    fr_imports_free(&profile->imports);
}

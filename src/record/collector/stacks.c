#include "record/collector/stacks.h"

#include <string.h>

#include "base/containers/hash.h"
#include "base/text/text.h"

enum { DEEPEST_STACK = 128, MOST_FRAMES = 1 << 16, MOST_CALLEES = 1 << 16 };

static bool is_in_bytecode_loop(const fr_address_space *space, uint64_t address)
{
    return address - space->interpreter.loop_begin <
           space->interpreter.loop_end - space->interpreter.loop_begin;
}

/* Where Python is linked into a program, only its loop is known to be none of the program's. */
static bool is_interpreters(const fr_address_space *space, uint64_t address)
{
    const fr_module_mapping *mapping = fr_mapping_at(space, address);
    return is_in_bytecode_loop(space, address) ||
           (space->interpreter.loop_end && mapping && space->files.at[mapping->path].is_python);
}

static uint32_t place_of(fr_places *places, fr_address_space *space, uint64_t address,
                         bool is_sampled)
{
    return is_interpreters(space, address) ? fr_places_interpreter(places)
                                           : fr_places_find(places, space, address, is_sampled);
}

/* Returns the number of callers. */
static size_t find_callers(fr_places *places, const fr_address_space *space,
                           const fr_raw_sample *sample, uint64_t callers[DEEPEST_STACK])
{
    fr_ring_stack *stack = sample->stack;
    stack->size = stack->size < FR_STACK_BYTES ? stack->size : FR_STACK_BYTES;
    fr_registers registers = stack->registers;
    const fr_module_mapping *bypasser = NULL;
    size_t depth = 0;
    uint64_t address = sample->address;
    fr_module_mapping *mapping = fr_mapping_at(space, address);
    for (const fr_module_code *code; depth < DEEPEST_STACK &&
                                     !(sample->python && is_in_bytecode_loop(space, address)) &&
                                     (code = fr_places_code_of(places, space, mapping));) {
        uint64_t offset = address - mapping->begin + mapping->offset;
        /* A return address belongs to the line after the call. */
        address = fr_dwarf_step(code->table, offset, stack, &registers) - 1;
        if (!(mapping = fr_mapping_at(space, address)))
            break;
        if (!sample->python || !is_interpreters(space, address))
            callers[depth++] = address;
        fr_library_kind kind = space->files.at[mapping->path].kind;
        if (kind == FR_LIBRARY_FORERUN)
            bypasser = NULL;
        else if ((!fr_is_runtime_kind(kind) || kind == FR_LIBRARY_MPI_BINDING) &&
                 fr_mpi_code_has(&code->mpi, offset))
            bypasser = mapping;
    }
    if (bypasser)
        fr_output_gap(places->output, FR_GAP_MPI_BYPASSED,
                      fr_text_basename(fr_index_key(&space->paths, bypasser->path)));
    return depth;
}

/* `stack` is from the outside in. Returns its innermost frame + 1, or 0 if there is no room. */
static uint32_t enter_frames(fr_places *places, const fr_ids *stack)
{
    uint32_t frame = 0;
    bool has_room =
        places->frames.count < MOST_FRAMES &&
        !fr_budget_is_tight(&places->output->budget, fr_chunk_writer_bytes(places->output->writer));
    FR_EACH (place, *stack) {
        uint32_t caller = frame;
        uint64_t key = (uint64_t)caller << 32 | *place;
        if ((frame = fr_map_get(&places->frames, key)))
            continue;
        if (!has_room)
            return 0;
        fr_map_set(&places->frames, key, frame = (uint32_t)places->frames.count + 1);
        fr_record_put(&places->output->records, FR_RECORD_FRAME,
                      FR_NUMBERS(frame - 1, caller, *place), FR_NOTHING);
    }
    return frame;
}

static void add_native_callers(fr_places *places, fr_address_space *space,
                               const fr_raw_sample *sample, fr_ids *stack)
{
    uint64_t callers[DEEPEST_STACK];
    for (size_t depth = find_callers(places, space, sample, callers); depth--;) {
        uint32_t place = place_of(places, space, callers[depth], false);
        if (!stack->count || place != FR_LAST(*stack) || !is_interpreters(space, callers[depth]))
            FR_PUSH(*stack, place);
    }
}

/* Each sample has Python's frames, and only some have the native ones below those. The others get
 * what lay last between that line and the code near their address. */
static void add_callees_of_line(fr_places *places, fr_address_space *space,
                                const fr_raw_sample *sample, fr_ids *stack)
{
    const fr_module_mapping *mapping = fr_mapping_at(space, sample->address);
    if (!mapping)
        return;
    uint64_t key =
        fr_hash_pair((uint64_t)FR_LAST(*stack) << 32 | mapping->module,
                     (sample->address - mapping->begin + mapping->offset) / FR_PYTHON_CALLEE_BYTES);
    uint32_t known = fr_map_get(&places->callee_ids, key);
    if (sample->stack) {
        FR_AUTO fr_ids counted = {0};
        FR_PUSH(counted, 0);
        add_native_callers(places, space, sample, &counted);
        counted.at[0] = (uint32_t)counted.count - 1;
        FR_PUSH_ALL(*stack, counted.at + 1, counted.at[0]);
        if (places->callees.count < MOST_CALLEES && places->callee_ids.count < MOST_CALLEES)
            fr_map_set(&places->callee_ids, key,
                       fr_index_add(&places->callees, counted.at, counted.count * sizeof known) +
                           1);
    } else if (known) {
        const uint32_t *counted = fr_index_key(&places->callees, known - 1);
        FR_PUSH_ALL(*stack, counted + 1, counted[0]);
    }
}

static void note_unknown_python(fr_places *places, fr_address_space *space, uint64_t address)
{
    if (!space->interpreter.code || space->interpreter.loop_end)
        return;
    const fr_module_mapping *mapping = fr_mapping_at(space, address);
    if (!mapping || mapping != fr_mapping_at(space, space->interpreter.code) ||
        places->has_unknown_python)
        return;
    places->has_unknown_python = true;
    FR_AUTO char *note = fr_format(
        "%s is a Python that Forerun cannot read, so its native functions stand in the place of "
        "your own. Use a release of CPython 3.9 to 3.14 that was not built for debugging.",
        (const char *)fr_index_key(&space->paths, mapping->path));
    fr_record_put(&places->output->records, FR_RECORD_NOTE, FR_NOTHING, FR_TEXTS(note));
}

/* A few registers for each stretch of code tell what its loop goes through. */
static void watch_loop(fr_places *places, const fr_address_space *space,
                       const fr_raw_sample *sample, uint32_t place)
{
    enum { STRETCH_BYTES = 256, MOST_EACH = 64 };
    const fr_module_mapping *mapping = fr_mapping_at(space, sample->address);
    if (!mapping || !mapping->module || space->files.at[mapping->path].kind != FR_LIBRARY_OTHER)
        return;
    uint64_t offset = sample->address - mapping->begin + mapping->offset,
             key = fr_hash_pair(mapping->module, offset / STRETCH_BYTES);
    uint32_t first = fr_map_get(&places->watchers, key), count = fr_map_get(&places->watched, key);
    if (count == MOST_EACH || (first && first != (uint32_t)space->pid))
        return;
    fr_map_set(&places->watchers, key, (uint32_t)space->pid);
    fr_map_set(&places->watched, key, count + 1);
    fr_symbols_watch(places->symbols, place, mapping->module - 1, offset, (uint32_t)space->pid,
                     &sample->stack->all);
}

fr_sample_position fr_locate_sample(fr_places *places, fr_address_space *space,
                                    const fr_raw_sample *sample)
{
    fr_ids *stack = &places->stack;
    stack->count = 0;
    for (size_t i = 0; sample->python && i < sample->python->count; i++)
        FR_PUSH(*stack, fr_places_find(places, space, sample->python->lines[i], false));
    fr_mode mode = sample->mode;
    uint32_t place;
    if (stack->count && is_interpreters(space, sample->address)) {
        place = stack->at[--stack->count];
        mode = !mode && is_in_bytecode_loop(space, sample->address) ? FR_MODE_BYTECODE : mode;
    } else if (is_interpreters(space, sample->address)) {
        place = fr_places_interpreter(places);
    } else {
        place = fr_places_find(places, space, sample->address, true);
        note_unknown_python(places, space, sample->address);
        if (sample->stack && !mode)
            watch_loop(places, space, sample, place);
        if (stack->count)
            add_callees_of_line(places, space, sample, stack);
        else if (sample->stack)
            add_native_callers(places, space, sample, stack);
    }
    return (fr_sample_position){mode ? fr_places_in_mode(places, place, mode) : place,
                                stack->count ? enter_frames(places, stack) : 0,
                                sample->python && !stack->count};
}

uint32_t fr_locate_site(fr_places *places, fr_address_space *space, const fr_ring_site *site,
                        fr_class class)
{
    size_t depth = 0;
    while (depth < FR_MAX_STACK && site->frames[depth])
        depth++;
    bool has_python = depth && site->frames[depth - 1] & FR_PYTHON_LINE;
    uint32_t stack[FR_MAX_STACK], count = 0;
    for (const uint64_t *frame = site->frames; frame < site->frames + depth; frame++) {
        /* A return address belongs to the line after the call. */
        uint64_t address = *frame - !(*frame & FR_PYTHON_LINE);
        if (is_interpreters(space, address) &&
            (has_python || (count && stack[count - 1] == fr_places_interpreter(places))))
            continue;
        stack[count++] = place_of(places, space, address, false);
        if (fr_is_mpi_class(class))
            fr_address_note_mpi_caller(space, address);
    }
    /* The interpreter has conditions for its global lock alone. */
    bool awaits_lock =
        is_interpreters(space, site->frames[0]) && fr_name_fits(site->name, "pthread_cond_*wait");
    return fr_output_site(places->output, awaits_lock ? FR_INTERPRETER_LOCK : site->name, class,
                          stack, count);
}

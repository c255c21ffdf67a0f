#include "collector/places.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>

#include "format/host.h"

enum { OFFSET_BITS = 44, DEEPEST_STACK = 128, MOST_FRAMES = 1 << 16 };

/* A line is: begin-end permissions offset device inode path. */
static bool parse_mapping(fr_address_space *space, char *line, fr_mapping *mapping)
{
    *mapping = (fr_mapping){.begin = strtoull(line, &line, 16)};
    mapping->end = strtoull(line + (*line == '-'), &line, 16);
    if (strlen(line) < 6 || line[3] != 'x')
        return false;
    mapping->offset = strtoull(line + 5, &line, 16);
    line += strcspn(line, "/[\n");
    line[strcspn(line, "\n")] = '\0';
    mapping->path = fr_index_add_text(&space->paths, line);
    mapping->is_mpi = fr_is_runtime_library(line);
    return true;
}

void fr_address_space_read(fr_address_space *space)
{
    char path[64], *line = NULL;
    size_t capacity = 0;
    snprintf(path, sizeof path, "/proc/%d/maps", (int)space->pid);
    FILE *maps = fopen(path, "re");
    if (!maps)
        return;
    for (bool first = true; getline(&line, &capacity, maps) > 0; first = false) {
        fr_mapping mapping;
        if (first)
            space->mappings.count = 0;
        if (parse_mapping(space, line, &mapping))
            FR_PUSH(space->mappings, mapping);
    }
    free(line);
    fclose(maps);
}

static int locate(const void *address, const void *item)
{
    const fr_mapping *mapping = item;
    return *(const uint64_t *)address < mapping->begin ? -1
                                                       : *(const uint64_t *)address >= mapping->end;
}

static fr_mapping *find_mapping(const fr_address_space *space, uint64_t address)
{
    return space->mappings.count ? bsearch(&address, space->mappings.at, space->mappings.count,
                                           sizeof(fr_mapping), locate)
                                 : NULL;
}

bool fr_address_is_in_mpi(const fr_address_space *space, uint64_t address)
{
    const fr_mapping *mapping = find_mapping(space, address);
    return mapping && mapping->is_mpi;
}

void fr_address_space_free(fr_address_space *space)
{
    free(space->mappings.at);
    fr_index_free(&space->paths);
}

/* Through the process's own root first: it may run in a container. */
static int open_module(pid_t pid, const char *path)
{
    if (*path != '/')
        return -1;
    char *inside = fr_format("/proc/%d/root%s", (int)pid, path);
    int fd = open(inside, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    free(inside);
    return fd >= 0 ? fd : open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

static uint32_t module_of(fr_places *places, const fr_address_space *space, fr_mapping *mapping)
{
    if (mapping->module)
        return mapping->module;
    const char *path = fr_index_key(&space->paths, mapping->path);
    if (!*path)
        return 0;
    size_t known = places->modules.count;
    uint32_t id = fr_index_add_text(&places->modules, path);
    if (id == known) {
        fr_record_put(&places->output->records, FR_RECORD_MODULE, FR_NUMBERS(id), FR_TEXTS(path));
        fr_symbols_add_module(places->symbols, open_module(space->pid, path), path);
    }
    return mapping->module = id + 1;
}

uint32_t fr_places_find(fr_places *places, fr_address_space *space, uint64_t address)
{
    fr_mapping *mapping = find_mapping(space, address);
    /* At most once for each pass over the rings. */
    if (!mapping && space->read_ns != places->output->now_ns) {
        space->read_ns = places->output->now_ns;
        fr_address_space_read(space);
        mapping = find_mapping(space, address);
    }
    uint32_t module = mapping ? module_of(places, space, mapping) : 0;
    uint64_t offset = module ? address - mapping->begin + mapping->offset : 0;
    uint64_t key = module * (UINT64_C(1) << OFFSET_BITS) ^ offset;
    uint32_t known = fr_map_get(&places->places, key);
    if (known)
        return known - 1;
    uint32_t id = (uint32_t)places->places.count;
    fr_map_set(&places->places, key, id + 1);
    fr_record_put(&places->output->records, FR_RECORD_PLACE, FR_NUMBERS(id, module, offset),
                  FR_NOTHING);
    if (module)
        fr_symbols_ask(places->symbols, id, module - 1, offset);
    return id;
}

static uint64_t find_caller(fr_places *places, const fr_address_space *space, uint64_t address,
                            const fr_ring_stack *stack, fr_registers *registers)
{
    fr_mapping *mapping = find_mapping(space, address);
    uint32_t module = mapping ? module_of(places, space, mapping) : 0;
    if (!module)
        return 0;
    FR_EXTEND(places->tables, module);
    fr_unwind_table **table = &places->tables.at[module - 1];
    if (!*table)
        *table = fr_unwind_table_open(
            open_module(space->pid, fr_index_key(&space->paths, mapping->path)));
    uint64_t caller =
        fr_unwind_step(*table, address - mapping->begin + mapping->offset, stack, registers);
    return find_mapping(space, caller) ? caller : 0;
}

uint32_t fr_places_unwind(fr_places *places, fr_address_space *space, uint64_t address,
                          fr_ring_stack *stack)
{
    uint64_t callers[DEEPEST_STACK];
    size_t depth = 0;
    stack->size = stack->size < FR_STACK_BYTES ? stack->size : FR_STACK_BYTES;
    /* A return address belongs to the line after the call. */
    for (fr_registers registers = stack->registers;
         depth < DEEPEST_STACK &&
         (address = find_caller(places, space, address, stack, &registers));)
        callers[depth++] = --address;
    uint32_t frame = 0;
    bool has_room =
        places->frames.count < MOST_FRAMES &&
        !fr_budget_is_tight(&places->output->budget, fr_chunk_writer_bytes(places->output->writer));
    while (depth--) {
        uint32_t place = fr_places_find(places, space, callers[depth]), caller = frame;
        uint64_t key = (uint64_t)caller << 32 | place;
        if ((frame = fr_map_get(&places->frames, key)))
            continue;
        if (!has_room)
            return 0;
        fr_map_set(&places->frames, key, frame = (uint32_t)places->frames.count + 1);
        fr_record_put(&places->output->records, FR_RECORD_FRAME,
                      FR_NUMBERS(frame - 1, caller, place), FR_NOTHING);
    }
    return frame;
}

void fr_places_finish(fr_places *places)
{
    for (size_t i = 0; i < places->tables.count; i++)
        fr_unwind_table_free(places->tables.at[i]);
    free((void *)places->tables.at);
    free(places->frames.entries);
    fr_symbols_finish(places->symbols, &places->output->records);
    fr_index_free(&places->modules);
    free(places->places.entries);
}

#include "record/collector/places.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text/text.h"
#include "record/collector/proc.h"

enum { OFFSET_BITS = 44 };
/* Keeps the keys of modes apart from those of modules and of Python. */
#define MODE_KEY (UINT64_C(1) << 62)

/* A line is: begin-end permissions offset device inode path. */
static bool parse_mapping(fr_address_space *space, char *line, fr_module_mapping *mapping)
{
    *mapping = (fr_module_mapping){.begin = strtoull(line, &line, 16)};
    mapping->end = strtoull(line + (*line == '-'), &line, 16);
    if (strlen(line) < 6 || line[3] != 'x')
        return false;
    mapping->offset = strtoull(line + 5, &line, 16);
    line += strcspn(line, "/[\n");
    line[strcspn(line, "\n")] = '\0';
    mapping->path = fr_index_add_text(&space->paths, line);
    if (mapping->path == space->files.count)
        FR_PUSH(space->files, (fr_mapped_file){.kind = fr_library_kind_of(line),
                                               .is_python = fr_name_fits(
                                                   fr_text_basename(line),
                                                   "{,platform-}python#{,t} libpython#{,t}.so*")});
    return true;
}

void fr_address_space_read(fr_address_space *space)
{
    FR_AUTO char *line = NULL;
    size_t capacity = 0;
    FILE *maps = fopen(fr_proc_path(space->pid, "maps").text, "re");
    if (!maps)
        return;
    for (bool first = true; getline(&line, &capacity, maps) > 0; first = false) {
        fr_module_mapping mapping;
        if (first)
            space->mappings.count = 0;
        if (parse_mapping(space, line, &mapping))
            FR_PUSH(space->mappings, mapping);
    }
    fclose(maps);
}

static int locate(const void *address, const void *item)
{
    const fr_module_mapping *mapping = item;
    return *(const uint64_t *)address < mapping->begin ? -1
                                                       : *(const uint64_t *)address >= mapping->end;
}

fr_module_mapping *fr_mapping_at(const fr_address_space *space, uint64_t address)
{
    return space->mappings.count ? bsearch(&address, space->mappings.at, space->mappings.count,
                                           sizeof(fr_module_mapping), locate)
                                 : NULL;
}

static fr_mapped_file *file_at(const fr_address_space *space, uint64_t address)
{
    const fr_module_mapping *mapping = fr_mapping_at(space, address);
    return mapping ? &space->files.at[mapping->path] : NULL;
}

bool fr_address_is_in_mpi(const fr_address_space *space, uint64_t address)
{
    const fr_mapped_file *file = file_at(space, address);
    return file && fr_is_runtime_kind(file->kind);
}

void fr_address_note_mpi_caller(fr_address_space *space, uint64_t address)
{
    fr_mapped_file *file = file_at(space, address);
    if (file)
        file->calls_mpi = fr_may_be_users_kind(file->kind);
}

bool fr_address_is_in_mpi_caller(const fr_address_space *space, uint64_t address)
{
    const fr_mapped_file *file = file_at(space, address);
    return file && file->calls_mpi;
}

void fr_address_space_free(fr_address_space *space)
{
    FR_FREE(space->mappings.at, space->files.at);
    fr_index_free(&space->paths);
}

/* Through the process's own root first: it may run in a container. */
static int open_module(pid_t pid, const char *path)
{
    if (*path != '/')
        return -1;
    FR_AUTO char *inside = fr_format("/proc/%d/root%s", (int)pid, path);
    int fd = open(inside, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    return fd >= 0 ? fd : open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

static uint32_t module_of(fr_places *places, const fr_address_space *space,
                          fr_module_mapping *mapping)
{
    if (mapping->module)
        return mapping->module;
    const char *path = fr_index_key(&space->paths, mapping->path);
    if (!*path)
        return 0;
    /* A plug-in may be built anew under its old name, and loaded again. */
    struct stat status = {0};
    int fd = open_module(space->pid, path);
    fstat(fd, &status);
    FR_AUTO char *key = fr_format("%lx %lx %lx %s", (long)status.st_mtim.tv_sec,
                                  status.st_mtim.tv_nsec, (long)status.st_size, path);
    size_t known = places->modules.count;
    uint32_t id = fr_index_add_text(&places->modules, key);
    if (id == known) {
        fr_record_put(&places->output->records, FR_RECORD_MODULE, FR_NUMBERS(id), FR_TEXTS(path));
        fr_symbols_add_module(places->symbols, fd, path);
    } else if (fd >= 0) {
        close(fd);
    }
    return mapping->module = id + 1;
}

uint32_t fr_places_find(fr_places *places, fr_address_space *space, uint64_t address,
                        bool is_sampled)
{
    uint32_t line = address & FR_PYTHON_LINE ? fr_map_get(&places->places, address) : 0;
    if (line)
        return line - 1;
    fr_module_mapping *mapping = fr_mapping_at(space, address);
    /* At most once for each pass over the rings. */
    if (!mapping && space->read_ns != places->output->now_ns) {
        space->read_ns = places->output->now_ns;
        fr_address_space_read(space);
        mapping = fr_mapping_at(space, address);
    }
    uint32_t module = mapping ? module_of(places, space, mapping) : 0;
    uint64_t offset = module ? address - mapping->begin + mapping->offset : 0;
    uint64_t key = module * (UINT64_C(1) << OFFSET_BITS) ^ offset;
    size_t known = places->places.count;
    uint32_t id = fr_map_number(&places->places, key);
    if (id < known)
        return id;
    fr_record_put(&places->output->records, FR_RECORD_PLACE, FR_NUMBERS(id, module, offset),
                  FR_NOTHING);
    if (module)
        fr_symbols_ask(places->symbols, id, module - 1, offset, is_sampled);
    return id;
}

uint32_t fr_places_in_mode(fr_places *places, uint32_t place, fr_mode mode)
{
    size_t known = places->places.count;
    uint32_t id = fr_map_number(&places->places, MODE_KEY | (uint64_t)mode << 32 | place);
    if (id == known)
        fr_record_put(&places->output->records, FR_RECORD_MODE, FR_NUMBERS(id, place, mode),
                      FR_NOTHING);
    return id;
}

static uint32_t define_line(fr_places *places, uint64_t hash, uint32_t number, const char *function,
                            const char *file)
{
    size_t known = places->places.count;
    uint32_t id = fr_map_number(&places->places, hash | FR_PYTHON_LINE);
    if (id == known)
        fr_record_put(&places->output->records, FR_RECORD_PYTHON_PLACE, FR_NUMBERS(id, number),
                      FR_TEXTS(function, file));
    return id;
}

uint32_t fr_places_interpreter(fr_places *places)
{
    return define_line(places, 0, 0, FR_INTERPRETER_FUNCTION, "");
}

void fr_places_define_python(fr_places *places, fr_python_notes *notes)
{
    FR_EACH (line, notes->definitions)
        define_line(places, line->hash, line->number, line->function, line->file);
    fr_python_notes_clear(notes);
}

const fr_module_code *fr_places_code_of(fr_places *places, const fr_address_space *space,
                                        fr_module_mapping *mapping)
{
    uint32_t module = mapping ? module_of(places, space, mapping) : 0;
    if (!module)
        return NULL;
    FR_EXTEND(places->code, module);
    fr_module_code *code = &places->code.at[module - 1];
    if (!code->table) {
        const char *path = fr_index_key(&space->paths, mapping->path);
        code->table = fr_unwind_table_open(open_module(space->pid, path));
        /* MPI may also be linked into the program. */
        if (space->files.at[mapping->path].kind == FR_LIBRARY_MPI || !strstr(path, ".so"))
            code->mpi = fr_mpi_code_read(open_module(space->pid, path));
    }
    return code;
}

void fr_places_finish(fr_places *places)
{
    FR_EACH (each, places->code) {
        fr_unwind_table_free(each->table);
        free(each->mpi.at);
    }
    FR_FREE(places->code.at, places->frames.entries, places->callee_ids.entries, places->stack.at,
            places->watchers.entries, places->watched.entries);
    fr_index_free(&places->callees);
    fr_symbols_finish(places->symbols, &places->output->records);
    fr_index_free(&places->modules);
    free(places->places.entries);
}

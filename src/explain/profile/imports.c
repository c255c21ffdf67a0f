#include "explain/profile/imports.h"

#include <string.h>

#include "trace/python.h"

static uint32_t package_at(const fr_imports *imports, uint32_t place)
{
    return imports->of_module[fr_place_at(imports->source, place)->module];
}

/* Packages make code as they are imported, in "<string>". But so does `python -c`. */
static bool is_generated(const fr_source *source, uint32_t place)
{
    return *fr_name(source, fr_place_at(source, place)->file) == '<';
}

fr_import_state fr_import_at(const fr_imports *imports, uint32_t place, uint32_t frame)
{
    const fr_source *source = imports->source;
    fr_import_state state = {.statement = FR_NONE};
    /* What is being imported lies just inside the machinery. The rest is what that module calls. */
    for (uint32_t inner = FR_NO_PACKAGE; imports->rows.count;) {
        uint32_t package = package_at(imports, place);
        if (fr_is_import(source, place)) {
            state.is_import = true;
            state.package = state.package > FR_STANDARD_PACKAGE || !inner ? state.package : inner;
            if (inner > FR_STANDARD_PACKAGE) {
                state.is_unused = !imports->rows.at[inner].is_used;
                state.may_be_needed |= !state.is_unused;
            }
        } else if (fr_is_python(source, place) && !fr_is_library_code(source, place)) {
            state.statement = place;
            if (!is_generated(source, place))
                break;
        }
        inner = package;
        if (frame == FR_NONE)
            break;
        place = fr_frame_at(source, frame)->place;
        frame = fr_frame_at(source, frame)->caller;
    }
    return state;
}

bool fr_is_import_call(const fr_source *source, uint32_t site)
{
    const fr_site *at = fr_site_at(source, site);
    return fr_is_import(source, at->frames[0]) ||
           strcmp(fr_name(source, at->library), FR_IMPORT_FUNCTION) == 0;
}

static uint32_t add_package(fr_imports *imports, const char *name)
{
    uint32_t package = fr_index_add_text(&imports->names, name);
    FR_EXTEND(imports->rows, (size_t)package + 1);
    return package;
}

uint32_t fr_import_of_file(const fr_imports *imports, uint32_t file)
{
    fr_label name = fr_package_of(fr_file_path(imports->source, file));
    uint32_t package = fr_index_find(&imports->names, name.text, strlen(name.text));
    return package == FR_NONE ? FR_NO_PACKAGE : package;
}

/* Returns whether any place is part of an import. */
static bool list_packages(fr_imports *imports)
{
    const fr_source *source = imports->source;
    bool has_import = false;
    for (uint32_t place = 0; place < source->places.count && !has_import; place++)
        has_import = fr_is_import(source, place);
    if (!has_import)
        return false;
    imports->of_module = FR_NEW(uint32_t, source->names.count);
    add_package(imports, "");
    add_package(imports, FR_STANDARD_LIBRARY);
    for (uint32_t place = 0; place < source->places.count; place++) {
        const fr_place *at = fr_place_at(source, place);
        if (at->traits & FR_CODE_PACKAGE && !imports->of_module[at->module])
            imports->of_module[at->module] =
                add_package(imports, fr_package_of(fr_name(source, at->module)).text);
    }
    return true;
}

static void mark_used(fr_imports *imports, uint32_t place, uint32_t frame)
{
    imports->rows.at[package_at(imports, place)].is_used = true;
    for (; frame != FR_NONE; frame = fr_frame_at(imports->source, frame)->caller)
        imports->rows.at[package_at(imports, fr_frame_at(imports->source, frame)->place)].is_used =
            true;
}

/* A package that only cleans up as the interpreter exits has none of the program among its callers.
 */
static void find_uses(fr_imports *imports, const fr_cells *cells)
{
    const fr_source *source = imports->source;
    FR_EACH (cell, cells->list)
        FR_EACH (chain, cell->chains)
            if (!fr_import_at(imports, cell->place, chain->frame).is_import &&
                fr_own_caller(source, chain->frame) != FR_NONE)
                mark_used(imports, cell->place, chain->frame);
    /* These may take too little time for a sample: mpi4py, and whatever writes a file. */
    uint32_t mpi = add_package(imports, "mpi4py");
    imports->rows.at[mpi].is_used = true;
    FR_EACH (access, fr_file_accesses(cells->trace)) {
        const char *library = fr_name(source, fr_site_at(source, access->site)->library);
        uint32_t package = fr_index_find(&imports->names, library, strlen(library));
        if (package != FR_NONE && access->op.action == FR_FILE_WRITE)
            imports->rows.at[package].is_used = true;
    }
}

fr_imports fr_imports_find(const fr_cells *cells)
{
    fr_imports imports = {.source = fr_trace_source(cells->trace)};
    if (!list_packages(&imports))
        return imports;
    find_uses(&imports, cells);
    FR_EACH (cell, cells->list) {
        FR_EACH (chain, cell->chains) {
            fr_import_state state = fr_import_at(&imports, cell->place, chain->frame);
            imports.rows.at[state.package].computing_ns +=
                state.is_import ? cell->ns * chain->fraction : 0;
        }
    }
    FR_EACH (access, fr_file_accesses(cells->trace)) {
        if (access->coverage == FR_WINDOW || !fr_is_import_call(imports.source, access->site))
            continue;
        fr_import_row *row = &imports.rows.at[fr_import_of_file(&imports, access->op.file)];
        row->file_ns += (double)access->ns;
        row->file_calls += access->count;
        row->bytes += access->op.action == FR_FILE_READ ? (uint64_t)access->op.bytes : 0;
    }
    return imports;
}

void fr_imports_free(fr_imports *imports)
{
    fr_index_free(&imports->names);
    FR_FREE(imports->rows.at, imports->of_module);
}

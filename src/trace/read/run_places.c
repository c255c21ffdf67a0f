#include "trace/read/run_places.h"

#include <inttypes.h>
#include <string.h>

#include "base/text/text.h"
#include "format/link.h"
#include "trace/python.h"
#include "trace/read/demangle.h"

static uint32_t add_owned_name(fr_source *source, char *text)
{
    uint32_t name = fr_source_add_name(source, text);
    free(text);
    return name;
}

static void read_symbol(fr_source *source, const fr_record *record, fr_place *place)
{
    const char *symbol = fr_record_text(record, 0);
    uint64_t function_address = fr_record_number(record, 3);
    /* The name of an extension of Python's goes on with the version and the processor. */
    const char *module = fr_text_basename(fr_name(source, place->module)),
               *tag = strstr(module, ".cpython-");
    place->function =
        add_owned_name(source, *symbol || !function_address
                                   ? fr_demangle(symbol)
                                   : fr_format("%.*s+0x%" PRIx64,
                                               (int)(tag ? (size_t)(tag - module) : strlen(module)),
                                               module, function_address));
    place->inlined = fr_source_add_name(source, fr_record_text(record, 1));
    place->file = fr_source_add_name(source, fr_record_text(record, 2));
    place->line = (uint32_t)fr_record_number(record, 1);
    place->address = fr_record_number(record, 2);
}

/* Its file is also its module. */
static fr_place read_python(fr_source *source, const fr_record *record)
{
    const char *function = fr_record_text(record, 0), *path = fr_record_text(record, 1);
    uint32_t trait = strcmp(function, FR_IMPORT_FUNCTION) == 0        ? FR_CODE_IMPORT
                     : strcmp(function, FR_INTERPRETER_FUNCTION) == 0 ? FR_CODE_INTERPRETER
                                                                      : 0;
    if (trait) {
        uint32_t name = fr_source_add_name(source, function);
        return (fr_place){
            .function = name, .module = name, .traits = trait | FR_CODE_PYTHON | FR_CODE_PACKAGE};
    }
    bool is_made_by_package =
        *path == '<' &&
        !fr_name_fits(path, "<{string,stdin,console,python-input*,ipython-input*}>");
    uint32_t file = fr_source_add_name(source, *path ? path : "<unknown>");
    return (fr_place){.function = add_owned_name(source, fr_python_function(path, function)),
                      .file = file,
                      .module = file,
                      .line = (uint32_t)fr_record_number(record, 1),
                      .traits = FR_CODE_PYTHON | (is_made_by_package ? FR_CODE_PACKAGE : 0)};
}

static void read_code(fr_source *source, const fr_record *record, fr_stored_place *stored)
{
    enum { WIDEST_BITS = 1 << 12 };
    uint64_t instruction = fr_record_number(record, 1), bits = fr_record_number(record, 2);
    stored->place.instruction = instruction < FR_INSTRUCTION_COUNT ? (uint8_t)instruction : 0;
    stored->place.vector_bits = bits <= WIDEST_BITS ? (uint32_t)bits : 0;
    stored->place.traits = (uint32_t)fr_record_number(record, 3) & FR_CODE_STORED_TRAITS;
    FR_AUTO char *symbols = fr_copy_text(fr_record_text(record, 0)), *callees = fr_copy_text("");
    for (char *rest = symbols, *symbol; (symbol = strsep(&rest, " ")) && *symbol;) {
        FR_AUTO char *name = fr_demangle(symbol);
        fr_append(&callees, rest ? ", " : " and ", "%s", name);
    }
    stored->callees = fr_source_add_name(source, callees);
}

void fr_read_place(fr_source *source, const fr_ids *modules, const fr_record *record,
                   fr_stored_place *stored)
{
    uint64_t second = fr_record_number(record, 1), third = fr_record_number(record, 2);
    if (record->tag == FR_RECORD_PLACE) {
        stored->place.module = second - 1 < modules->count ? modules->at[second - 1] : 0;
        stored->place.address = third;
    } else if (record->tag == FR_RECORD_SYMBOL) {
        read_symbol(source, record, &stored->place);
    } else if (record->tag == FR_RECORD_PYTHON_PLACE) {
        stored->place = read_python(source, record);
    } else if (record->tag == FR_RECORD_CODE) {
        read_code(source, record, stored);
    } else if (record->tag == FR_RECORD_SWEEP) {
        stored->swept_kb = (uint32_t)fr_min((int64_t)(second / 1000), UINT32_MAX);
    } else if (second < fr_record_number(record, 0)) {
        stored->same_as = (uint32_t)second + 1;
        stored->place.mode = third < FR_MODE_COUNT ? (uint8_t)third : FR_MODE_USER;
    }
}

/* Two functions of a module never get one name. */
static void name_fortran(fr_source *source, fr_stored_places places)
{
    FR_AUTO fr_map taken = {0};
    FR_EACH (each, places)
        fr_map_set(&taken, (uint64_t)each->place.module << 32 | each->place.function, 1);
    FR_EACH (each, places) {
        fr_place *place = &each->place;
        FR_AUTO char *plain =
            place->traits & FR_CODE_PYTHON
                ? NULL
                : fr_fortran_name(fr_name(source, place->function), fr_name(source, place->file));
        uint32_t name = plain ? fr_source_add_name(source, plain) : place->function;
        if (!fr_map_get(&taken, (uint64_t)place->module << 32 | name))
            place->function = name;
    }
}

static uint32_t enter_place(fr_source *source, fr_place place)
{
    const char *module = fr_text_basename(fr_name(source, place.module));
    if (!*module)
        return FR_PLACE_UNKNOWN;
    if (strcmp(module, FR_RECORDER_FILE) == 0)
        return FR_PLACE_RECORDER;
    if (!place.function)
        place.function = fr_source_add_name(source, module);
    return fr_source_add_place(source, &place);
}

fr_ids fr_enter_places(fr_source *source, fr_stored_places places)
{
    fr_ids ids = {0};
    name_fortran(source, places);
    FR_EACH (each, places) {
        uint8_t mode = each->place.mode;
        if (each->same_as)
            each->place = places.at[each->same_as - 1].place;
        each->place.mode = mode;
        if (each->callees && each->place.function)
            fr_map_set(&source->callees, each->place.function, each->callees);
        if (each->swept_kb > fr_map_get(&source->swept_kb, each->place.function))
            fr_map_set(&source->swept_kb, each->place.function, each->swept_kb);
        FR_PUSH(ids, enter_place(source, each->place));
    }
    return ids;
}

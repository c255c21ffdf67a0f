#include "trace/read/callers.h"

#include <string.h>

#include "base/text/text.h"
#include "trace/python.h"
#include "trace/read/wrappers.h"

static const char *module_of(const fr_source *source, uint32_t place)
{
    return fr_text_basename(fr_name(source, fr_place_at(source, place)->module));
}

static fr_label package_of(const fr_source *source, uint32_t place)
{
    return fr_package_of(fr_name(source, fr_place_at(source, place)->module));
}

/* Language bindings lie between the program and the function that was recorded. */
static bool is_binding(const fr_source *source, uint32_t place)
{
    return place == FR_PLACE_RECORDER || fr_is_mpi_interface(fr_library_of(source, place)) ||
           strncmp(fr_name(source, fr_place_at(source, place)->function), "MPI::", 5) == 0 ||
           strcmp(package_of(source, place).text, "mpi4py") == 0;
}

/* Known by their files, or where they are linked statically, by their functions. */
static bool is_file_library(const fr_source *source, uint32_t place)
{
    static const char *const functions[] = {"H5",      "Petsc",  "MatView", "VecView",  "MatLoad",
                                            "VecLoad", "DMView", "nc_",     "nc4_",     "NC_",
                                            "NC3_",    "NC4_",   "ncmpi",   "_gfortran"};
    const fr_place *at = fr_place_at(source, place);
    return place < FR_FIRST_REAL_PLACE || is_binding(source, place) ||
           fr_is_library_code(source, place) || fr_library_of(source, place) != FR_LIBRARY_OTHER ||
           fr_text_starts_with_any(fr_name(source, at->function), functions, FR_COUNT(functions)) ||
           strstr(fr_name(source, at->file), "/libgfortran/");
}

uint32_t fr_source_add_frame(fr_source *source, fr_frame frame)
{
    const char *function = fr_name(source, fr_place_at(source, frame.place)->function);
    fr_library_kind library = fr_library_of(source, frame.place);
    /* Stripped files name none of the starters but this one, so the others are known by where they
     * lie: outside it, or in the C library with nothing outside them. */
    if (strcmp(function, "__libc_start_main") == 0 ||
        (frame.caller == FR_NONE && library == FR_LIBRARY_C))
        return FR_NONE;
    return frame.place == FR_PLACE_RECORDER || library == FR_LIBRARY_OPENMP ||
                   fr_name_fits(function, "_start __libc_start_call_main start_thread clone clone3")
               ? frame.caller
               : fr_index_add(&source->frames, &frame, sizeof frame);
}

/* A frame with a source line comes first, since a library of any name that has none is not the
 * user's to change. */
static size_t find_file_caller(const fr_source *source, const uint32_t *stack, size_t count)
{
    size_t first = count;
    for (size_t i = 0; i < count; i++) {
        if (is_file_library(source, stack[i]))
            continue;
        if (fr_place_at(source, stack[i])->line)
            return i;
        first = first < i ? first : i;
    }
    /* A program may lie in a package, all of it. */
    for (size_t i = 0; i < count && first == count; i++)
        first = fr_is_python(source, stack[i]) && fr_place_at(source, stack[i])->line ? i : first;
    return first < count ? first : 0;
}

static uint32_t name_library(fr_source *source, uint32_t called, uint32_t caller)
{
    const char *module = module_of(source, called);
    if (is_binding(source, called) || fr_is_runtime_kind(fr_library_of(source, called)) ||
        strcmp(module, module_of(source, caller)) == 0)
        return 0;
    fr_label package = package_of(source, called);
    if (*package.text && strcmp(package.text, FR_STANDARD_LIBRARY) != 0)
        return fr_source_add_name(source, package.text);
    /* The function of Python's library begins with the name of its module. */
    if (fr_is_python(source, called))
        module = fr_name(source, fr_place_at(source, called)->function);
    FR_AUTO char *name = fr_format("%.*s", (int)strcspn(module, "."), module);
    return fr_source_add_name(source, name);
}

uint32_t fr_source_add_call(fr_source *source, uint32_t callee, fr_class class,
                            const uint32_t *stack, size_t count)
{
    fr_site site = {.callee = callee, .class = class};
    size_t first = class >= FR_CLASS_FILE ? find_file_caller(source, stack, count) : 0;
    if (first)
        site.library = name_library(source, stack[first - 1], stack[first]);
    size_t inner = first;
    while (first < count &&
           (is_binding(source, stack[first]) || fr_is_import(source, stack[first])))
        first++;
    /* One of mpi4py's own programs has no other caller. */
    while (first == count && inner < count && !fr_is_python(source, stack[inner]))
        inner++;
    first = first == count ? inner : first;
    if (fr_is_mpi_class(class))
        first += fr_count_wrappers(source, stack + first, count - first);
    while (first < count && site.frame_count < FR_MAX_FRAMES)
        site.frames[site.frame_count++] = stack[first++];
    return fr_source_add_site(source, &site);
}

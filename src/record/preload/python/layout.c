#include "record/preload/python/layout.h"

#include "record/preload/loader/object.h"

/* clang-format off */
static const fr_python_layout layouts[] = {
    { 9, 16, 176, {24, -1}, {24, 32, 104,  0,  0}, {40, 104, 112, 120,   0}, {48, 72, 2}},
    {10, 16, 176, {24, -1}, {24, 32,  96,  0,  0}, {40, 104, 112, 120,   0}, {48, 72, 2}},
    {11, 16, 184, {56,  8}, {48, 32,  56,  0,  0}, {72, 112, 128, 136,   0}, {48, 72, 2}},
    {12, 16, 192, {56,  0}, { 8,  0,  56, 70,  0}, {68, 112, 128, 136,   0}, {40, 56, 2}},
    {13, 16, 200, {72, -1}, { 8,  0,  56, 70,  0}, {68, 112, 128, 136,   0}, {40, 56, 2}},
    {13, 32, 216, {72, -1}, { 8,  0,  56, 70,  0}, {84, 128, 144, 152,   0}, {56, 72, 2}},
    {14, 16, 208, {72, -1}, { 8,  0,  56, 74,  0}, {68, 112, 128, 136,   0}, {40, 56, 2}},
    {14, 32, 232, {72, -1}, { 8,  0,  56, 78, 72}, {84, 128, 144, 152, 224}, {56, 72, 8}},
};
/* clang-format on */

fr_python fr_interpreter;

/* The program may have its own copy of a library's variable, and that one counts. */
static void *find(const char *name)
{
    void *address = NULL;
    for (fr_object *object = fr_first_object(); object && !address; object = object->l_next)
        address = fr_object_find(object, name);
    return address;
}

/* 0 for another than a final release of version 3. Before 3.11, only new functions tell. */
static unsigned minor_version(void)
{
    enum { FINAL = 0xf };
    const unsigned long *version = find("Py_Version");
    if (version)
        return *version >> 24 == 3 && (*version >> 4 & 0xf) == FINAL ? *version >> 16 & 0xff : 0;
    return find("PyIter_Send") ? 10 : find("PyFrame_GetCode") ? 9 : 0;
}

/* A build for debugging has other layouts. The size that a type states for its objects, two words
 * after its header, tells those apart. */
static const fr_python_layout *layout_for(const uintptr_t *code_type)
{
    if (!code_type || find("_Py_NegativeRefcount"))
        return NULL;
    unsigned minor = minor_version();
    for (const fr_python_layout *row = layouts; row < layouts + FR_COUNT(layouts); row++)
        if (row->minor == minor &&
            code_type[row->header_bytes / sizeof *code_type + 2] == row->code_bytes)
            return row;
    return NULL;
}

void fr_python_find(void)
{
    fr_object *program = fr_first_object(), *object = program;
    fr_python found = {0};
    for (; object && !found.code; object = found.code ? object : object->l_next) {
        found.is_initialized = (int (*)(void))fr_object_find(object, "Py_IsInitialized");
        found.code = found.is_initialized ? (uintptr_t)found.is_initialized
                                          : (uintptr_t)fr_object_find(object, "pypy_main_startup");
    }
    if (!object)
        return;
    const Elf64_Sym *loop = fr_object_symbol(object, "_PyEval_EvalFrameDefault");
    found.thread_state = (void *(*)(void))fr_object_find(object, "PyGILState_GetThisThreadState");
    if (loop && found.thread_state && found.is_initialized) {
        found.code_type = (uintptr_t)find("PyCode_Type");
        found.layout = layout_for((const uintptr_t *)found.code_type);
        found.loop_begin = object->l_addr + loop->st_value;
        found.loop_end = found.loop_begin + loop->st_size;
        found.is_program = object == program || fr_object_imports(program, "Py_BytesMain") ||
                           fr_object_imports(program, "Py_Main");
    }
    fr_interpreter = found;
}

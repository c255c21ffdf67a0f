/* Generates a wrapper for every row of functions.def. All their arguments are integers or pointers,
 * and a function ignores those that it does not take, so one shape of wrapper serves them all. */
#include <dlfcn.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "recorder/io/io.h"

fr_io_row fr_io_rows[FR_IO_ROWS] = {
#define FR_IO(symbol, name, handler, action, options, signature) \
    {#symbol, #name, signature, fr_io_##handler, FR_FILE_##action, options, NULL, {0}},
#include "recorder/io/functions.def"
#undef FR_IO
};

/* Two threads may do this at once; they then write the same values. */
static bool bind_row(fr_io_row *row)
{
    /* dlsym overlooks the symbols that are kept for old programs alone. */
    static const char *const old_versions[] = {"GLIBC_2.2.5", "GLIBC_2.4", "GLIBC_2.17"};
    int saved = errno;
    void *real = dlsym(RTLD_NEXT, row->symbol);
    for (size_t i = 0; !real && i < FR_COUNT(old_versions); i++)
        real = dlvsym(RTLD_NEXT, row->symbol, old_versions[i]);
    if (!real)
        dlerror();
    for (const char *letter = row->signature; *letter; letter++)
        if (*letter != '.')
            row->position[*letter - 'A'] = (uint8_t)(letter - row->signature + 1);
    atomic_store_explicit(&row->real, real, memory_order_release);
    errno = saved;
    return real;
}

/* At once, since a first call may come from a signal handler, where dlsym is not safe. */
__attribute__((constructor(101))) static void bind_all(void)
{
    for (size_t i = 0; i < FR_IO_ROWS; i++)
        bind_row(&fr_io_rows[i]);
}

fr_word fr_io_enter(fr_io_row *row, const fr_word *arguments, void *caller, void *anchor)
{
    if (__builtin_expect(!atomic_load_explicit(&row->real, memory_order_acquire), 0)) {
        /* dlsym may call an allocator, and that may be the caller. */
        if (row->record == fr_io_map)
            return (fr_word)syscall(SYS_mmap, arguments[0], arguments[1], arguments[2],
                                    arguments[3], arguments[4], arguments[5]);
        if (!bind_row(row)) {
            errno = ENOSYS;
            return row->options & FR_IO_POINTER ? 0 : (fr_word)-1;
        }
    }
    fr_io_call call = {.row = row,
                       .arguments = arguments,
                       .caller = (uintptr_t)caller,
                       .anchor = (uintptr_t)anchor};
    row->record(&call);
    return call.result;
}

#define PARAMETERS fr_word a, fr_word b, fr_word c, fr_word d, fr_word e, fr_word f
#define FR_IO(symbol, ...) \
    FR_EXPORT fr_word wrap_##symbol(PARAMETERS) __asm__(#symbol); \
    fr_word wrap_##symbol(PARAMETERS) \
    { \
        return fr_io_enter(&fr_io_rows[FR_IO_ROW_##symbol], (fr_word[]){a, b, c, d, e, f}, \
                           __builtin_return_address(0), __builtin_dwarf_cfa()); \
    }
#include "recorder/io/functions.def"

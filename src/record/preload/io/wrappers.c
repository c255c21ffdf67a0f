/* Generates a wrapper for every row of functions.def. All their arguments are integers or pointers,
 * and a function ignores those that it does not take, so one shape of wrapper serves them all. */
#include "record/preload/io/io.h"
#include "record/preload/process.h"

fr_io_row fr_io_rows[FR_IO_ROWS] = {
#define FR_IO(symbol, name, handler, action, options, signature) \
    {&fr_entry_##symbol, #name,   signature,      fr_io_##handler, \
     FR_FILE_##action,   options, .position = {0}},
#include "record/preload/io/functions.def"
#undef FR_IO
};

/* Two threads may do this at once; they then write the same values. */
__attribute__((noinline)) static void prepare_row(fr_io_row *row)
{
    for (const char *letter = row->signature; *letter; letter++)
        if (*letter != '.')
            row->position[*letter - 'A'] = (uint8_t)(letter - row->signature + 1);
    atomic_store_explicit(&row->real, fr_entry_real(row->entry), memory_order_release);
}

/* After a system call the processor mispredicts every return, so each frame above it costs as much
 * as reading the clock. That is why this and fr_io_run are inlined. */
static inline __attribute__((always_inline)) fr_word enter(fr_io_row *row, const fr_word *arguments,
                                                           void *caller, void *anchor)
{
    if (__builtin_expect(!atomic_load_explicit(&row->real, memory_order_acquire), 0))
        prepare_row(row);
    fr_process_check_fork();
    fr_io_call call = {.row = row,
                       .arguments = arguments,
                       .caller = (uintptr_t)caller,
                       .anchor = (uintptr_t)anchor};
    row->record(&call);
    return call.result;
}

fr_word fr_io_enter(fr_io_row *row, const fr_word *arguments, void *caller, void *anchor)
{
    return enter(row, arguments, caller, anchor);
}

#define FR_IO(symbol, ...) \
    static fr_word wrap_##symbol(fr_word a, fr_word b, fr_word c, fr_word d, fr_word e, fr_word f) \
    { \
        return enter(&fr_io_rows[FR_IO_ROW_##symbol], (fr_word[]){a, b, c, d, e, f}, \
                     __builtin_return_address(0), __builtin_dwarf_cfa()); \
    } \
    FR_WRAP(symbol, wrap_##symbol)
#include "record/preload/io/functions.def"

/* Functions with a variable number of arguments, each through the row of its fixed form. */
#include <stdarg.h>

#include "record/preload/io/io.h"

#define ENTER(row, ...) \
    (int)fr_io_enter(&fr_io_rows[FR_IO_ROW_##row], (fr_word[6]){__VA_ARGS__}, \
                     __builtin_return_address(0), __builtin_dwarf_cfa())
#define LIST(...) __VA_ARGS__

/* `parameters` end in `format`. */
#define FORMATTED(symbol, row, parameters, ...) \
    static int wrap_##symbol(LIST parameters, ...) \
    { \
        va_list rest; \
        va_start(rest, format); \
        int result = ENTER(row, __VA_ARGS__, FR_VA_WORD(rest)); \
        va_end(rest); \
        return result; \
    } \
    FR_WRAP(symbol, wrap_##symbol, .through = &fr_entry_##row)
/* On x86-64 and 64-bit Arm alike, a va_list is passed as its address. */
#define FR_VA_WORD(list) ((fr_word) & (list))

FORMATTED(printf, vprintf, (fr_word format), format)
FORMATTED(fprintf, vfprintf, (fr_word stream, fr_word format), stream, format)
FORMATTED(dprintf, vdprintf, (fr_word fd, fr_word format), fd, format)
FORMATTED(__printf_chk, __vprintf_chk, (fr_word flag, fr_word format), flag, format)
FORMATTED(__fprintf_chk, __vfprintf_chk, (fr_word stream, fr_word flag, fr_word format), stream,
          flag, format)
FORMATTED(__dprintf_chk, __vdprintf_chk, (fr_word fd, fr_word flag, fr_word format), fd, flag,
          format)
FORMATTED(scanf, vfscanf, (fr_word format), (fr_word)stdin, format)
FORMATTED(fscanf, vfscanf, (fr_word stream, fr_word format), stream, format)
FORMATTED(__isoc99_scanf, __isoc99_vfscanf, (fr_word format), (fr_word)stdin, format)
FORMATTED(__isoc99_fscanf, __isoc99_vfscanf, (fr_word stream, fr_word format), stream, format)
FORMATTED(__isoc23_scanf, __isoc23_vfscanf, (fr_word format), (fr_word)stdin, format)
FORMATTED(__isoc23_fscanf, __isoc23_vfscanf, (fr_word stream, fr_word format), stream, format)

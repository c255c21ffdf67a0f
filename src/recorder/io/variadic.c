/* Functions with a variable number of arguments, each through the row of its fixed form. */
#include <stdarg.h>
#include <unistd.h>

#include "recorder/io/io.h"

#define ENTER(row, ...) \
    (int)fr_io_enter(&fr_io_rows[FR_IO_ROW_##row], (fr_word[6]){__VA_ARGS__}, \
                     __builtin_return_address(0), __builtin_dwarf_cfa())
#define LIST(...) __VA_ARGS__

/* `parameters` end in `format`. */
#define FORMATTED(symbol, row, parameters, ...) \
    FR_EXPORT int wrap_##symbol(LIST parameters, ...) __asm__(#symbol); \
    int wrap_##symbol(LIST parameters, ...) \
    { \
        va_list rest; \
        va_start(rest, format); \
        int result = ENTER(row, __VA_ARGS__, FR_VA_WORD(rest)); \
        va_end(rest); \
        return result; \
    }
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

static size_t count_words(const char *first, va_list rest)
{
    size_t count = 1;
    for (const char *word = first; word; word = va_arg(rest, const char *))
        count++;
    return count;
}

#define LISTED(symbol, row, environment) \
    FR_EXPORT int wrap_##symbol(const char *path, const char *first, ...) __asm__(#symbol); \
    int wrap_##symbol(const char *path, const char *first, ...) \
    { \
        va_list rest; \
        va_start(rest, first); \
        size_t count = count_words(first, rest); \
        va_end(rest); \
        const char *words[count]; \
        va_start(rest, first); \
        for (size_t i = 0; i < count; i++) \
            words[i] = i ? va_arg(rest, const char *) : first; \
        int result = ENTER(row, (fr_word)path, (fr_word)words, environment); \
        va_end(rest); \
        return result; \
    }

LISTED(execl, execv, 0)
LISTED(execlp, execvp, 0)
LISTED(execle, execve, va_arg(rest, fr_word))

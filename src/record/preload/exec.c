/* The calls that start another program, or end this one without its destructors. */
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "record/preload/environment.h"
#include "record/preload/loader/entry.h"
#include "record/preload/process.h"
#include "record/preload/timer.h"

typedef int any_function(fr_word, fr_word, fr_word, fr_word, fr_word, fr_word);

/* `arguments` are six, and `place` is that of the environment among them. */
static int start_program(fr_entry *entry, fr_word *arguments, size_t place, bool replaces)
{
    const fr_word *a = arguments;
    arguments[place] = (fr_word)fr_environment_mend((char *const *)arguments[place]);
    bool announced = replaces && fr_process_announce_departure();
    if (replaces)
        fr_timer_pause(true);
    int result = ((any_function *)fr_entry_real(entry))(a[0], a[1], a[2], a[3], a[4], a[5]);
    if (replaces)
        fr_timer_pause(false);
    if (announced)
        fr_process_stay();
    fr_environment_release();
    return result;
}

#define STARTS(symbol, place, replaces) \
    extern fr_entry fr_entry_##symbol; \
    static int wrap_##symbol(fr_word a, fr_word b, fr_word c, fr_word d, fr_word e, fr_word f) \
    { \
        return start_program(&fr_entry_##symbol, (fr_word[]){a, b, c, d, e, f}, place, replaces); \
    } \
    FR_WRAP(symbol, wrap_##symbol)

STARTS(execve, 2, true)
STARTS(execvpe, 2, true)
STARTS(fexecve, 2, true)
STARTS(execveat, 3, true)
STARTS(posix_spawn, 5, false)
STARTS(posix_spawnp, 5, false)

static int replace_with(fr_entry *entry, const char *path, const char *const *words,
                        char *const *environment)
{
    return start_program(entry, (fr_word[6]){(fr_word)path, (fr_word)words, (fr_word)environment},
                         2, true);
}

#define WITH_OWN_ENVIRONMENT(symbol, general) \
    static int wrap_##symbol(const char *path, const char *const *words) \
    { \
        return replace_with(&fr_entry_##general, path, words, environ); \
    } \
    FR_WRAP(symbol, wrap_##symbol, .through = &fr_entry_##general)

WITH_OWN_ENVIRONMENT(execv, execve)
WITH_OWN_ENVIRONMENT(execvp, execvpe)

static size_t count_words(const char *first, va_list rest)
{
    size_t count = 1;
    for (const char *word = first; word; word = va_arg(rest, const char *))
        count++;
    return count;
}

#define LISTED(symbol, general, environment) \
    static int wrap_##symbol(const char *path, const char *first, ...) \
    { \
        va_list rest; \
        va_start(rest, first); \
        size_t count = count_words(first, rest); \
        va_end(rest); \
        const char *words[count]; \
        va_start(rest, first); \
        for (size_t i = 0; i < count; i++) \
            words[i] = i ? va_arg(rest, const char *) : first; \
        int result = replace_with(&fr_entry_##general, path, words, environment); \
        va_end(rest); \
        return result; \
    } \
    FR_WRAP(symbol, wrap_##symbol, .through = &fr_entry_##general)

LISTED(execl, execve, environ)
LISTED(execlp, execvpe, environ)
LISTED(execle, execve, va_arg(rest, char *const *))

extern fr_entry fr_entry_system, fr_entry_popen;

static int wrap_system(const char *command)
{
    int result = FR_REAL(system)(fr_environment_mend_command(command));
    fr_environment_release();
    return result;
}
FR_WRAP(system, wrap_system)

static FILE *wrap_popen(const char *command, const char *mode)
{
    FILE *stream = FR_REAL(popen)(fr_environment_mend_command(command), mode);
    fr_environment_release();
    fr_process_note_descriptor(stream ? stream->_fileno : -1);
    return stream;
}
FR_WRAP(popen, wrap_popen)

static fr_code *steer_exit(fr_entry *entry, fr_word *arguments, uintptr_t caller)
{
    (void)arguments, (void)caller;
    fr_process_announce_departure();
    return entry->real;
}
FR_STEER(_exit, steer_exit)
FR_STEER(_Exit, steer_exit)
FR_STEER(quick_exit, steer_exit)

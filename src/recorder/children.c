/* A script may go on after its solver has crashed, and end with status 0. Only the parent learns
 * how a process has ended, so the parent reports it. */
#include <signal.h>
#include <sys/wait.h>

#include "base/digits.h"
#include "recorder/connection.h"
#include "recorder/loader/entry.h"
#include "recorder/process.h"

typedef int any_function(fr_word, fr_word, fr_word, fr_word);

#define BIT(signal) (UINT64_C(1) << (signal) % 64)
/* Nobody ends a helper with these, except its parent with SIGKILL. */
#define FATAL_SIGNALS \
    (BIT(SIGSEGV) | BIT(SIGBUS) | BIT(SIGILL) | BIT(SIGFPE) | BIT(SIGABRT) | BIT(SIGSYS) | \
     BIT(SIGXCPU) | BIT(SIGXFSZ) | BIT(SIGKILL))

static _Atomic uint64_t sent_signals;

static void note_death(int signal)
{
    char number[FR_DIGITS_BYTES];
    fr_put_digits(number, (uint64_t)signal, 10);
    if (BIT(signal) & FATAL_SIGNALS & ~sent_signals && !fr_process_is_launcher())
        fr_report_gap(FR_GAP_CRASH, number);
}

/* `place` is that of the status among the four arguments. */
static pid_t await_child(fr_entry *entry, fr_word *arguments, size_t place)
{
    int own = 0, *status = arguments[place] ? (int *)arguments[place] : &own;
    arguments[place] = (fr_word)status;
    pid_t child = ((any_function *)fr_entry_real(entry))(arguments[0], arguments[1], arguments[2],
                                                         arguments[3]);
    if (child > 0 && WIFSIGNALED(*status))
        note_death(WTERMSIG(*status));
    return child;
}

#define AWAITS(symbol, place) \
    extern fr_entry fr_entry_##symbol; \
    static pid_t wrap_##symbol(fr_word a, fr_word b, fr_word c, fr_word d) \
    { \
        return await_child(&fr_entry_##symbol, (fr_word[]){a, b, c, d}, place); \
    } \
    FR_WRAP(symbol, wrap_##symbol, .only_libc = true)

AWAITS(wait, 0)
AWAITS(wait3, 0)
AWAITS(wait4, 1)
AWAITS(waitpid, 1)

#define SENDS(symbol) \
    extern fr_entry fr_entry_##symbol; \
    static int wrap_##symbol(pid_t target, int signal) \
    { \
        sent_signals |= BIT((unsigned)signal); \
        return FR_REAL(symbol)(target, signal); \
    } \
    FR_WRAP(symbol, wrap_##symbol)

SENDS(kill)
SENDS(killpg)

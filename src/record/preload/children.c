/* A script may go on after its solver has crashed, and end with status 0. Only the parent learns
 * how a process has ended, so the parent reports it. */
#include <signal.h>
#include <sys/wait.h>

#include "base/text/digits.h"
#include "record/preload/connection.h"
#include "record/preload/loader/entry.h"
#include "record/preload/process.h"

#define BIT(signal) (UINT64_C(1) << (signal) % 64)
/* Nobody ends a helper with these, except its parent with SIGKILL. */
#define FATAL_SIGNALS \
    (BIT(SIGSEGV) | BIT(SIGBUS) | BIT(SIGILL) | BIT(SIGFPE) | BIT(SIGABRT) | BIT(SIGSYS) | \
     BIT(SIGXCPU) | BIT(SIGXFSZ) | BIT(SIGKILL))

static _Atomic uint64_t sent_signals;

/* Returns the child. */
static pid_t note_end(pid_t child, const int *status)
{
    if (child > 0 && WIFSIGNALED(*status) &&
        BIT(WTERMSIG(*status)) & FATAL_SIGNALS & ~sent_signals && !fr_process_is_launcher()) {
        char number[FR_DIGITS_BYTES];
        fr_put_digits(number, (uint64_t)WTERMSIG(*status), 10);
        fr_report_gap(FR_GAP_CRASH, number);
    }
    return child;
}

extern fr_entry fr_entry_wait4, fr_entry_waitpid;

static pid_t wrap_wait4(pid_t wanted, int *status, int options, struct rusage *usage)
{
    int own = 0;
    status = status ? status : &own;
    return note_end(FR_REAL(wait4)(wanted, status, options, usage), status);
}
FR_WRAP(wait4, wrap_wait4, .only_libc = true)

static pid_t wrap_wait3(int *status, int options, struct rusage *usage)
{
    return wrap_wait4(-1, status, options, usage);
}
FR_WRAP(wait3, wrap_wait3, .through = &fr_entry_wait4, .only_libc = true)

static pid_t wrap_waitpid(pid_t wanted, int *status, int options)
{
    int own = 0;
    status = status ? status : &own;
    return note_end(FR_REAL(waitpid)(wanted, status, options), status);
}
FR_WRAP(waitpid, wrap_waitpid, .only_libc = true)

static pid_t wrap_wait(int *status)
{
    return wrap_waitpid(-1, status, 0);
}
FR_WRAP(wait, wrap_wait, .through = &fr_entry_waitpid, .only_libc = true)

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

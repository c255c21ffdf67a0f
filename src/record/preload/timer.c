#include "record/preload/timer.h"

#include <errno.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "base/system/clock.h"
#include "base/text/digits.h"
#include "record/preload/loader/entry.h"
#include "record/preload/memory.h"

enum {
    TIMER_SIGNAL = __SIGRTMIN + 1, /* glibc's SIGSETXID */
    /* The program's own handlers run here too, if they ask for an alternate stack and it has none.
     */
    MAIN_STACK_BYTES = 1 << 23,
    STACK_BYTES = 1 << 20,
    STACK_BYTES_UNDER_LIMIT = 1 << 16,
    HANDLER_BYTES = 2048, /* what ours needs beside the kernel's frame */
    USUAL_FRAME_BYTES = 3584, /* with AVX-512, for kernels that do not say */
    MINSIGSTKSZ_ENTRY = 51, /* AT_MINSIGSTKSZ */
    HAS_RESTORER = 0x04000000,
};
/* The calling thread's clocks, as the kernel numbers them. */
enum { ALL_TICKS_CLOCK = -4, USER_TICKS_CLOCK = -3 };
#define TIMER_BIT (UINT64_C(1) << (TIMER_SIGNAL - 1))

typedef void handler(int signal, siginfo_t *info, void *context);

/* The kernel's form, since the C library refuses this signal. */
typedef struct {
    handler *function;
    unsigned long flags;
    void (*restorer)(void);
    uint64_t mask;
} kernel_action;

static handler *_Atomic their_handler;
static _Atomic bool is_claimed;

static _Thread_local struct {
    int id;
    bool exists, is_paused;
    struct itimerspec period;
    stack_t ours; /* without `ss_sp` until the thread has had a timer */
    stack_t theirs; /* what the program takes its alternate stack to be */
} timer;

#ifdef __x86_64__
/* Debuggers and unwinders know a signal's frame by these very instructions. */
void return_from_signal(void) __asm__("fr_return_from_signal")
    __attribute__((visibility("hidden")));
__asm__(".pushsection .text; nop; fr_return_from_signal: movq $15, %rax; syscall; .popsection");
#endif

static void take_signal(int signal, siginfo_t *info, void *context)
{
    handler *theirs = their_handler;
    if (info->si_code == SI_TIMER) {
        fr_timer_client *client = info->si_value.sival_ptr;
        client->expire(client, context);
    } else if ((uintptr_t)theirs > (uintptr_t)SIG_IGN) {
        theirs(signal, info, context);
    }
}

static bool claim_signal(void)
{
    kernel_action ours = {take_signal, SA_SIGINFO | SA_RESTART | SA_ONSTACK, NULL, 0},
                  present = {0};
#ifdef __x86_64__
    ours.flags |= HAS_RESTORER;
    ours.restorer = return_from_signal;
#endif
    if (syscall(SYS_rt_sigaction, TIMER_SIGNAL, NULL, &present, sizeof ours.mask) != 0)
        return false;
    if (present.function == take_signal)
        return true;
    their_handler = present.function;
    is_claimed = true;
    return syscall(SYS_rt_sigaction, TIMER_SIGNAL, &ours, NULL, sizeof ours.mask) == 0;
}

void fr_timer_reclaim(void)
{
    int saved = errno;
    if (is_claimed && (uintptr_t)their_handler <= (uintptr_t)SIG_IGN)
        claim_signal();
    errno = saved;
}

/* The program's stack stays in place, unless it has none or one that could not hold our handler. */
static void choose_stack(void)
{
    size_t needed = (size_t)fr_max((int64_t)getauxval(MINSIGSTKSZ_ENTRY), USUAL_FRAME_BYTES);
    if (timer.theirs.ss_flags & SS_DISABLE || timer.theirs.ss_size < needed + HANDLER_BYTES)
        syscall(SYS_sigaltstack, &timer.ours, NULL);
}

static bool prepare_stack(void)
{
    if (timer.ours.ss_sp)
        return true;
    size_t bytes = fr_memory_is_limited()                       ? STACK_BYTES_UNDER_LIMIT
                   : syscall(SYS_gettid) == syscall(SYS_getpid) ? MAIN_STACK_BYTES
                                                                : STACK_BYTES;
    timer.ours = (stack_t){.ss_sp = fr_memory_new(bytes), .ss_size = bytes};
    if (!timer.ours.ss_sp)
        return false;
    syscall(SYS_mprotect, timer.ours.ss_sp, getauxval(AT_PAGESZ), PROT_NONE);
    syscall(SYS_sigaltstack, NULL, &timer.theirs);
    choose_stack();
    return true;
}

static void delete_timer(void)
{
    if (timer.exists)
        syscall(SYS_timer_delete, timer.id);
    timer.exists = false;
}

/* An older kernel may raise the signal in a call that is about to sleep, which then fails with
 * EINTR. A newer one waits until the thread returns to user code. */
bool fr_timer_counts_kernel(void)
{
    enum { UNKNOWN, OLD, NEW, FIRST_NEW = 5 << 16 | 14 };
    static _Atomic int kernel;
    static struct utsname names; /* too large for the stack of a wrapper */
    if (kernel == UNKNOWN && syscall(SYS_uname, &names) == 0) {
        const char *release = names.release;
        uint64_t major = fr_read_digits(&release, 10);
        release += *release == '.';
        kernel = (major << 16 | fr_read_digits(&release, 10)) >= FIRST_NEW ? NEW : OLD;
    }
    return kernel == NEW;
}

void fr_timer_read(int64_t *user_ns, int64_t *system_ns)
{
    *user_ns = fr_clock_ns(USER_TICKS_CLOCK);
    *system_ns = fr_clock_ns(ALL_TICKS_CLOCK) - *user_ns;
}

void fr_timer_set_period(int64_t period_ns)
{
    timer.period = (struct itimerspec){{0, period_ns}, {0, period_ns}};
    fr_timer_pause(timer.is_paused);
}

bool fr_timer_start(fr_timer_client *client, int64_t period_ns, bool repeats)
{
    /* A timer on CPU time fires only while the thread runs, so it interrupts no sleeping call. */
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID,
                             .sigev_signo = TIMER_SIGNAL,
                             .sigev_value.sival_ptr = client};
    event._sigev_un._tid = (pid_t)syscall(SYS_gettid);
    timer.period = (struct itimerspec){{0, repeats ? period_ns : 0}, {0, period_ns}};
    delete_timer();
    timer.exists = prepare_stack() && claim_signal() &&
                   syscall(SYS_timer_create,
                           fr_timer_counts_kernel() ? CLOCK_THREAD_CPUTIME_ID : USER_TICKS_CLOCK,
                           &event, &timer.id) == 0;
    return timer.exists && syscall(SYS_timer_settime, timer.id, 0, &timer.period, NULL) == 0;
}

void fr_timer_stop(void)
{
    if (!timer.ours.ss_sp)
        return;
    delete_timer();
    /* A signal that is still pending must come while its client is there. */
    syscall(SYS_rt_sigprocmask, SIG_UNBLOCK, &(uint64_t){TIMER_BIT}, NULL, sizeof(uint64_t));
    stack_t present = {0};
    syscall(SYS_sigaltstack, NULL, &present);
    if (present.ss_sp == timer.ours.ss_sp && syscall(SYS_sigaltstack, &timer.theirs, NULL) != 0)
        return;
    fr_memory_free(timer.ours.ss_sp, timer.ours.ss_size);
    timer.ours.ss_sp = NULL;
}

void fr_timer_pause(bool pauses)
{
    int saved = errno;
    timer.is_paused = pauses;
    if (timer.exists)
        syscall(SYS_timer_settime, timer.id, 0, pauses ? &(struct itimerspec){0} : &timer.period,
                NULL);
    errno = saved;
}

void fr_timer_forget(void)
{
    timer.exists = false;
}

extern fr_entry fr_entry_sigaltstack, fr_entry_sigaction;

/* The program sees the stack that it has set, or none. */
static int wrap_sigaltstack(const stack_t *wanted, stack_t *old)
{
    stack_t given = wanted && timer.ours.ss_sp ? *wanted : (stack_t){0};
    int result = FR_REAL(sigaltstack)(wanted, old);
    if (result != 0 || !timer.ours.ss_sp)
        return result;
    if (old && old->ss_sp == timer.ours.ss_sp) {
        int is_on_it = timer.theirs.ss_flags & SS_DISABLE ? 0 : old->ss_flags & SS_ONSTACK;
        *old = timer.theirs;
        old->ss_flags |= is_on_it;
    }
    if (wanted) {
        timer.theirs = given.ss_flags & SS_DISABLE ? (stack_t){.ss_flags = SS_DISABLE} : given;
        choose_stack();
    }
    return 0;
}
FR_WRAP(sigaltstack, wrap_sigaltstack)

/* A handler on the program's alternate stack may need all of it, so our signal waits for its end.
 */
static int wrap_sigaction(int signal, const struct sigaction *wanted, struct sigaction *old)
{
    struct sigaction shielded;
    if (is_claimed && wanted && wanted->sa_flags & SA_ONSTACK) {
        shielded = *wanted;
        shielded.sa_mask.__val[0] |= TIMER_BIT;
        wanted = &shielded;
    }
    int result = FR_REAL(sigaction)(signal, wanted, old);
    if (is_claimed && old && result == 0)
        old->sa_mask.__val[0] &= ~TIMER_BIT;
    return result;
}
FR_WRAP(sigaction, wrap_sigaction)

/* The calls that a signal would cut short whatever its handler's flags. They hold the noise's
 * signal back, so that a program sleeps as long as it has asked to. */
#include <errno.h>
#include <poll.h>
#include <semaphore.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "base/common.h"
#include "record/preload/noise/inject.h"

/* Returns whether it was blocked before. */
static bool change_mask(int how)
{
    uint64_t ours = UINT64_C(1) << (FR_NOISE_SIGNAL - 1), before = 0;
    syscall(SYS_rt_sigprocmask, how, &ours, &before, sizeof ours);
    return before & ours;
}

/* A call that cannot sleep is simply repeated, since MPI polls millions of times. */
#define SHIELD(type, name, can_sleep, parameters, ...) \
    extern fr_entry fr_entry_##name; \
    static type wrap_##name parameters \
    { \
        __typeof__(wrap_##name) *real = (__typeof__(wrap_##name) *)fr_entry_##name.real; \
        bool was_blocked = !(can_sleep) || change_mask(SIG_BLOCK); \
        type result = real(__VA_ARGS__); \
        while (!(can_sleep) && result == (type)-1 && errno == EINTR) \
            result = real(__VA_ARGS__); \
        if (!was_blocked) \
            change_mask(SIG_UNBLOCK); \
        return result; \
    } \
    FR_WRAP(name, wrap_##name)

static const sigset_t *with_ours(const sigset_t *mask, sigset_t *copy)
{
    if (!mask)
        return NULL;
    *copy = *mask;
    copy->__val[0] |= UINT64_C(1) << (FR_NOISE_SIGNAL - 1);
    return copy;
}

#define MASK with_ours(mask, &(sigset_t){0})

SHIELD(unsigned, sleep, true, (unsigned seconds), seconds)
SHIELD(int, usleep, true, (useconds_t us), us)
SHIELD(int, pause, true, (void), )
SHIELD(int, nanosleep, true, (const struct timespec *time, struct timespec *left), time, left)
SHIELD(int, clock_nanosleep, true,
       (clockid_t clock, int flags, const struct timespec *time, struct timespec *left), clock,
       flags, time, left)
SHIELD(int, poll, ms != 0, (struct pollfd * files, nfds_t count, int ms), files, count, ms)
SHIELD(int, ppoll, true,
       (struct pollfd * files, nfds_t count, const struct timespec *time, const sigset_t *mask),
       files, count, time, MASK)
SHIELD(int, select, true,
       (int count, fd_set *in, fd_set *out, fd_set *urgent, struct timeval *time), count, in, out,
       urgent, time)
SHIELD(int, pselect, true,
       (int count, fd_set *in, fd_set *out, fd_set *urgent, const struct timespec *time,
        const sigset_t *mask),
       count, in, out, urgent, time, MASK)
SHIELD(int, epoll_wait, ms != 0, (int file, struct epoll_event *events, int count, int ms), file,
       events, count, ms)
SHIELD(int, epoll_pwait, ms != 0,
       (int file, struct epoll_event *events, int count, int ms, const sigset_t *mask), file,
       events, count, ms, MASK)
SHIELD(int, sigsuspend, true, (const sigset_t *mask), MASK)
SHIELD(int, sigwaitinfo, true, (const sigset_t *wanted, siginfo_t *info), wanted, info)
SHIELD(int, sigtimedwait, true,
       (const sigset_t *wanted, siginfo_t *info, const struct timespec *time), wanted, info, time)
SHIELD(int, sem_timedwait, true, (sem_t * semaphore, const struct timespec *time), semaphore, time)
SHIELD(int, sem_clockwait, true, (sem_t * semaphore, clockid_t clock, const struct timespec *time),
       semaphore, clock, time)

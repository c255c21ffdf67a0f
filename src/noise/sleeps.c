/* The calls that a signal would cut short whatever its handler's flags. They hold the noise's
 * signal back, so that a program sleeps as long as it has asked to. */
#undef _FORTIFY_SOURCE
#include <errno.h>
#include <poll.h>
#include <semaphore.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <time.h>
#include <unistd.h>

#include "base/common.h"
#include "noise/inject.h"

/* Returns whether it was blocked before. */
static bool change_mask(int how)
{
    sigset_t ours, before;
    sigemptyset(&ours);
    sigaddset(&ours, FR_NOISE_SIGNAL);
    pthread_sigmask(how, &ours, &before);
    return sigismember(&before, FR_NOISE_SIGNAL);
}

/* A call that cannot sleep is simply repeated, since MPI polls millions of times. */
#define SHIELD(type, name, can_sleep, parameters, ...) \
    FR_NOISE_EXPORT type name parameters \
    { \
        FR_FIND_REAL(name); \
        bool was_blocked = !(can_sleep) || change_mask(SIG_BLOCK); \
        type result = real(__VA_ARGS__); \
        while (!(can_sleep) && result == (type)-1 && errno == EINTR) \
            result = real(__VA_ARGS__); \
        if (!was_blocked) \
            change_mask(SIG_UNBLOCK); \
        return result; \
    }

static const sigset_t *with_ours(const sigset_t *mask, sigset_t *copy)
{
    if (!mask)
        return NULL;
    *copy = *mask;
    sigaddset(copy, FR_NOISE_SIGNAL);
    return copy;
}

#define MASK with_ours(mask, &(sigset_t){0})

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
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
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

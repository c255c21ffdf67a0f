/* libforerun-noise, which `forerun record --noise` preloads. Each thread has a timer for its next
 * interruption, and the signal handler holds the thread until that is over.
 *
 * The signal is one that is ignored by default, so a program that resets its handlers loses the
 * noise and nothing else. */
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/noise.h"
#include "base/system/clock.h"
#include "base/text/digits.h"
#include "format/link.h"
#include "record/preload/loader/start.h"
#include "record/preload/noise/inject.h"

/* A thread that ran for less than an eighth of the time was asleep, and not just sharing its
 * core. */
#define IDLE_FRACTION 8

typedef struct {
    fr_noise_stream stream;
    int timer;
    bool has_timer;
    int64_t wall_ns, cpu_ns; /* at the end of the last interruption */
    int64_t dormant_ns; /* how long it has hardly run */
} victim;

static fr_noise noise;
static uint64_t rank;
static _Atomic uint64_t thread_count;
static pthread_key_t exit_key;
static _Thread_local victim self;

static struct timespec timespec_of(int64_t ns)
{
    return (struct timespec){ns / FR_SECOND, ns % FR_SECOND};
}

static void arm(void)
{
    self.wall_ns = fr_clock_ns(CLOCK_MONOTONIC);
    self.cpu_ns = fr_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    /* Waking a library's sleeping helpers at the full rate would be noise of its own. */
    int64_t due_ns =
        fr_max(self.stream.begin_ns, self.wall_ns + fr_min(self.dormant_ns / 2, 100 * FR_MS));
    syscall(SYS_timer_settime, self.timer, TIMER_ABSTIME,
            &(struct itimerspec){.it_value = timespec_of(due_ns)}, NULL);
}

/* Its name is what a report shows. A thread that was mostly asleep takes no core from others. */
static void injected_noise(int signal, siginfo_t *info, void *context)
{
    (void)signal, (void)context;
    if (info->si_code != SI_TIMER || !self.has_timer)
        return;
    int saved = errno;
    int64_t now_ns = fr_clock_ns(CLOCK_MONOTONIC);
    int64_t ran_ns = fr_clock_ns(CLOCK_THREAD_CPUTIME_ID) - self.cpu_ns,
            passed_ns = now_ns - self.wall_ns;
    bool is_idle = IDLE_FRACTION * ran_ns < passed_ns;
    self.dormant_ns = is_idle ? self.dormant_ns + passed_ns : 0;
    for (; self.stream.begin_ns <= now_ns; fr_noise_next(&noise, &self.stream)) {
        struct timespec end = timespec_of(self.stream.end_ns);
        if (is_idle && self.stream.end_ns > now_ns)
            syscall(SYS_clock_nanosleep, CLOCK_MONOTONIC, TIMER_ABSTIME, &end, NULL);
        while ((now_ns = fr_clock_ns(CLOCK_MONOTONIC)) < self.stream.end_ns)
            for (volatile int turn = 0; turn < 100;)
                turn = turn + 1;
    }
    arm();
    errno = saved;
}

static void start_timer(uint64_t thread)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = FR_NOISE_SIGNAL};
    event._sigev_un._tid = (pid_t)syscall(SYS_gettid);
    self.stream = fr_noise_start(&noise, rank, thread, fr_clock_ns(CLOCK_MONOTONIC));
    self.has_timer = syscall(SYS_timer_create, CLOCK_MONOTONIC, &event, &self.timer) == 0;
    if (self.has_timer) {
        pthread_setspecific(exit_key, &self);
        arm();
    }
}

static void stop_timer(void *unused)
{
    (void)unused;
    self.has_timer = false;
    syscall(SYS_timer_delete, self.timer);
}

static void start_in_child(void)
{
    rank = (uint64_t)syscall(SYS_getpid) << 32;
    start_timer(0);
}

static uint64_t own_rank(void)
{
    static const char *const names[] = {FR_RANK_VARIABLES};
    for (size_t i = 0; i < FR_COUNT(names); i++) {
        const char *value = getenv(names[i]);
        if (value)
            return fr_read_digits(&value, 10);
    }
    return (uint64_t)syscall(SYS_getpid) << 32;
}

FR_IMPORT(sigaction)

__attribute__((constructor)) static void start(void)
{
    if (!fr_has_glibc())
        return;
    int saved = errno;
    const char *text = getenv(FR_ENV_NOISE);
    noise.seed = text ? fr_read_digits(&text, 10) : 0;
    while (text && *text == ',' && noise.count < FR_MAX_NOISE_SOURCES) {
        uint64_t fields[3] = {0};
        for (size_t i = 0; i < FR_COUNT(fields) && *text; i++) {
            text++;
            fields[i] = fr_read_digits(&text, 10);
        }
        noise.sources[noise.count++] =
            (fr_noise_source){(double)fields[0] / 1e9, (double)fields[1],
                              (fr_noise_shape)(fields[2] % FR_NOISE_SHAPE_COUNT)};
    }
    struct sigaction ours = {.sa_sigaction = injected_noise, .sa_flags = SA_SIGINFO | SA_RESTART};
    if (noise.count && pthread_key_create(&exit_key, stop_timer) == 0 &&
        sigaction(FR_NOISE_SIGNAL, &ours, NULL) == 0) {
        rank = own_rank();
        fr_after_fork(start_in_child);
        start_timer(0);
    } else {
        noise.count = 0;
    }
    errno = saved;
}

typedef struct {
    void *(*function)(void *);
    void *argument;
    uint64_t thread;
} launch;

static void *run_thread(void *given)
{
    launch what = *(launch *)given;
    syscall(SYS_munmap, given, sizeof what);
    start_timer(what.thread);
    return what.function(what.argument);
}

extern fr_entry fr_entry_pthread_create;

static int wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                               void *(*function)(void *), void *argument)
{
    /* The caller may be the program's allocator. */
    launch *what = noise.count
                       ? (launch *)syscall(SYS_mmap, NULL, sizeof *what, PROT_READ | PROT_WRITE,
                                           MAP_PRIVATE | MAP_ANONYMOUS, -1, 0L)
                       : MAP_FAILED;
    if (what == MAP_FAILED)
        return FR_REAL(pthread_create)(thread, attributes, function, argument);
    *what = (launch){function, argument, ++thread_count};
    int result = FR_REAL(pthread_create)(thread, attributes, run_thread, what);
    if (result != 0)
        syscall(SYS_munmap, what, sizeof *what);
    return result;
}
FR_WRAP(pthread_create, wrap_pthread_create)

/* Ways of taking every signal. None is sent, unless the scene says so. */
#include <aio.h>
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include "scene.h"

static volatile sig_atomic_t counts[NSIG];

static void count(int signal)
{
    counts[signal]++;
}

__attribute__((noinline)) static void crunch(long ms)
{
    compute(ms);
}

static void set_all(void (*handler)(int))
{
    for (int signal = 1; signal < NSIG; signal++)
        sigaction(signal, &(struct sigaction){.sa_handler = handler}, NULL);
}

static void handlers(long ms)
{
    for (int signal = 1; signal < NSIG; signal++) {
        struct sigaction old = {0};
        sigaction(signal, NULL, &old);
        CHECK(old.sa_handler == SIG_DFL || old.sa_handler == SIG_IGN);
    }
    crunch(ms);
    set_all(count);
    /* Short sleeps between short bursts would be cut short by a signal. */
    for (long end = cpu_ms() + ms; cpu_ms() < end;) {
        for (volatile int i = 0; i < 20000; i++)
            continue;
        CHECK(nanosleep(&(struct timespec){0, 1000}, NULL) == 0 && poll(NULL, 0, 0) == 0);
    }
    for (int signal = 1; signal < NSIG; signal++)
        CHECK(!counts[signal]);
    set_all(SIG_DFL);
    crunch(ms);
}

static void waiting(long ms)
{
    sigset_t all, pending;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    int fd = signalfd(-1, &all, SFD_NONBLOCK);
    crunch(ms);
    struct signalfd_siginfo info;
    CHECK(sigpending(&pending) == 0 && sigisemptyset(&pending));
    CHECK(read(fd, &info, sizeof info) < 0 && errno == EAGAIN);
    CHECK(sigtimedwait(&all, NULL, &(struct timespec){0}) < 0 && errno == EAGAIN);
}

static void *spin(void *ms)
{
    crunch((long)ms);
    return NULL;
}

/* The C library does these with signals of its own. */
static void credentials(long ms)
{
    pthread_t thread;
    crunch(ms);
    CHECK(pthread_create(&thread, NULL, spin, (void *)ms) == 0);
    for (int i = 0; i < 20; i++)
        CHECK(setgid(getgid()) == 0);
    CHECK(pthread_cancel(thread) == 0 && pthread_join(thread, NULL) == 0);
    crunch(ms);
}

static void relay(long left)
{
    char next[24];
    crunch(3);
    snprintf(next, sizeof next, "%ld", left - 1);
    if (left)
        execl("/proc/self/exe", "signals", "relay", next, (char *)NULL);
}

static sigjmp_buf time_limit;

static void leave(int signal)
{
    siglongjmp(time_limit, signal);
}

/* The signal comes while the ring grows, in some runs. */
static void jump(long after_us)
{
    signal(SIGALRM, leave);
    if (!sigsetjmp(time_limit, 1))
        for (ualarm((useconds_t)after_us, 0);;)
            CHECK(access("absent", F_OK) != 0);
    append("after.dat", 1);
}

static void use_much_stack(int signal)
{
    for (volatile char room[1 << 21], *at = room + sizeof room; at > room;)
        *--at = (char)signal;
}

/* It asks for an alternate stack, and has none. */
static void deep_handler(long ms)
{
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = use_much_stack, .sa_flags = SA_ONSTACK},
              NULL);
    raise(SIGUSR1);
    crunch(ms);
}

/* The C library starts a thread for this, and takes its signal back. */
static void asynchronous(long ms)
{
    char byte;
    struct aiocb request = {
        .aio_fildes = open("/etc/passwd", O_RDONLY), .aio_buf = &byte, .aio_nbytes = 1};
    CHECK(aio_read(&request) == 0);
    while (aio_error(&request) == EINPROGRESS)
        usleep(1000);
    CHECK(aio_return(&request) == 1);
    crunch(ms);
}

/* Prints how often each signal has come once the file `stop` is there. */
static void tally(long unused)
{
    (void)unused;
    set_all(count);
    printf("ready 0 %d\n", (int)getpid());
    fflush(stdout);
    for (int told = 0; access("stop", F_OK) != 0; usleep(10000))
        if (!told && (told = counts[SIGUSR1] + counts[SIGUSR2]))
            dprintf(STDOUT_FILENO, "woken\n");
    for (int signal = 1; signal < NSIG; signal++)
        if (counts[signal] && signal != SIGCONT)
            printf("signal %d: %d\n", signal, counts[signal]);
}

int main(int argc, char **argv)
{
    return play(argc, argv,
                (scene[]){{"handlers", handlers},
                          {"waiting", waiting},
                          {"credentials", credentials},
                          {"relay", relay},
                          {"jump", jump},
                          {"deep-handler", deep_handler},
                          {"aio", asynchronous},
                          {"tally", tally},
                          {0}});
}

#include "recorder/sampler.h"

#include <errno.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include "format/host.h"
#include "recorder/process.h"

/* It is ignored by default, so a program that resets its handlers or calls exec is not killed. */
enum { TIMER_SIGNAL = SIGURG };
int fr_sampler_open(fr_thread *thread)
{
    fr_sampler wanted = fr_process_sampler();
    int fd = wanted == FR_SAMPLER_AUTO || wanted == FR_SAMPLER_PERF ? fr_perf_open() : -1;
    if (fd >= 0)
        thread->ring->sampler = FR_SAMPLER_PERF;
    return fd;
}

static uintptr_t interrupted_address(const ucontext_t *context)
{
#if defined(__x86_64__)
    return (uintptr_t)context->uc_mcontext.gregs[REG_RIP];
#elif defined(__aarch64__)
    return context->uc_mcontext.pc;
#else
    (void)context;
    return 0;
#endif
}

static void take_sample(int signal, siginfo_t *info, void *context)
{
    (void)signal;
    if (info->si_code != SI_TIMER || !fr_self)
        return;
    fr_ring *ring = fr_self->ring;
    uint64_t head = atomic_load_explicit(&ring->sample_head, memory_order_relaxed);
    if (head - ring->sample_tail >= FR_RING_SAMPLES) {
        ring->lost_samples++;
        return;
    }
    ring->samples[head % FR_RING_SAMPLES].ns = fr_now_ns();
    ring->samples[head % FR_RING_SAMPLES].address = interrupted_address(context);
    atomic_store_explicit(&ring->sample_head, head + 1, memory_order_release);
}

static bool claim_signal(void)
{
    struct sigaction ours = {.sa_sigaction = take_sample, .sa_flags = SA_SIGINFO | SA_RESTART},
                     present;
    if (sigaction(TIMER_SIGNAL, NULL, &present) != 0)
        return false;
    return present.sa_sigaction == take_sample ||
           (present.sa_handler == SIG_DFL && sigaction(TIMER_SIGNAL, &ours, NULL) == 0);
}

void fr_sampler_fall_back(fr_thread *thread)
{
    thread->ring->sampler = FR_SAMPLER_OFF;

    fr_sampler wanted = fr_process_sampler();
    if (wanted == FR_SAMPLER_PERF)
        fr_process_warn("not sampled: perf events are refused here (see `forerun doctor`)");
    if (wanted == FR_SAMPLER_OFF || wanted == FR_SAMPLER_PERF)
        return;
    /* A timer on CPU time fires only while the thread runs, so it interrupts no sleeping call. */
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = TIMER_SIGNAL};
    event._sigev_un._tid = (pid_t)syscall(SYS_gettid);
    const struct itimerspec period = {{0, FR_SAMPLE_PERIOD_NS}, {0, FR_SAMPLE_PERIOD_NS}};
    errno = EBUSY;
    thread->has_timer =
        claim_signal() && timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &thread->timer) == 0;
    if (thread->has_timer && timer_settime(thread->timer, 0, &period, NULL) == 0)
        thread->ring->sampler = FR_SAMPLER_TIMER;
    else
        fr_process_warn("not sampled: no timer can use SIGURG: %m");
}

void fr_sampler_stop(fr_thread *thread)
{
    if (thread->has_timer)
        timer_delete(thread->timer);
    thread->has_timer = false;
}

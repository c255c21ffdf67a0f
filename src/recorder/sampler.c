#include "recorder/sampler.h"

#include <errno.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <ucontext.h>
#include <unistd.h>

#include "format/host.h"
#include "recorder/process.h"

/* It is ignored by default, so a program that resets its handlers or calls exec is not killed. */
enum { TIMER_SIGNAL = SIGURG };
size_t fr_sampler_open(fr_thread *thread, int fds[2])
{
    fr_sampler wanted = fr_process_sampler();
    fds[0] = wanted == FR_SAMPLER_AUTO || wanted == FR_SAMPLER_PERF ? fr_perf_open(false) : -1;
    if (fds[0] < 0)
        return 0;
    thread->ring->sampler = FR_SAMPLER_PERF;
    fds[1] = fr_perf_open(true);
    return fds[1] < 0 ? 1 : 2;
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

/* Through the kernel, which stops where the stack ends. */
static bool copy_stack(fr_ring *ring, const ucontext_t *context)
{
#ifdef __x86_64__
    enum { PAGE = 4096 };
    if (ring->stack_head - ring->stack_tail >= FR_RING_STACKS)
        return false;
    const greg_t *registers = context->uc_mcontext.gregs;
    fr_ring_stack *stack = &ring->stacks[ring->stack_head % FR_RING_STACKS];
    stack->registers = (fr_registers){(uint64_t)registers[REG_RBX], (uint64_t)registers[REG_RBP],
                                      (uint64_t)registers[REG_RSP]};
    struct iovec to = {stack->bytes, sizeof stack->bytes}, from[FR_STACK_BYTES / PAGE + 1];
    for (size_t i = 0, at = stack->registers.rsp; i < FR_COUNT(from); at += from[i++].iov_len)
        from[i] = (struct iovec){(void *)at, PAGE - at % PAGE};
    int saved = errno;
    stack->size = (uint64_t)fr_max(process_vm_readv(getpid(), &to, 1, from, FR_COUNT(from), 0), 0);
    errno = saved;
    ring->stack_head++;
    return true;
#else
    (void)ring, (void)context;
    return false;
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
    int64_t now_ns = ring->samples[head % FR_RING_SAMPLES].ns = fr_now_ns();
    bool wants_stack = now_ns >= fr_self->stack_due_ns && !ring->call.since;
    ring->samples[head % FR_RING_SAMPLES].has_stack = wants_stack && copy_stack(ring, context);
    if (wants_stack)
        fr_self->stack_due_ns = now_ns + 2 * (int64_t)FR_STACK_PERIOD_NS;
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

void fr_sampler_settle(fr_thread *thread, uint32_t answer)
{
    thread->awaits_answer = answer == FR_RING_NEW;
    if (answer != FR_RING_ACCEPTED_WITHOUT_PERF)
        return;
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

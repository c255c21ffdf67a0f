#include "record/preload/sampler.h"

#include <errno.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <ucontext.h>
#include <unistd.h>

#include "format/host.h"
#include "record/preload/process.h"

#define FORKED_WORK_NS (5 * FR_MS)

size_t fr_sampler_open(fr_thread *thread, int fds[2])
{
    fr_sampler wanted = fr_process_settings()->sampler;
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
    stack->size = (uint64_t)fr_max(
        syscall(SYS_process_vm_readv, syscall(SYS_getpid), &to, 1L, from, FR_COUNT(from), 0L), 0);
    errno = saved;
    ring->stack_head++;
    return true;
#else
    (void)ring, (void)context;
    return false;
#endif
}

static void take_sample(fr_timer_client *client, const ucontext_t *context)
{
    fr_thread *thread = (fr_thread *)((char *)client - offsetof(fr_thread, timer));
    fr_ring *ring = thread->ring;
    uint64_t head = atomic_load_explicit(&ring->sample_head, memory_order_relaxed);
    if (head - ring->sample_tail >= FR_RING_SAMPLES) {
        ring->lost_samples++;
        return;
    }
    int64_t now_ns = ring->samples[head % FR_RING_SAMPLES].ns = fr_now_ns();
    bool wants_stack = now_ns >= thread->stack_due_ns && !ring->call.since;
    ring->samples[head % FR_RING_SAMPLES].has_stack = wants_stack && copy_stack(ring, context);
    if (wants_stack)
        thread->stack_due_ns = now_ns + 2 * (int64_t)FR_STACK_PERIOD_NS;
    ring->samples[head % FR_RING_SAMPLES].address = interrupted_address(context);
    atomic_store_explicit(&ring->sample_head, head + 1, memory_order_release);
}

void fr_sampler_settle(fr_thread *thread, uint32_t answer)
{
    thread->awaits_answer = answer == FR_RING_NEW;
    if (answer != FR_RING_ACCEPTED_WITHOUT_PERF)
        return;
    fr_sampler wanted = fr_process_settings()->sampler;
    thread->timer.expire = take_sample;
    bool started = (wanted == FR_SAMPLER_AUTO || wanted == FR_SAMPLER_TIMER) &&
                   fr_timer_start(&thread->timer, FR_SAMPLE_PERIOD_NS, true);
    thread->ring->sampler = started ? FR_SAMPLER_TIMER : FR_SAMPLER_OFF;
}

static void attach_child(fr_timer_client *client, const ucontext_t *context)
{
    (void)client, (void)context;
    if (!fr_self)
        fr_thread_attach_quietly();
}

void fr_sampler_after_fork(bool watched)
{
    static fr_timer_client watch = {attach_child};
    fr_timer_forget();
    if (watched)
        fr_timer_start(&watch, FORKED_WORK_NS, false);
}

/* A perf event samples user code alone, and cannot read Python's frames. The timer does both: its
 * signal comes when the kernel returns to the code that it has worked for. So a thread that runs
 * Python has only the timer. Beside a perf event, the timer gives only the kernel's samples, and is
 * slow for as long as there are none. */
#include "record/preload/sampler.h"

#include <errno.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <ucontext.h>
#include <unistd.h>

#include "format/host.h"
#include "record/preload/process.h"
#include "record/preload/python/stacks.h"

#define FORKED_WORK_NS (5 * FR_MS)
#define SLOW_PERIOD_NS (40 * FR_MS)
enum { QUIET_TICKS = 100 }; /* without a sample in the kernel, after which the timer slows down */

size_t fr_sampler_open(fr_thread *thread, int fds[2])
{
    fr_sampler wanted = fr_process_settings()->sampler;
    bool wants_perf = (wanted == FR_SAMPLER_AUTO || wanted == FR_SAMPLER_PERF) &&
                      !(thread->python && fr_interpreter.is_program);
    fds[0] = wants_perf ? fr_perf_open(false) : -1;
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
    static const uint8_t order[] = {REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP,
                                    REG_RSI, REG_RDI, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                    REG_R12, REG_R13, REG_R14, REG_R15};
    for (size_t i = 0; i < FR_COUNT(order); i++)
        stack->all.at[i] = (uint64_t)registers[order[i]];
    struct iovec to = {stack->bytes, sizeof stack->bytes}, from[FR_STACK_BYTES / PAGE + 1];
    for (size_t i = 0, at = stack->registers.rsp; i < FR_COUNT(from); at += from[i++].iov_len)
        from[i] = (struct iovec){(void *)at, PAGE - at % PAGE};
    stack->size = (uint64_t)fr_max(
        syscall(SYS_process_vm_readv, syscall(SYS_getpid), &to, 1L, from, FR_COUNT(from), 0L), 0);
    ring->stack_head++;
    return true;
#else
    (void)ring, (void)context;
    return false;
#endif
}

/* A system call leaves its return address in rcx, and a fault sets the resume flag. */
static fr_mode mode_of(const ucontext_t *context, int64_t user_ns, int64_t system_ns)
{
#ifdef __x86_64__
    enum { RESUME_FLAG = 1 << 16 };
    const greg_t *registers = context->uc_mcontext.gregs;
    (void)user_ns;
    return system_ns <= 0                             ? FR_MODE_USER
           : registers[REG_RCX] == registers[REG_RIP] ? FR_MODE_SYSTEM_CALL
           : registers[REG_EFL] & RESUME_FLAG         ? FR_MODE_PAGE_FAULT
                                                      : FR_MODE_USER;
#else
    (void)context;
    return system_ns > user_ns ? FR_MODE_SYSTEM_CALL : FR_MODE_USER;
#endif
}

/* Beside a perf event: sets the timer's pace. Returns whether the sample is wanted. */
static bool follow_kernel(fr_thread *thread, bool was_in_kernel, fr_mode mode)
{
    uint32_t *ticks_left = &thread->sampling.ticks_left;
    if (!*ticks_left) {
        if (was_in_kernel) {
            *ticks_left = QUIET_TICKS;
            fr_timer_set_period(FR_SAMPLE_PERIOD_NS);
        }
        return false;
    }
    bool is_wanted = mode != FR_MODE_USER && !thread->ring->call.since;
    *ticks_left = is_wanted ? QUIET_TICKS : *ticks_left - 1;
    if (!*ticks_left)
        fr_timer_set_period(SLOW_PERIOD_NS);
    return is_wanted;
}

static void store_sample(fr_thread *thread, fr_ring_sample sample, const ucontext_t *context)
{
    fr_ring *ring = thread->ring;
    uint64_t head = atomic_load_explicit(&ring->sample_head, memory_order_relaxed);
    fr_python_sample python = head - ring->sample_tail >= FR_RING_SAMPLES ? FR_PYTHON_LOST
                              : thread->python && !ring->call.since
                                  ? fr_python_note_sample(thread, sample.address)
                                  : FR_PYTHON_ABSENT;
    if (python == FR_PYTHON_LOST) {
        ring->lost_samples++;
        return;
    }
    bool is_due = sample.ns >= thread->sampling.stack_due_ns && !ring->call.since &&
                  !(python != FR_PYTHON_ABSENT && fr_is_in_bytecode_loop(sample.address));
    sample.has_stack = (is_due || python == FR_PYTHON_NEW_CALLEE) && copy_stack(ring, context);
    if (is_due)
        thread->sampling.stack_due_ns = sample.ns + 2 * (int64_t)FR_STACK_PERIOD_NS;
    ring->samples[head % FR_RING_SAMPLES] = sample;
    atomic_store_explicit(&ring->sample_head, head + 1, memory_order_release);
    if (python == FR_PYTHON_NEW_CALLEE && ring->stack_head - ring->stack_tail > FR_RING_STACKS / 2)
        fr_process_notify(false);
}

static void take_sample(fr_timer_client *client, const ucontext_t *context)
{
    fr_thread *thread = (fr_thread *)((char *)client - offsetof(fr_thread, timer));
    int saved = errno;
    int64_t now_ns = fr_now_ns(), user_ns = thread->sampling.user_ns,
            system_ns = thread->sampling.system_ns;
    fr_timer_read(&thread->sampling.user_ns, &thread->sampling.system_ns);
    system_ns = fr_timer_counts_kernel() ? thread->sampling.system_ns - system_ns : 0;
    fr_mode mode = mode_of(context, thread->sampling.user_ns - user_ns, system_ns);
    bool has_perf = thread->ring->sampler == FR_SAMPLER_PERF;
    if (has_perf && thread->python && fr_python_is_running()) {
        thread->ring->sampler = FR_SAMPLER_TIMER;
        fr_timer_set_period(FR_SAMPLE_PERIOD_NS);
    } else if (!has_perf || follow_kernel(thread, system_ns > 0, mode)) {
        store_sample(thread,
                     (fr_ring_sample){now_ns, interrupted_address(context),
                                      (uint32_t)fr_clamp(system_ns / FR_US, 0, UINT32_MAX),
                                      (uint8_t)mode, false},
                     context);
    }
    thread->ring->timer_ns += (uint64_t)(fr_now_ns() - now_ns);
    errno = saved;
}

static bool start_timer(fr_thread *thread, int64_t period_ns)
{
    thread->timer.expire = take_sample;
    fr_timer_read(&thread->sampling.user_ns, &thread->sampling.system_ns);
    return fr_timer_start(&thread->timer, period_ns, true);
}

void fr_sampler_settle(fr_thread *thread, uint32_t answer)
{
    fr_sampler wanted = fr_process_settings()->sampler;
    thread->awaits_answer = answer == FR_RING_NEW;
    if (answer == FR_RING_ACCEPTED_WITHOUT_PERF) {
        bool wants_timer = wanted == FR_SAMPLER_AUTO || wanted == FR_SAMPLER_TIMER ||
                           (wanted == FR_SAMPLER_PERF && thread->python);
        thread->ring->sampler = wants_timer && start_timer(thread, FR_SAMPLE_PERIOD_NS)
                                    ? FR_SAMPLER_TIMER
                                    : FR_SAMPLER_OFF;
    } else if (answer != FR_RING_UNWRITABLE && !thread->timer.expire &&
               (fr_timer_counts_kernel() || thread->python)) {
        start_timer(thread, SLOW_PERIOD_NS);
    }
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

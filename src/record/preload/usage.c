/* Time off the CPU: wall-clock time less the thread's CPU time.
 *
 * The CPU clock is a system call, so it is read at a call's edge only when a while has passed.
 * Any longer off-CPU interval makes a reading due at the very next edge, and so lands in the right
 * burst or call. Unlike perf's context-switch records this needs no permission, sees time stolen by
 * a hypervisor, and does not flood when crowded ranks yield a million times a second. */
#include "record/preload/call.h"

#include <errno.h>
#include <sched.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/text/digits.h"
#include "format/host.h"
#include "record/preload/connection.h"
#include "record/preload/sampler.h"

enum { CHECK_EVERY_US = 200, NOISE_NS = 5000, RECLAIM_BITS = 26 /* every 67 ms */ };

static long voluntary_switches(void)
{
    struct rusage usage = {0};
    syscall(SYS_getrusage, RUSAGE_THREAD, &usage);
    return usage.ru_nvcsw;
}

/* How long the thread has been ready to run but not running; 0 if the kernel does not say. */
static int64_t run_delay_ns(void)
{
    char text[96] = "";
    if (!fr_descriptors_are_scarce())
        fr_read_small_file("/proc/thread-self/schedstat", text, sizeof text);
    const char *second = text + strcspn(text, " ");
    second += *second == ' ';
    return (int64_t)fr_read_digits(&second, 10);
}

void fr_usage_start(fr_thread *thread)
{
    thread->usage = (fr_usage){0};
    thread->checked.run_delay_ns = run_delay_ns();
    thread->checked.voluntary_switches = voluntary_switches();
    thread->checked.wall_ns = fr_now_ns();
    thread->checked.cpu_ns = fr_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    thread->checked.cpu = -1;
}

/* How much of an off-CPU interval the thread did not ask for. */
static int64_t preempted_part(fr_thread *thread, int64_t absent_ns)
{
    long switches = voluntary_switches();
    bool slept = switches != thread->checked.voluntary_switches;
    thread->checked.voluntary_switches = switches;
    if (!slept || absent_ns < FR_MS) {
        /* Too clear, or too short, to be worth opening a file for. */
        int64_t preempted_ns = slept ? 0 : absent_ns;
        thread->checked.run_delay_ns += preempted_ns;
        return preempted_ns;
    }
    int64_t delay_ns = run_delay_ns(), grown_ns = delay_ns - thread->checked.run_delay_ns;
    thread->checked.run_delay_ns = delay_ns;
    return fr_clamp(grown_ns, 0, absent_ns);
}

void fr_usage_check(fr_thread *thread, int64_t now, bool inside_call)
{
    int saved = errno;
    int64_t wall_ns = fr_now_ns(), cpu_ns = fr_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    int64_t absent_ns = (wall_ns - thread->checked.wall_ns) - (cpu_ns - thread->checked.cpu_ns);
    int64_t last_ns = thread->checked.wall_ns;
    thread->checked.wall_ns = wall_ns;
    thread->checked.cpu_ns = cpu_ns;
    thread->checked.due = now + CHECK_EVERY_US * thread->ticks_per_us;
    if (absent_ns > NOISE_NS) {
        int64_t preempted_ns = preempted_part(thread, absent_ns);
        thread->usage.part[inside_call].preempted_ns += preempted_ns;
        thread->usage.part[inside_call].blocked_ns += absent_ns - preempted_ns;
        thread->usage.changed = true;
    }
    if (thread->awaits_answer)
        fr_sampler_settle(thread, thread->ring->state);
    /* The C library starts some threads without a call that we could see. */
    if (wall_ns >> RECLAIM_BITS != last_ns >> RECLAIM_BITS)
        fr_timer_reclaim();
    int cpu = sched_getcpu();
    thread->usage.changed |= cpu != thread->checked.cpu;
    thread->checked.cpu = cpu;
    errno = saved;
}

void fr_usage_write(fr_thread *thread, fr_usage *usage)
{
    for (uint8_t inside = 0; inside < 2; inside++) {
        const fr_off_cpu_clock *part = &usage->part[inside];
        *fr_ring_slot(thread) =
            (fr_slot){.type = FR_SLOT_USAGE,
                      .detail = inside,
                      .id = (uint32_t)thread->checked.cpu,
                      .time = {.amount = part->preempted_ns, .count = (uint64_t)part->blocked_ns}};
    }
    *usage = (fr_usage){0};
}

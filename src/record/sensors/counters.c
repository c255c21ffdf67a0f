#include "record/sensors/counters.h"

#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The periods are prime, and give a busy core some hundred overflows a second. */
const fr_counter_kind fr_hardware_counters[FR_COUNTERS] = {
    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, 30000001},
    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, 30000001},
    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES, 200003}};

int fr_counter_open(pid_t pid, fr_counter_kind kind)
{
    struct perf_event_attr attributes = {.type = kind.type,
                                         .size = sizeof attributes,
                                         .config = kind.config,
                                         .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED |
                                                        PERF_FORMAT_TOTAL_TIME_RUNNING,
                                         .inherit = 1,
                                         .exclude_kernel = 1,
                                         .exclude_hv = 1};
#ifdef PERF_ATTR_SIZE_VER7
    /* Before Linux 5.13, child processes count too. */
    attributes.inherit_thread = 1;
    long fd = syscall(SYS_perf_event_open, &attributes, pid, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (fd >= 0)
        return (int)fd;
    attributes.inherit_thread = 0;
#endif
    return (int)syscall(SYS_perf_event_open, &attributes, pid, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

uint64_t fr_counter_read(int fd)
{
    struct {
        uint64_t value, enabled_ns, running_ns;
    } count;
    if (fd < 0 || read(fd, &count, sizeof count) != sizeof count || !count.running_ns)
        return 0;
    return (uint64_t)((double)count.value * ((double)count.enabled_ns / (double)count.running_ns));
}

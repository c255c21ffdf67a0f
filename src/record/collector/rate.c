#include "record/collector/rate.h"

#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/system/clock.h"
#include "format/host.h"

enum { SLOWEST = 4 }; /* times the usual period */
enum { PERIOD_PER_COST = 125 }; /* which keeps the cost of samples under 1% */
enum { FEW_CPUS = 16 }; /* with more, the one collector has too many stacks to unwind */

/* A longer interruption was no sample, but another process's turn. */
#define LONGEST_SAMPLE_NS (100 * FR_US)

/* Spins through a few samples and takes the median of the longest interruptions. */
static uint32_t measure_cost_ns(void)
{
    int64_t longest_ns[3] = {0};
    for (size_t i = 0; i < FR_COUNT(longest_ns); i++) {
        int64_t last_ns = fr_now_ns(), end_ns = last_ns + FR_SAMPLE_PERIOD_NS;
        while (last_ns < end_ns) {
            int64_t now_ns = fr_now_ns();
            longest_ns[i] = fr_max(longest_ns[i], now_ns - last_ns);
            last_ns = now_ns;
        }
    }
    int64_t median_ns = fr_clamp(longest_ns[2], fr_min(longest_ns[0], longest_ns[1]),
                                 fr_max(longest_ns[0], longest_ns[1]));
    int64_t least_ns = fr_min(longest_ns[2], fr_min(longest_ns[0], longest_ns[1]));
    return (uint32_t)(median_ns < LONGEST_SAMPLE_NS  ? median_ns
                      : least_ns < LONGEST_SAMPLE_NS ? least_ns
                                                     : 0);
}

static int64_t namespace_offset_ns(void)
{
    char text[256], *end;
    fr_read_small_file("/proc/self/timens_offsets", text, sizeof text);
    if (strncmp(text, "monotonic", 9) != 0)
        return 0;
    int64_t seconds = strtoll(text + 9, &end, 10);
    return seconds * FR_SECOND + strtoll(end, NULL, 10);
}

/* Samples are expensive in virtual machines. The rate is lowered there, to keep the cost under
 * 1%. */
fr_sample_rate fr_sample_rate_measure(void)
{
    int fd = fr_perf_open(false);
    uint32_t cost_ns = fd < 0 ? 0 : measure_cost_ns();
    /* The event stays open, because the kernel takes milliseconds to open a host's first one. */
    if (fd >= 0)
        ioctl(fd, PERF_EVENT_IOC_DISABLE, 0);
    return (fr_sample_rate){
        cost_ns,
        FR_SAMPLE_PERIOD_NS *
            fr_min(1 + cost_ns / (FR_SAMPLE_PERIOD_NS / PERIOD_PER_COST), SLOWEST),
        sysconf(_SC_NPROCESSORS_ONLN) > FEW_CPUS ? FR_STACK_PERIOD_NS * INT64_C(5) / 2
                                                 : FR_STACK_PERIOD_NS,
        namespace_offset_ns()};
}

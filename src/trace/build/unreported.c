/* A thread reports its time off the CPU at its calls and at its end. One that is killed or cut off
 * never reports its last burst, and a shell that is recorded late not its first. The kernel's count
 * of the process's CPU time says how much of those can have been computing. */
#include <math.h>

#include "trace/build/passes.h"

/* The kernel counts in ticks, and its readings lie apart. A smaller excess proves nothing. */
#define LEAST_EXCESS_NS (50.0 * FR_MS)
#define LEAST_EXCESS_SHARE 0.1

/* A process that was killed has run on since its last reading. */
static double cpu_time_ns(const fr_trace *trace, uint32_t process)
{
    const fr_series *load = &trace->source->processes.at[process].load;
    const fr_location *main = fr_main_location(trace, process);
    double cpu_ns = (double)FR_LAST(*load).counters[FR_LOAD_USER_NS] +
                    (double)FR_LAST(*load).counters[FR_LOAD_SYSTEM_NS];
    /* The last reading of one that is gone repeats the one before. */
    const fr_reading *last = &FR_LAST(*load);
    while (main->ending != FR_ENDED_WELL && last > load->at &&
           !memcmp(last->counters, last[-1].counters, FR_LOAD_IO_WAIT_NS * sizeof *last->counters))
        last--;
    double seen_ns = (double)(last->ns - load->at->ns),
           life_ns = (double)(fr_enter_ns(trace, main->end_event - 1) -
                              fr_enter_ns(trace, main->first_event));
    return seen_ns > 0 ? cpu_ns * fmax(life_ns / seen_ns, 1) : main->has_run ? INFINITY : cpu_ns;
}

/* The thread's first or last event whose burst has no report, or FR_NONE. */
static uint32_t unreported_at(const fr_trace *trace, const fr_location *location, bool is_last)
{
    uint32_t event = !is_last                             ? location->first_event + 1
                     : location->pending_event != FR_NONE ? location->pending_event
                                                          : location->end_event - 1;
    if (event <= location->first_event ||
        (!is_last && (event + 1 >= location->end_event || event == location->pending_event)) ||
        location->is_device || fr_pool_of(trace, event)->hole)
        return FR_NONE;
    const fr_off_cpu *next = fr_off_cpu_from(trace, event);
    return next < FR_END(trace->off_cpus) && next->event == event ? FR_NONE : event;
}

static bool has_samples(const fr_location *location, bool is_last)
{
    return is_last && (location->pending_event == FR_NONE ? location->last_place != FR_NONE
                                                          : location->has_run);
}

FR_ORDERING(by_event, fr_off_cpu, FR_UP(event))

typedef struct {
    double running_ns, unreported_ns, sampled_ns; /* the last is a part of the second */
} process_time;

static process_time *sum_processes(const fr_trace *trace)
{
    process_time *times = FR_NEW(process_time, fr_process_count(trace));
    FR_EACH (pool, trace->pools)
        if (!pool->hole && pool->coverage != FR_WINDOW &&
            !trace->locations.at[pool->location].is_device)
            times[trace->locations.at[pool->location].process].running_ns +=
                fmax(pool->burst_ns - pool->preempted_ns - pool->blocked_ns, 0);
    FR_EACH (location, trace->locations) {
        for (int is_last = 0; is_last < 2; is_last++) {
            uint32_t event = unreported_at(trace, location, is_last);
            double ns = event == FR_NONE ? 0 : (double)fr_burst_ns(trace, event);
            times[location->process].unreported_ns += ns;
            times[location->process].sampled_ns += has_samples(location, is_last) ? ns : 0;
        }
    }
    return times;
}

/* Bursts without a sample slept, and they take the excess first. */
static fr_off_cpu estimate(const fr_trace *trace, uint32_t event, bool is_sampled,
                           process_time time)
{
    uint32_t process = fr_location_of(trace, event)->process;
    const uint64_t *counters = FR_LAST(trace->source->processes.at[process].load).counters;
    double excess_ns = time.running_ns - cpu_time_ns(trace, process),
           unsampled_ns = time.unreported_ns - time.sampled_ns,
           share =
               is_sampled ? (excess_ns - unsampled_ns) / time.sampled_ns : excess_ns / unsampled_ns;
    if (excess_ns < fmax(LEAST_EXCESS_NS, LEAST_EXCESS_SHARE * time.running_ns) || !(share > 0))
        return (fr_off_cpu){0};
    int64_t ns = llround(fmin(share, 1) * (double)fr_burst_ns(trace, event));
    bool is_forced =
        is_sampled && counters[FR_LOAD_FORCED_SWITCHES] > counters[FR_LOAD_VOLUNTARY_SWITCHES];
    return (fr_off_cpu){event, FR_NONE, is_forced ? ns : 0, is_forced ? 0 : ns, 0};
}

void fr_add_unreported_time(fr_trace *trace)
{
    if (!trace->source->has.cpu_times || trace->window.end_ns)
        return;
    FR_AUTO process_time *times = sum_processes(trace);
    FR_AUTO FR_VEC(fr_off_cpu) found = {0};
    FR_EACH (location, trace->locations) {
        for (int is_last = 0;
             is_last < 2 && trace->source->processes.at[location->process].load.count > 1;
             is_last++) {
            uint32_t event = unreported_at(trace, location, is_last);
            if (event == FR_NONE)
                continue;
            fr_off_cpu off_cpu =
                estimate(trace, event, has_samples(location, is_last), times[location->process]);
            if (!off_cpu.preempted_ns && !off_cpu.blocked_ns)
                continue;
            trace->pools.at[fr_pool_id(trace, event)].preempted_ns += (double)off_cpu.preempted_ns;
            trace->pools.at[fr_pool_id(trace, event)].blocked_ns += (double)off_cpu.blocked_ns;
            FR_PUSH(found, off_cpu);
        }
    }
    if (!found.count)
        return;
    FR_PUSH_ALL(trace->off_cpus, found.at, found.count);
    FR_SORT(trace->off_cpus, by_event);
}

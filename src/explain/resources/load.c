#include "explain/resources/load.h"

#include <math.h>

/* These bound the size of the JSON: of one rank or host, and of all. */
enum { MOST_INTERVALS = 60, MOST_ROWS = 20000 };
/* Readings are denser in this first part of a job, so those do not tell how fine intervals can be.
 */
enum { STARTUP_PART = 10 };

/* Between two samples a counter is taken to rise evenly. */
static fr_load_change value_at(const fr_series *series, int64_t ns)
{
    fr_load_change value = {{0}};
    if (!series->count)
        return value;
    size_t next = 0;
    while (next + 1 < series->count && series->at[next].ns < ns)
        next++;
    const fr_reading *after = &series->at[next], *before = next ? after - 1 : after;
    double part = after->ns > before->ns
                      ? fmin((double)(ns - before->ns) / (double)(after->ns - before->ns), 1)
                      : 1;
    for (size_t i = 0; i < FR_LOAD_COUNT; i++)
        value.counters[i] = (double)before->counters[i] +
                            part * ((double)after->counters[i] - (double)before->counters[i]);
    return value;
}

static fr_load_change change_of(const fr_series *series, int64_t begin_ns, int64_t end_ns,
                                bool is_host)
{
    fr_load_change before = value_at(series, begin_ns), change = value_at(series, end_ns);
    for (size_t i = 0; i < (is_host ? FR_HOST_LOAD_PERCENT : FR_LOAD_COUNT); i++)
        if (i != FR_LOAD_HAS_KERNEL_BYTES)
            change.counters[i] = fmax(change.counters[i] - before.counters[i], 0);
    return change;
}

/* A process's first and last samples belong to it, though they lie just outside its events. */
static fr_load_change process_change(const fr_trace *trace, const fr_process *process,
                                     int64_t begin_ns, int64_t end_ns)
{
    int64_t zero_ns = fr_trace_source(trace)->begin_ns + fr_trace_window(trace).begin_ns;
    return change_of(
        &process->load, begin_ns || fr_trace_window(trace).begin_ns ? zero_ns + begin_ns : 0,
        end_ns < fr_runtime_ns(trace) || fr_trace_window(trace).end_ns ? zero_ns + end_ns
                                                                       : 2 * FR_MAX_TIME_NS,
        false);
}

fr_load_change fr_process_load(const fr_trace *trace, const fr_process *process)
{
    return process_change(trace, process, 0, fr_runtime_ns(trace));
}

/* The kernel adds a child's bytes to its parent's when it ends. */
static void add_bytes(const fr_trace *trace, const fr_process *process, fr_system_load *load)
{
    fr_load_change change = fr_process_load(trace, process);
    bool is_root = process->parent == FR_NONE;
    load->has_bytes &=
        !is_root || (process->load.count > 1 && change.counters[FR_LOAD_HAS_KERNEL_BYTES] > 0);
    for (size_t i = 0; i < 2; i++) {
        load->kernel_bytes[i] += is_root ? change.counters[FR_LOAD_KERNEL_READ + i] : 0;
        load->device_bytes[i] += is_root ? change.counters[FR_LOAD_DEVICE_READ + i] : 0;
        load->recorded_bytes[i] += change.counters[FR_LOAD_RECORDED_READ + i];
        load->other_bytes[i] += change.counters[FR_LOAD_OTHER_READ + i];
        load->missed_bytes[i] =
            fmax(load->kernel_bytes[i] - load->recorded_bytes[i] - load->other_bytes[i], 0);
    }
}

static size_t count_samples(const fr_trace *trace, const fr_series *series)
{
    size_t count = 0;
    for (size_t i = 0; i < series->count; i++) {
        int64_t ns =
            series->at[i].ns - fr_trace_source(trace)->begin_ns - fr_trace_window(trace).begin_ns;
        count += ns > fr_runtime_ns(trace) / STARTUP_PART && ns < fr_runtime_ns(trace);
    }
    return count;
}

fr_system_load fr_system_load_find(const fr_trace *trace)
{
    const fr_source *source = fr_trace_source(trace);
    fr_system_load load = {.has_bytes = true};
    size_t samples = 1;
    FR_EACH (process, source->processes) {
        load.measured |= process->load.count > 1;
        samples = (size_t)fr_max((int64_t)samples, (int64_t)count_samples(trace, &process->load));
        add_bytes(trace, process, &load);
    }
    FR_EACH (helper, source->helpers)
        add_bytes(trace, helper, &load);
    load.intervals = (size_t)fr_clamp(
        fr_min(MOST_ROWS / fr_max((int64_t)source->processes.count, 1), (int64_t)samples), 1,
        MOST_INTERVALS);
    load.interval_ns = fr_runtime_ns(trace) / (int64_t)load.intervals;
    size_t rows = load.intervals + 1;
    load.processes = FR_NEW(fr_load_change, source->processes.count * rows);
    load.hosts = FR_NEW(fr_load_change, source->hosts.count * rows);
    for (size_t row = 0; row < rows; row++) {
        int64_t begin_ns = row ? (int64_t)(row - 1) * load.interval_ns : 0,
                end_ns = row % load.intervals ? begin_ns + load.interval_ns : fr_runtime_ns(trace);
        int64_t zero_ns = source->begin_ns + fr_trace_window(trace).begin_ns;
        for (size_t i = 0; i < source->processes.count; i++)
            load.processes[i * rows + row] =
                process_change(trace, &source->processes.at[i], begin_ns, end_ns);
        for (size_t i = 0; i < source->hosts.count; i++)
            load.hosts[i * rows + row] =
                change_of(&source->hosts.at[i].load, zero_ns + begin_ns, zero_ns + end_ns, true);
    }
    for (size_t i = 0; i < source->processes.count; i++)
        for (size_t k = 0; k < FR_LOAD_COUNT; k++)
            load.job.counters[k] += load.processes[i * rows].counters[k];
    return load;
}

double fr_huge_faults(const fr_trace *trace)
{
    int64_t zero_ns = fr_trace_source(trace)->begin_ns + fr_trace_window(trace).begin_ns;
    double faults = 0;
    FR_EACH (host, fr_trace_source(trace)->hosts)
        faults +=
            value_at(&host->load, zero_ns + fr_runtime_ns(trace)).counters[FR_HOST_HUGE_FAULTS] -
            value_at(&host->load, zero_ns).counters[FR_HOST_HUGE_FAULTS];
    return faults;
}

fr_host_rest *fr_rest_of_hosts(const fr_trace *trace)
{
    const fr_source *source = fr_trace_source(trace);
    fr_host_rest *rest = FR_NEW(fr_host_rest, source->hosts.count);
    int64_t zero_ns = source->begin_ns + fr_trace_window(trace).begin_ns;
    for (size_t i = 0; i < source->hosts.count; i++) {
        const fr_host *host = &source->hosts.at[i];
        fr_load_change all = change_of(&host->load, zero_ns, zero_ns + fr_runtime_ns(trace), true);
        rest[i].idle_ns = all.counters[FR_HOST_IDLE_NS];
        rest[i].foreign_ns = all.counters[FR_HOST_USER_NS] + all.counters[FR_HOST_SYSTEM_NS] +
                             all.counters[FR_HOST_STOLEN_NS] - host->other_steps_ns -
                             (fr_trace_window(trace).end_ns ? 0 : host->collector_cpu_ns);
    }
    FR_EACH (process, source->processes) {
        fr_load_change own = fr_process_load(trace, process);
        rest[process->host].foreign_ns -=
            own.counters[FR_LOAD_USER_NS] + own.counters[FR_LOAD_SYSTEM_NS];
    }
    return rest;
}

void fr_system_load_free(fr_system_load *load)
{
    FR_FREE(load->processes, load->hosts);
}

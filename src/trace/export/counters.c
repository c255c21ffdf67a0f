/* The load of processes and hosts, their power, and imported metrics, as values over time. */
#include <math.h>

#include "trace/export/job.h"

#define BIT(counter) (UINT32_C(1) << (counter))

/* The growth of a sum of counters in a nanosecond, times `scale`. */
typedef struct {
    const char *name, *unit;
    uint32_t counters;
    double scale;
} rate;

static const rate process_rates[] = {
    {"CPU use", "cores", BIT(FR_LOAD_USER_NS) | BIT(FR_LOAD_SYSTEM_NS), 1},
    {"system time", "cores", BIT(FR_LOAD_SYSTEM_NS), 1},
    {"I/O wait", "threads", BIT(FR_LOAD_IO_WAIT_NS), 1},
    {"context switches", "1/s", BIT(FR_LOAD_VOLUNTARY_SWITCHES) | BIT(FR_LOAD_FORCED_SWITCHES),
     1e9},
    {"page faults", "1/s", BIT(FR_LOAD_MINOR_FAULTS) | BIT(FR_LOAD_MAJOR_FAULTS), 1e9},
    {"file reads", "B/s", BIT(FR_LOAD_RECORDED_READ), 1e9},
    {"file writes", "B/s", BIT(FR_LOAD_RECORDED_WRITTEN), 1e9},
    {"cycles", "1/s", BIT(FR_LOAD_CYCLES), 1e9},
    {"instructions", "1/s", BIT(FR_LOAD_INSTRUCTIONS), 1e9},
    {"cache misses", "1/s", BIT(FR_LOAD_CACHE_MISSES), 1e9},
};

static const rate host_rates[] = {
    {"host CPU use", "cores", BIT(FR_HOST_USER_NS) | BIT(FR_HOST_SYSTEM_NS), 1},
    {"host I/O wait", "cores", BIT(FR_HOST_IO_WAIT_NS), 1},
    {"host stolen time", "cores", BIT(FR_HOST_STOLEN_NS), 1},
};

static const rate power_rates[] = {
    {"power", "W", BIT(FR_ENERGY_TOTAL), 1e3},
    {"CPU power", "W", BIT(FR_ENERGY_CPU), 1e3},
    {"memory power", "W", BIT(FR_ENERGY_MEMORY), 1e3},
    {"GPU power", "W", BIT(FR_ENERGY_GPU), 1e3},
};

typedef struct {
    fr_export_job *job;
    fr_counter_sink *sink;
    void *context;
    FR_VEC(fr_point) points;
} listing;

/* The last point before the window moves to its start. */
static void add_point(listing *in, uint32_t clock, int64_t ns, double value)
{
    fr_window window = in->job->window;
    ns = fr_export_time(in->job, clock, ns);
    if (!isfinite(value) || (window.end_ns && ns > window.end_ns))
        return;
    if (ns < window.begin_ns)
        in->points.count = 0;
    ns = fr_max(ns, in->points.count ? FR_LAST(in->points).ns : window.begin_ns);
    FR_PUSH(in->points, (fr_point){ns, value});
}

static void finish(listing *in, fr_counter counter)
{
    counter.points = in->points.at;
    counter.count = in->points.count;
    if (counter.count)
        in->sink(in->context, &counter);
    in->points.count = 0;
}

/* A counter that never moves was not measured, or says nothing. */
static void list_rate(listing *in, const fr_series *series, const rate *kind, uint32_t host,
                      uint32_t process)
{
    bool moves = false;
    for (size_t i = 1; i < series->count; i++) {
        const fr_reading *before = &series->at[i - 1], *after = &series->at[i];
        double growth = 0;
        for (unsigned c = 0; c < FR_LOAD_COUNT; c++)
            if (kind->counters & BIT(c) && after->counters[c] > before->counters[c])
                growth += (double)(after->counters[c] - before->counters[c]);
        moves |= growth > 0;
        if (after->ns <= before->ns)
            continue;
        double value = growth * kind->scale / (double)(after->ns - before->ns);
        add_point(in, host, before->ns, value);
        if (i + 1 == series->count)
            add_point(in, host, after->ns, value);
    }
    in->points.count = moves ? in->points.count : 0;
    finish(in, (fr_counter){kind->name, kind->unit, host, process, FR_NONE, .is_rate = true});
}

static void list_memory(listing *in, uint32_t process)
{
    const fr_process *of = &in->job->source->processes.at[process];
    FR_EACH (reading, of->load)
        if (reading->counters[FR_LOAD_RESIDENT_BYTES])
            add_point(in, of->host, reading->ns, (double)reading->counters[FR_LOAD_RESIDENT_BYTES]);
    finish(in, (fr_counter){"resident memory", "B", of->host, process, .thread = FR_NONE});
}

static void list_metric(listing *in, const fr_metric *metric)
{
    const fr_source *source = in->job->source;
    bool is_owned = metric->process < source->processes.count;
    uint32_t host = is_owned ? source->processes.at[metric->process].host : 0;
    FR_EACH (point, metric->points)
        add_point(in, is_owned ? fr_clock_of(source, metric->process) : 0, point->ns, point->value);
    finish(in,
           (fr_counter){fr_name(source, metric->name), fr_name(source, metric->unit), host,
                        is_owned ? metric->process : FR_NONE, is_owned ? metric->thread : FR_NONE,
                        .accumulates = metric->accumulates});
}

char *fr_counter_title(const fr_counter *counter)
{
    return counter->thread && counter->thread != FR_NONE
               ? fr_format("%s (thread %u)", counter->name, counter->thread)
               : fr_copy_text(counter->name);
}

void fr_export_counters(fr_export_job *job, fr_counter_sink *sink, void *context)
{
    const fr_source *source = job->source;
    listing in = {job, sink, context, {0}};
    uint32_t count = (uint32_t)source->processes.count;
    FR_AUTO uint32_t *owners = FR_NEW(uint32_t, source->metrics.count);
    for (size_t i = 0; i < source->metrics.count; i++)
        owners[i] = (uint32_t)fr_min(source->metrics.at[i].process, count);
    FR_SCOPED(fr_groups) metrics =
        fr_group_by(owners, sizeof *owners, source->metrics.count, count + 1);
    for (uint32_t p = 0; p <= count; p++) {
        for (size_t i = 0; i < FR_COUNT(process_rates) && p < count; i++)
            list_rate(&in, &source->processes.at[p].load, &process_rates[i],
                      source->processes.at[p].host, p);
        if (p < count)
            list_memory(&in, p);
        for (uint32_t i = metrics.first[p]; i < metrics.first[p + 1]; i++)
            list_metric(&in, &source->metrics.at[metrics.order[i]]);
    }
    for (uint32_t h = 0; h < source->hosts.count; h++) {
        for (size_t i = 0; i < FR_COUNT(host_rates); i++)
            list_rate(&in, &source->hosts.at[h].load, &host_rates[i], h, FR_NONE);
        for (size_t i = 0; i < FR_COUNT(power_rates); i++)
            list_rate(&in, &source->hosts.at[h].energy, &power_rates[i], h, FR_NONE);
    }
    free(in.points.at);
}

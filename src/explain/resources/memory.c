#include "explain/resources/memory.h"

#include <math.h>

#include "base/containers/hash.h"

/* A job sets itself up during its first fifth. Readings after that are thinned to so many. */
enum { SETUP_PART = 5, FEWEST_READINGS = 4, MOST_READINGS = 48 };
/* Less growth during the run is what allocators and MPI's buffers do by themselves. */
#define NOTABLE_BYTES 32e6
#define NOTABLE_PART 0.1
/* Each third of a steady growth has at least this part of its rate. */
#define STEADY 0.3

typedef FR_VEC(fr_point) points;

/* The last reading of a process that has ended by itself may come after it has freed everything. */
static points readings_of(const fr_trace *trace, const fr_process *process)
{
    points all = {0};
    fr_window window = fr_trace_window(trace);
    int64_t begin_ns = fr_zero_ns(trace) + fr_runtime_ns(trace) / SETUP_PART,
            end_ns = window.end_ns ? fr_zero_ns(trace) + fr_runtime_ns(trace) : INT64_MAX,
            least_step_ns = fr_runtime_ns(trace) / MOST_READINGS;
    for (size_t i = 1; i + 1 < process->load.count; i++) {
        const fr_reading *reading = &process->load.at[i];
        if (reading->counters[FR_LOAD_RESIDENT_BYTES] && reading->ns >= begin_ns &&
            reading->ns <= end_ns && (!all.count || reading->ns > FR_LAST(all).ns + least_step_ns))
            FR_PUSH(all,
                    (fr_point){reading->ns, (double)reading->counters[FR_LOAD_RESIDENT_BYTES]});
    }
    return all;
}

/* Theil and Sen's estimate: the median of the slopes between all pairs. */
static double slope_of(const fr_point *first, size_t count)
{
    FR_AUTO FR_VEC(double) slopes = {0};
    for (const fr_point *a = first; a < first + count; a++)
        for (const fr_point *b = a + 1; b < first + count; b++)
            FR_PUSH(slopes, (b->value - a->value) * 1e9 / (double)(b->ns - a->ns));
    FR_SORT(slopes, fr_by_number);
    return slopes.count ? slopes.at[slopes.count / 2] : 0;
}

static fr_rank_memory describe(const fr_trace *trace, const fr_process *process)
{
    FR_AUTO points all = readings_of(trace, process);
    fr_rank_memory memory = {.last_bytes =
                                 all.count ? FR_LAST(all).value : (double)process->peak_bytes,
                             .growth_bytes_per_s = NAN};
    if (all.count < FEWEST_READINGS)
        return memory;
    double slope = memory.growth_bytes_per_s = slope_of(all.at, all.count),
           grown = slope * (double)(FR_LAST(all).ns - all.at->ns) / 1e9;
    memory.grows = grown >= fmax(NOTABLE_BYTES, NOTABLE_PART * all.at->value);
    for (size_t third = 0; third < 3; third++) {
        size_t first = third * (all.count - 1) / 3, last = (third + 1) * (all.count - 1) / 3;
        memory.grows &= slope_of(all.at + first, last + 1 - first) >= STEADY * slope;
    }
    return memory;
}

/* Libraries and MPI's segments are shared, so only one process of a group counts with those. */
static double shared_bytes_of(const fr_process *process)
{
    const uint64_t *last = process->load.count ? FR_LAST(process->load).counters : NULL;
    return last ? (double)last[FR_LOAD_RESIDENT_BYTES] - (double)last[FR_LOAD_ANONYMOUS_BYTES] : 0;
}

static int64_t last_reading_ns(const fr_process *process)
{
    return process->load.count ? FR_LAST(process->load).ns : 0;
}

static uint64_t group_of(const fr_process *process)
{
    return fr_hash_pair(process->host, process->limit_group);
}

/* Without MPI, processes come and go, and those that have ended hold nothing. */
static void sum_groups(const fr_trace *trace, fr_memory_use *use)
{
    const fr_source *source = fr_trace_source(trace);
    FR_AUTO fr_map ids = {0};
    FR_AUTO fr_rank_memory *sums = FR_NEW(fr_rank_memory, source->processes.count);
    int64_t end_ns = 0;
    FR_EACH (process, source->processes)
        end_ns = fr_max(end_ns, last_reading_ns(process));
    FR_EACH (process, source->processes) {
        const fr_rank_memory *own = &use->processes[process - source->processes.at];
        fr_rank_memory *sum = &sums[fr_map_number(&ids, group_of(process))];
        if (!source->mpi && !own->grows && last_reading_ns(process) < end_ns - FR_SECOND)
            continue;
        sum->group_bytes +=
            fmax(own->last_bytes - (sum->group_bytes > 0 ? shared_bytes_of(process) : 0), 0);
        sum->group_growth_bytes_per_s += own->grows ? own->growth_bytes_per_s : 0;
    }
    FR_EACH (process, source->processes) {
        fr_rank_memory *own = &use->processes[process - source->processes.at],
                       *sum = &sums[fr_map_number(&ids, group_of(process))];
        own->group_bytes = sum->group_bytes;
        own->group_growth_bytes_per_s = sum->group_growth_bytes_per_s;
    }
}

fr_memory_use fr_memory_use_find(const fr_trace *trace)
{
    const fr_source *source = fr_trace_source(trace);
    fr_memory_use use = {.processes = FR_NEW(fr_rank_memory, source->processes.count),
                         .tightest = FR_NONE,
                         .left_ns = INFINITY};
    for (size_t i = 0; i < source->processes.count; i++) {
        use.processes[i] = describe(trace, &source->processes.at[i]);
        if (use.processes[i].grows)
            FR_PUSH(use.growing, source->processes.at[i].rank);
    }
    sum_groups(trace, &use);
    double fullest = 0;
    for (uint32_t i = 0; i < source->processes.count; i++) {
        const fr_rank_memory *own = &use.processes[i];
        double limit = (double)source->processes.at[i].limit_bytes,
               left_ns = own->grows ? fmax(limit - own->group_bytes, 0) /
                                          own->group_growth_bytes_per_s * 1e9
                                    : INFINITY;
        if (limit <= 0 || left_ns > use.left_ns ||
            (left_ns == use.left_ns && own->group_bytes <= fullest * limit))
            continue;
        use.tightest = i;
        use.left_ns = left_ns;
        fullest = own->group_bytes / limit;
    }
    return use;
}

void fr_memory_use_free(fr_memory_use *use)
{
    FR_FREE(use->processes, use->growing.at);
}

double fr_resident_bytes_at(const fr_trace *trace, const fr_process *process, int64_t ns)
{
    ns += fr_zero_ns(trace);
    const fr_series *load = &process->load;
    size_t next = FR_FIRST_WHERE(i, 0, load->count, load->at[i].ns >= ns);
    if (!next || next == load->count || !load->at[next].counters[FR_LOAD_RESIDENT_BYTES])
        return NAN;
    const fr_reading *after = &load->at[next], *before = after - 1;
    double part = (double)(ns - before->ns) / (double)fr_max(after->ns - before->ns, 1);
    return (1 - part) * (double)before->counters[FR_LOAD_RESIDENT_BYTES] +
           part * (double)after->counters[FR_LOAD_RESIDENT_BYTES];
}

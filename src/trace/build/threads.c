/* Finds which threads do a job's work, and how many there are. */
#include <math.h>

#include "trace/build/passes.h"

/* A thread that runs for less of its life is a helper, such as a progress thread of MPI. */
#define DORMANT 0.01
/* The same for the threads of a parent without MPI, such as a shell or the head of a pool. */
#define DORMANT_PARENT 0.2
/* In one wait or sleep of this share of its life, a thread needs no CPU. */
#define LONG_ABSENCE 0.05
/* Threads that overlap for less of their process's life, as when one starts the others, do not
 * compete. */
#define BRIEF 0.01

static void mark_dormant(fr_trace *trace)
{
    double *busy_ns = FR_NEW(double, 2 * trace->locations.count),
           *all_ns = busy_ns + trace->locations.count;
    FR_EACH (pool, trace->pools) {
        if (pool->hole)
            continue;
        busy_ns[pool->location] += pool->burst_ns - pool->blocked_ns - pool->preempted_ns +
                                   (fr_is_thread_class(pool->class) ? 0 : pool->call_ns);
        all_ns[pool->location] += pool->burst_ns + pool->call_ns;
    }
    for (uint32_t i = 0; i < trace->locations.count; i++) {
        fr_location *location = &trace->locations.at[i];
        bool is_main = trace->main_locations.at[location->process] == i,
             has_others =
                 i + 1 < trace->locations.count && location[1].process == location->process;
        bool is_locked_out = location->pending_event != FR_NONE &&
                             location->ending != FR_ENDED_WELL &&
                             fr_pool_of(trace, location->pending_event)->class == FR_CLASS_LOCK;
        bool is_parent = !trace->source->mpi &&
                         trace->source->processes.at[location->process].is_parent &&
                         fr_process_count(trace) > 1;
        location->is_dormant =
            !is_locked_out && !location->in_team && !location->is_device &&
            (!is_main || is_parent ||
             (has_others && !trace->source->mpi && location[1].starter != FR_NONE)) &&
            (busy_ns[i] < (is_parent ? DORMANT_PARENT : DORMANT) * all_ns[i] ||
             (location->is_cut_off && !location->has_run && !location->has_calls));
    }
    free(busy_ns);
    FR_EACH (pool, trace->pools) {
        const fr_location *location = &trace->locations.at[pool->location];
        if (!location->is_dormant)
            continue;
        pool->weight = fr_is_thread_class(pool->class) ? 0 : pool->weight;
        pool->call_ns = fr_is_thread_class(pool->class) ? 0 : pool->call_ns;
        pool->burst_ns = pool->burst_ns > pool->blocked_ns && !pool->hole && location->has_run
                             ? pool->burst_ns - pool->blocked_ns
                             : 0;
        pool->blocked_ns = 0;
        pool->preempted_ns = pool->burst_ns > 0 ? pool->preempted_ns : 0;
    }
}

typedef struct {
    int64_t ns;
    int32_t change;
} turnover;

typedef FR_VEC(turnover) turnovers;

FR_ORDERING(by_time, turnover, FR_UP(ns), FR_UP(change))

static void add_absence(turnovers *changes, int64_t end_ns, int64_t length_ns, double life_ns)
{
    if (length_ns <= 0 || (double)length_ns < LONG_ABSENCE * life_ns)
        return;
    FR_PUSH(*changes, (turnover){end_ns - length_ns, -1});
    FR_PUSH(*changes, (turnover){end_ns, 1});
}

/* A team's threads may spin while they wait. */
static void add_absences(const fr_trace *trace, const fr_location *location, turnovers *changes)
{
    if (location->in_team || !fr_is_working_thread(location))
        return;
    double life_ns = (double)(fr_leave_ns(trace, location->end_event - 1) -
                              fr_enter_ns(trace, location->first_event));
    for (uint32_t event = location->first_event; event < location->end_event; event++)
        if (fr_is_thread_class(fr_pool_of(trace, event)->class))
            add_absence(changes, fr_leave_ns(trace, event), fr_length_ns(trace, event), life_ns);
    for (const fr_off_cpu *off_cpu = fr_off_cpu_from(trace, location->first_event);
         off_cpu < FR_END(trace->off_cpus) && off_cpu->event < location->end_event; off_cpu++)
        add_absence(changes, fr_enter_ns(trace, off_cpu->event), off_cpu->blocked_ns, life_ns);
}

/* `changes` has the starts and ends of the process's threads, of which `most` live at once. */
static uint32_t count_competing(const fr_trace *trace, const fr_location *last, turnovers *changes,
                                int64_t most)
{
    if (most < 2)
        return 1;
    for (size_t i = (size_t)(last - trace->locations.at) + 1;
         i-- && trace->locations.at[i].process == last->process;)
        add_absences(trace, &trace->locations.at[i], changes);
    FR_SORT(*changes, by_time);
    FR_AUTO int64_t *times_ns = FR_NEW(int64_t, (size_t)most + 1);
    int64_t present = 0;
    for (size_t i = 0; i + 1 < changes->count; i++) {
        present += changes->at[i].change;
        times_ns[fr_clamp(present, 0, most)] += changes->at[i + 1].ns - changes->at[i].ns;
    }
    double brief_ns = BRIEF * (double)(FR_LAST(*changes).ns - changes->at->ns);
    for (int64_t sum_ns = times_ns[most]; most > 1 && (double)sum_ns < brief_ns;)
        sum_ns += times_ns[--most];
    return (uint32_t)most;
}

/* Processes without MPI need not run at once, so these are averages over the time in which any
 * does. */
static void count_neighbours(fr_trace *trace)
{
    const fr_source *source = trace->source;
    FR_AUTO double *awake_ns = FR_NEW(double, fr_process_count(trace));
    FR_EACH (pool, trace->pools)
        if (fr_is_working_thread(&trace->locations.at[pool->location]))
            awake_ns[trace->locations.at[pool->location].process] +=
                pool->burst_ns - pool->blocked_ns + pool->call_ns;
    FR_AUTO struct {
        double processes_ns, threads_ns, any_ns;
        int64_t until_ns;
    } *hosts = fr_alloc(source->hosts.count, sizeof *hosts);
    /* They are numbered in order of their start. */
    for (size_t i = 0; i < fr_process_count(trace) && !source->mpi; i++) {
        const fr_location *main = fr_main_location(trace, i);
        int64_t begin_ns = fr_enter_ns(trace, main->first_event),
                end_ns = fr_enter_ns(trace, main->end_event - 1);
        __typeof__(*hosts) *host = &hosts[source->processes.at[i].host];
        if (2 * awake_ns[i] < (double)(end_ns - begin_ns))
            continue;
        host->processes_ns += (double)(end_ns - begin_ns);
        host->threads_ns += (double)(end_ns - begin_ns) * trace->process_threads.at[i].competing;
        host->any_ns += (double)fr_max(end_ns - fr_max(begin_ns, host->until_ns), 0);
        host->until_ns = fr_max(host->until_ns, end_ns);
    }
    for (size_t i = 0; i < fr_process_count(trace); i++) {
        uint32_t host = source->processes.at[i].host;
        trace->process_threads.at[i].on_host =
            source->mpi
                ? source->hosts.at[host].process_count
                : (uint32_t)fmax(round(hosts[host].processes_ns / fmax(hosts[host].any_ns, 1)), 1);
        trace->process_threads.at[i].threads_on_host =
            (uint32_t)round(hosts[host].threads_ns / fmax(hosts[host].any_ns, 1));
    }
}

void fr_count_threads(fr_trace *trace)
{
    if (trace->source->has.cpu_times)
        mark_dormant(trace);
    FR_EACH (pool, trace->pools)
        if (trace->locations.at[pool->location].is_device)
            pool->weight = 0;
    FR_AUTO turnovers changes = {0};
    for (const fr_location *each = trace->locations.at, *end = each + trace->locations.count;
         each < end; each++) {
        if (fr_is_working_thread(each)) {
            FR_PUSH(changes, (turnover){fr_enter_ns(trace, each->first_event), 1});
            FR_PUSH(changes, (turnover){fr_leave_ns(trace, each->end_event - 1), -1});
        }
        if (each + 1 < end && each[1].process == each->process)
            continue;
        FR_SORT(changes, by_time);
        int64_t living = 0, most = 1;
        FR_EACH (change, changes)
            most = fr_max(most, living += change->change);
        trace->process_threads.at[each->process].at_once = (uint32_t)most;
        trace->process_threads.at[each->process].competing =
            count_competing(trace, each, &changes, most);
        changes.count = 0;
    }
    count_neighbours(trace);
}

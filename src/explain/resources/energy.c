#include "explain/resources/energy.h"

#include <math.h>

enum { MOST_INTERVALS = 60 };

/* The first reading after `ns`, but not the first of all; or the last. */
static size_t reading_after(const fr_series *series, int64_t ns)
{
    return FR_FIRST_WHERE(i, 1, series->count - 1, series->at[i].ns > ns);
}

/* Before the first reading and after the last, the nearest power holds. */
static double joules_at(const fr_series *series, fr_energy_counter kind, int64_t ns)
{
    const fr_reading *after = &series->at[reading_after(series, ns)], *before = after - 1;
    double part = (double)(ns - before->ns) / (double)fr_max(after->ns - before->ns, 1);
    return ((double)before->counters[kind] +
            part * fmax((double)after->counters[kind] - (double)before->counters[kind], 0)) /
           1e6;
}

static double joules_in(const fr_series *series, fr_energy_counter kind, int64_t begin_ns,
                        int64_t end_ns)
{
    return fmax(joules_at(series, kind, end_ns) - joules_at(series, kind, begin_ns), 0);
}

/* A host's readings within the job, in the trace's time. */
typedef struct {
    int64_t end_ns;
    double joules, thread_ns;
} stretch;
typedef FR_VEC(stretch) stretches;

static stretches cut_stretches(const fr_trace *trace, const fr_series *series, int64_t zero_ns)
{
    stretches cut = {0};
    for (size_t i = 0; i <= series->count; i++) {
        int64_t begin_ns = cut.count ? FR_LAST(cut).end_ns : 0,
                end_ns = i < series->count
                             ? fr_min(series->at[i].ns - zero_ns, fr_runtime_ns(trace))
                             : fr_runtime_ns(trace);
        if (end_ns > begin_ns)
            FR_PUSH(cut, (stretch){end_ns,
                                   joules_in(series, FR_ENERGY_TOTAL, zero_ns + begin_ns,
                                             zero_ns + end_ns),
                                   0});
    }
    return cut;
}

/* Goes on from stretch *at to the one with `end_ns`. Either claims the time or collects its share.
 */
static double cross(stretches *cut, size_t *at, int64_t begin_ns, int64_t end_ns, bool claims)
{
    double joules = 0;
    for (; *at < cut->count && begin_ns < end_ns; ++*at) {
        stretch *here = &cut->at[*at];
        double ns = (double)fr_max(fr_min(end_ns, here->end_ns) - begin_ns, 0);
        here->thread_ns += claims ? ns : 0;
        joules += here->thread_ns > 0 ? here->joules * ns / here->thread_ns : 0;
        begin_ns = fr_max(begin_ns, here->end_ns);
        if (here->end_ns >= end_ns)
            break;
    }
    return joules;
}

/* Fills `pools` with nanojoules. In a thinned run the totals take all that follows the head. */
static void charge_threads(const fr_trace *trace, stretches *cuts, fr_pool_time *pools,
                           double *rates)
{
    for (int pass = 0; pass < 2; pass++) {
        for (uint32_t i = 0; i < fr_location_count(trace); i++) {
            const fr_location *location = fr_location_at(trace, i);
            stretches *cut = &cuts[fr_trace_process(trace, location->process)->host];

            size_t at = 0;
            double late_nj = 0, late_ns = 0;
            if (!fr_is_working_thread(location) || !cut->count)
                continue;
            if (!pass)
                cross(cut, &at, fr_enter_ns(trace, location->first_event),
                      fr_leave_ns(trace, location->end_event - 1), true);
            for (uint32_t k = location->first_event + 1; pass && k < location->end_event; k++) {
                fr_trace_event event = fr_event_at(trace, k);
                int64_t begin_ns = fr_leave_ns(trace, k - 1);
                double burst_nj = 1e9 * cross(cut, &at, begin_ns, event.enter, false),
                       call_nj = 1e9 * cross(cut, &at, event.enter, event.leave, false);
                pools[event.pool].burst_ns += burst_nj;
                pools[event.pool].call_ns += call_nj;
                late_nj +=
                    fr_pool_at(trace, event.pool)->coverage == FR_WINDOW ? burst_nj + call_nj : 0;
                late_ns += fr_pool_at(trace, event.pool)->coverage == FR_WINDOW
                               ? (double)(event.leave - begin_ns)
                               : 0;
            }
            rates[i] = late_ns > 0 ? late_nj / late_ns : 0;
        }
    }
}

/* The profile of an account that has nanojoules in the place of nanoseconds. */
static void split_energy(fr_energy *energy, const fr_account *timed, stretches *cuts)
{
    const fr_trace *trace = timed->trace;
    fr_pool_time *pools = FR_NEW(fr_pool_time, fr_pool_count(trace));
    FR_AUTO double *rates = FR_NEW(double, fr_location_count(trace));
    charge_threads(trace, cuts, pools, rates);
    for (size_t i = 0; i < fr_pool_count(trace); i++) {
        const fr_pool *pool = fr_pool_at(trace, i);
        fr_pool_time time = timed->pools[i];
        double rate = rates[pool->location];
        if (pool->coverage != FR_WHOLE)
            pools[i] = (fr_pool_time){rate * time.burst_ns, rate * time.call_ns,
                                      .waiting_ns = rate * time.waiting_ns};
        else if (time.call_ns > 0)
            pools[i].waiting_ns = time.waiting_ns * pools[i].call_ns / time.call_ns;
    }
    FR_SCOPED(fr_account) account = fr_account_of_pools(trace, pools);
    energy->split = fr_profile_make(&account, NULL);
    energy->waiting_joules = account.total.ns[FR_WAITING] / 1e9;
}

fr_energy fr_energy_find(const fr_account *account)
{
    const fr_trace *trace = account->trace;
    const fr_source *source = fr_trace_source(trace);
    int64_t zero_ns = source->begin_ns + fr_trace_window(trace).begin_ns;
    fr_energy energy = {.hosts = fr_alloc(source->hosts.count, sizeof *energy.hosts),
                        .intervals = 1};
    FR_AUTO stretches *cuts = FR_NEW(stretches, source->hosts.count);
    for (size_t i = 0; i < source->hosts.count; i++) {
        const fr_host *host = &source->hosts.at[i];
        for (fr_energy_counter kind = 0; kind < FR_ENERGY_COUNT; kind++)
            energy.hosts[i][kind] =
                host->energy.count > 1 && host->energy_kinds >> kind & 1
                    ? joules_in(&host->energy, kind, zero_ns, zero_ns + fr_runtime_ns(trace))
                    : NAN;
        if (isnan(energy.hosts[i][FR_ENERGY_TOTAL]))
            continue;
        cuts[i] = cut_stretches(trace, &host->energy, zero_ns);
        energy.measured_hosts++;
        energy.parts |= host->energy_kinds >> FR_ENERGY_NODE & 1 ? 0 : host->energy_kinds;
        energy.joules += energy.hosts[i][FR_ENERGY_TOTAL];
        energy.intervals =
            (size_t)fr_clamp((int64_t)cuts[i].count / 2, (int64_t)energy.intervals, MOST_INTERVALS);
    }
    energy.measured = energy.measured_hosts && fr_runtime_ns(trace);
    energy.watts = FR_NEW(double, source->hosts.count *energy.intervals);
    int64_t interval_ns = fr_max(fr_runtime_ns(trace) / (int64_t)energy.intervals, 1);
    for (size_t i = 0; i < source->hosts.count * energy.intervals; i++) {
        int64_t begin_ns = zero_ns + (int64_t)(i % energy.intervals) * interval_ns;
        energy.watts[i] = cuts[i / energy.intervals].count
                              ? joules_in(&source->hosts.at[i / energy.intervals].energy,
                                          FR_ENERGY_TOTAL, begin_ns, begin_ns + interval_ns) /
                                    (double)interval_ns * 1e9
                              : NAN;
    }
    if (energy.measured)
        split_energy(&energy, account, cuts);
    for (size_t i = 0; i < source->hosts.count; i++)
        free(cuts[i].at);
    return energy;
}

const char *fr_energy_covers(const fr_energy *energy)
{
    static const char *const names[] = {
        NULL,        "CPUs only",          "memory only",          "CPUs and memory only",
        "GPUs only", "CPUs and GPUs only", "memory and GPUs only", "CPUs, memory and GPUs only"};
    return names[(energy->parts >> FR_ENERGY_CPU) % FR_COUNT(names)];
}

void fr_energy_free(fr_energy *energy)
{
    FR_FREE(energy->hosts, energy->watts);
    fr_profile_free(&energy->split);
}

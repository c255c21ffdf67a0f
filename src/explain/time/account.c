#include "explain/time/account.h"

#include <math.h>

const struct fr_activity_words fr_activity_words[FR_ACTIVITIES] = {
    [FR_COMPUTING] = {"compute", "compute_s", "blue"},
    [FR_WAITING] = {"waiting", "waiting_s", "orange"},
    [FR_TRANSFERRING] = {"transfer", "transfer_s", "green"},
    [FR_USING_FILES] = {"files", "files_s", "purple"},
    [FR_STARTING] = {"start-up", "startup_s", "slate"},
    [FR_UNRECORDED] = {"not recorded", "unrecorded_s", "grey"},
    [FR_RUNNING_KERNEL] = {"kernel", "kernel_s", "sky"},
    [FR_COPYING] = {"copy", "copy_s", "yellow"}};

const char *fr_activity_name(const fr_trace *trace, fr_activity activity)
{
    return activity == FR_TRANSFERRING && !fr_trace_has(trace).event_times
               ? "MPI and threads"
               : fr_activity_words[activity].name;
}

void fr_split_add(fr_split *split, const fr_trace *trace, const fr_pool *pool, fr_pool_time time)
{
    fr_activity burst = fr_burst_activity(trace, pool), call = fr_call_activity(trace, pool);
    if (burst != FR_DEVICE_IDLE)
        split->ns[burst] += time.burst_ns;
    if (call != FR_DEVICE_IDLE)
        split->ns[call] += time.call_ns - time.waiting_ns;
    split->ns[FR_WAITING] += time.waiting_ns;
    split->noise_ns += time.noise_ns;
    if (burst == FR_COMPUTING) {
        split->preempted_ns += time.preempted_ns;
        split->blocked_ns += time.blocked_ns;
    }
}

double fr_split_total(const fr_split *split)
{
    double ns = split->noise_ns;
    for (size_t i = 0; i < FR_THREAD_ACTIVITIES; i++)
        ns += split->ns[i];
    return ns;
}

fr_account fr_account_of_pools(const fr_trace *trace, fr_pool_time *pools)
{
    fr_account account = {trace, .processes = FR_NEW(fr_split, fr_process_count(trace))};
    account.pools = pools;
    for (size_t i = 0; i < fr_pool_count(trace); i++) {
        const fr_pool *pool = fr_pool_at(trace, i);
        fr_split_add(&account.processes[fr_location_at(trace, pool->location)->process], trace,
                     pool, pools[i]);
        fr_split_add(&account.total, trace, pool, pools[i]);
    }
    return account;
}

fr_account fr_account_make(const fr_trace *trace)
{
    fr_waits waits = fr_waits_find(trace);
    fr_pool_time *pools = FR_NEW(fr_pool_time, fr_pool_count(trace));
    for (size_t i = 0; i < fr_pool_count(trace); i++) {
        const fr_pool *pool = fr_pool_at(trace, i);
        double burst_ns = fr_burst_activity(trace, pool) == FR_DEVICE_IDLE ? 0 : pool->burst_ns;
        if (pool->coverage != FR_WINDOW)
            pools[i] = (fr_pool_time){burst_ns, pool->call_ns, .preempted_ns = pool->preempted_ns,
                                      .blocked_ns = fmin(pool->blocked_ns, burst_ns)};
        pools[i].waiting_ns = waits.pool_ns[i];
    }
    fr_account account = fr_account_of_pools(trace, pools);
    account.waits = waits;
    return account;
}

void fr_account_free(fr_account *account)
{
    fr_waits_free(&account->waits);
    FR_FREE(account->pools, account->processes);
}

double fr_mean_threads(const fr_trace *trace, const fr_split *total, int64_t runtime_ns)
{
    double least = fr_trace_source(trace)->mpi ? (double)fr_process_count(trace) : 1;
    return runtime_ns > 0 ? fmax(fr_split_total(total) / (double)runtime_ns, least) : least;
}

double fr_mean_workers(const fr_trace *trace, fr_split *total)
{
    int64_t runtime_ns = fr_runtime_ns(trace);
    if (fr_trace_source(trace)->mpi)
        return fr_mean_threads(trace, total, runtime_ns);
    fr_split awake = *total;
    awake.ns[FR_COMPUTING] -= total->blocked_ns;
    double workers = fr_mean_threads(trace, &awake, runtime_ns),
           asleep_ns =
               fmin(workers * (double)runtime_ns - fr_split_total(&awake), total->blocked_ns);
    total->ns[FR_COMPUTING] -= total->blocked_ns - asleep_ns;
    total->blocked_ns = asleep_ns;
    return workers;
}

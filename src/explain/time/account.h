/* The account of time: what each stretch of a thread's time was. Every command and page asks here.
 *
 * All figures are sums, so the accounts of two stretches of a run add up to that of both. Shares
 * and means are worked out last. */
#ifndef FR_EXPLAIN_TIME_ACCOUNT_H
#define FR_EXPLAIN_TIME_ACCOUNT_H

#include "explain/time/waits.h"

typedef enum {
    FR_COMPUTING,
    FR_WAITING,
    FR_TRANSFERRING, /* what a call to MPI or a device takes beyond waiting */
    FR_USING_FILES,
    FR_STARTING, /* up to the end of MPI_Init, and MPI_Finalize beyond waiting */
    FR_UNRECORDED,
    FR_RUNNING_KERNEL,
    FR_COPYING,
    FR_ACTIVITIES,
    FR_THREAD_ACTIVITIES = FR_RUNNING_KERNEL, /* those before it; the others are a device's */
    FR_DEVICE_IDLE = FR_ACTIVITIES /* which nothing counts */
} fr_activity;

extern const struct fr_activity_words {
    const char *name, *key, *colour; /* for people; in JSON; in web/parts/theme.css */
} fr_activity_words[FR_ACTIVITIES];

/* The name, except that a profile cannot tell waiting from transfer, and has one name for both. */
const char *fr_activity_name(const fr_trace *trace, fr_activity activity);

/* What the pool's bursts are, and what its calls are beyond waiting. */
static inline fr_activity fr_burst_activity(const fr_trace *trace, const fr_pool *pool)
{
    return fr_location_at(trace, pool->location)->is_device ? FR_DEVICE_IDLE
           : pool->hole                                     ? FR_UNRECORDED
           : pool->startup                                  ? FR_STARTING
                                                            : FR_COMPUTING;
}

static inline fr_activity fr_call_activity(const fr_trace *trace, const fr_pool *pool)
{
    if (fr_location_at(trace, pool->location)->is_device)
        return pool->class == FR_CLASS_KERNEL ? FR_RUNNING_KERNEL
               : pool->class == FR_CLASS_COPY ? FR_COPYING
                                              : FR_DEVICE_IDLE;
    return pool->class == FR_CLASS_INIT || pool->class == FR_CLASS_FINALIZE ? FR_STARTING
           : fr_is_file_class(pool->class)                                  ? FR_USING_FILES
                                                                            : FR_TRANSFERRING;
}

/* The time that counts for a pool. In a thinned run, the pools of totals have the bursts and the
 * calls, and the pools of windows have the waiting, scaled up to the whole. So a single pool's
 * waiting can exceed its calls. */
typedef struct {
    double burst_ns, call_ns;
    double waiting_ns; /* within the calls */
    double preempted_ns, blocked_ns; /* within the bursts */
    double noise_ns; /* that a replay adds to both */
} fr_pool_time;

typedef struct {
    double ns[FR_ACTIVITIES];
    double preempted_ns, blocked_ns; /* parts of the computing */
    double noise_ns; /* beside the activities */
} fr_split;

void fr_split_add(fr_split *split, const fr_trace *trace, const fr_pool *pool, fr_pool_time time);
/* The time of threads, which leaves out that of devices. */
double fr_split_total(const fr_split *split);

typedef struct {
    const fr_trace *trace;
    fr_waits waits;
    fr_pool_time *pools;
    fr_split *processes, total; /* summed over threads */
} fr_account;

/* Borrows `trace`. */
fr_account fr_account_make(const fr_trace *trace);
/* An account without wait states, of any amount that is known for each pool. Takes over `pools`. */
fr_account fr_account_of_pools(const fr_trace *trace, fr_pool_time *pools);
void fr_account_free(fr_account *account);

/* What to divide a job's sums by for those of a mean thread: the number of ranks, or where threads
 * or processes come and go, how many are alive on average. */
double fr_mean_threads(const fr_trace *trace, const fr_split *total, int64_t runtime_ns);

/* The same for explaining a runtime. Without MPI, a process that sleeps while others work adds
 * nothing to that, so such sleep is first taken out of `total`. */
double fr_mean_workers(const fr_trace *trace, fr_split *total);

#endif

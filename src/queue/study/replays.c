/* Runs independent replays on several threads. The results do not depend on how many. */
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "queue/study/parts.h"

/* This is likely to be a login node, which others use too. */
enum { MOST_THREADS = 8 };

typedef struct {
    fr_queue_replay *replays;
    size_t count;
    const fr_batch_cluster *cluster;
    atomic_size_t next;
} work;

/* Returns false if none was left. */
static bool replay_next(work *all)
{
    size_t number = atomic_fetch_add(&all->next, 1);
    if (number >= all->count)
        return false;
    fr_queue_replay *own = &all->replays[number];
    if (!own->schedule) {
        own->rules.names_places = false;
        own->rules.skips_idle = true;
    }
    fr_batch_schedule schedule = fr_batch_schedule_make(own->jobs, all->cluster, &own->rules);
    double sum_s = 0;
    for (size_t i = 0; i < own->jobs.count; i++)
        sum_s += (double)(schedule.jobs[i].end_ms - 1000 * own->jobs.at[i].submit_s) / 1e3;
    own->response_s = sum_s / (double)own->jobs.count;
    if (own->schedule)
        *own->schedule = schedule;
    else
        fr_batch_schedule_free(&schedule);
    return true;
}

static void *help(void *all)
{
    while (replay_next(all))
        continue;
    return NULL;
}

void fr_queue_replay_all(fr_queue_replay *replays, size_t count, const fr_batch_cluster *cluster,
                         fr_progress *progress, const char *task)
{
    work all = {replays, count, cluster, 0};
    cpu_set_t cores;
    int64_t wanted = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1,
            started = 0;
    wanted = fr_min(fr_min(wanted, MOST_THREADS), (int64_t)count);
    pthread_t helpers[MOST_THREADS];
    while (started + 1 < wanted && pthread_create(&helpers[started], NULL, help, &all) == 0)
        started++;
    do
        fr_progress_show(progress, task,
                         (double)fr_clamp((int64_t)all.next - started, 0, (int64_t)count) /
                             (double)count);
    while (replay_next(&all));
    while (started)
        pthread_join(helpers[--started], NULL);
}

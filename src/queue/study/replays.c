/* Runs independent replays on several threads. The results do not depend on how many. */
#include <pthread.h>

#include "base/system/workers.h"
#include "queue/study/parts.h"

/* This is likely to be a login node, which others use too. */
enum { MOST_THREADS = 8 };

typedef struct {
    fr_queue_replay *replays;
    size_t count;
    const fr_batch_cluster *cluster;
    fr_progress *progress;
    const char *task;
    pthread_t caller; /* which alone shows the progress */
} work;

static void replay(void *context, size_t number)
{
    const work *all = context;
    if (pthread_equal(pthread_self(), all->caller))
        fr_progress_show(all->progress, all->task, (double)number / (double)all->count);
    fr_queue_replay *own = &all->replays[number];
    if (!own->schedule) {
        own->rules.names_places = false;
        own->rules.skips_idle = true;
    }
    fr_batch_schedule schedule = fr_batch_schedule_make(own->jobs, all->cluster, &own->rules);
    double sum_s = 0;
    for (size_t i = 0; i < own->jobs.count; i++)
        sum_s += fr_since_submit_s(&own->jobs.at[i], schedule.jobs[i].end_ms);
    own->response_s = sum_s / (double)own->jobs.count;
    if (own->schedule)
        *own->schedule = schedule;
    else
        fr_batch_schedule_free(&schedule);
}

void fr_queue_replay_all(fr_queue_replay *replays, size_t count, const fr_batch_cluster *cluster,
                         fr_progress *progress, const char *task)
{
    fr_share_work(count, MOST_THREADS, replay,
                  &(work){replays, count, cluster, progress, task, pthread_self()});
}

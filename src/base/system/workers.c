#include "base/system/workers.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { MOST_WORKERS = 1024 };

static bool works_alone;

typedef struct {
    atomic_size_t next;
    size_t count;
    fr_job *job;
    void *context;
} queue;

size_t fr_worker_count(void)
{
    const char *wanted = getenv("FORERUN_THREADS");
    long count = wanted ? strtol(wanted, NULL, 10) : 0;
    cpu_set_t cpus;
    if (count < 1 && sched_getaffinity(0, sizeof cpus, &cpus) == 0)
        count = CPU_COUNT(&cpus);
    return works_alone ? 1 : (size_t)fr_clamp(count, 1, MOST_WORKERS);
}

void fr_work_alone(void)
{
    works_alone = true;
}

static void *take_jobs(void *argument)
{
    queue *jobs = argument;
    for (size_t index; (index = jobs->next++) < jobs->count;)
        jobs->job(jobs->context, index);
    return NULL;
}

void fr_share_work(size_t count, size_t most_threads, fr_job *job, void *context)
{
    queue jobs = {0, count, job, context};
    pthread_t helpers[MOST_WORKERS];
    size_t started = 0, cores = fr_worker_count();
    while (started + 1 < count && started + 1 < most_threads && started + 1 < cores &&
           pthread_create(&helpers[started], NULL, take_jobs, &jobs) == 0)
        started++;
    take_jobs(&jobs);
    while (started)
        pthread_join(helpers[--started], NULL);
}

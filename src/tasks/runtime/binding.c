#include "tasks/runtime/binding.h"

#include "tasks/runtime/world.h"

int fr_own_cpus(const fr_world *world)
{
    cpu_set_t cpus;
    int own = sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus) : 1;
    return (int)fr_clamp(world ? world->host_cpus / world->host_ranks : own, 1, own);
}

void fr_binding_choose(forerun_runtime *runtime)
{
    const fr_world *world = runtime->world;
    cpu_set_t *cpus = &runtime->cpus;
    if (sched_getaffinity(0, sizeof *cpus, cpus) != 0 ||
        runtime->thread_count != fr_own_cpus(world))
        return;
    /* Threads are bound only if it is clear which CPUs are this rank's: either it has exactly
     * enough, or all ranks of the host share exactly enough. */
    int count = runtime->thread_count, skipped = 0;
    if (world && CPU_COUNT(cpus) != count) {
        if (CPU_COUNT(cpus) != world->host_cpus || world->host_cpus != count * world->host_ranks)
            return;
        skipped = world->host_rank * count;
    }
    for (int cpu = 0, worker = -skipped; cpu < CPU_SETSIZE && worker < runtime->worker_count; cpu++)
        if (CPU_ISSET((size_t)cpu, cpus) && worker++ >= 0)
            runtime->workers[worker - 1].cpu = cpu;
}

void fr_bind(const fr_worker *worker, pthread_t thread)
{
    if (worker->cpu < 0)
        return;
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET((size_t)worker->cpu, &one);
    pthread_setaffinity_np(thread, sizeof one, &one);
}

void fr_unbind(const fr_worker *worker)
{
    if (worker->cpu >= 0)
        sched_setaffinity(0, sizeof worker->runtime->cpus, &worker->runtime->cpus);
}

#include "tasks/runtime/world.h"

#include <limits.h>

/* How many processes the launcher has started. */
static long count_launched(void)
{
    static const char *const names[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"};
    for (size_t i = 0; i < FR_COUNT(names); i++) {
        const char *value = getenv(names[i]);
        if (value)
            return strtol(value, NULL, 10);
    }
    return 1;
}

/* Under another MPI's launcher each process takes itself for the whole job. */
static int check_launcher(const fr_world *world, long launched, fr_error *err)
{
#ifdef OPEN_MPI
    const char *family = "Open MPI";
#else
    const char *family = "the MPICH family";
#endif
    if (world->ranks > 1 || launched <= 1)
        return 0;
    return fr_fail(
        err,
        "the launcher has started %ld processes, but MPI finds this one alone; the runtime was "
        "built with %s, so use its launcher, or the transport none if each is to work by itself",
        launched, family);
}

fr_world *fr_world_open(fr_error *err)
{
    int is_started, has_ended, level;
    long launched = count_launched();
    MPI_Initialized(&is_started);
    MPI_Finalized(&has_ended);
    if (has_ended) {
        fr_fail(err, "MPI has ended; to start a runtime more than once, start MPI yourself");
        return NULL;
    }
    if (is_started)
        MPI_Query_thread(&level);
    else
        MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &level);
    if (level < MPI_THREAD_SERIALIZED) {
        fr_fail(err, "workers take turns to call MPI; start it with MPI_Init_thread and "
                     "MPI_THREAD_SERIALIZED or more");
        return NULL;
    }
    fr_world *world = FR_NEW(fr_world, 1);
    MPI_Comm host;
    world->owns_mpi = !is_started;
    MPI_Comm_dup(MPI_COMM_WORLD, &world->comm);
    MPI_Comm_set_errhandler(world->comm, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_rank(world->comm, &world->rank);
    MPI_Comm_size(world->comm, &world->ranks);
    MPI_Comm_split_type(world->comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
    MPI_Comm_rank(host, &world->host_rank);
    MPI_Comm_size(host, &world->host_ranks);
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    sched_getaffinity(0, sizeof cpus, &cpus);
    MPI_Allreduce(MPI_IN_PLACE, &cpus, sizeof cpus, MPI_BYTE, MPI_BOR, host);
    world->host_cpus = CPU_COUNT(&cpus);
    MPI_Comm_free(&host);
    if (check_launcher(world, launched, err) == 0)
        return world;
    fr_world_close(world);
    return NULL;
}

void fr_world_close(fr_world *world)
{
    if (!world)
        return;
    MPI_Comm_free(&world->comm);
    if (world->owns_mpi)
        MPI_Finalize();
    free(world);
}

bool fr_world_agree(const fr_world *world, bool has_failed, fr_error *err)
{
    if (!world)
        return has_failed;
    int first = has_failed ? world->rank : INT_MAX;
    MPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, world->comm);
    if (first != INT_MAX)
        MPI_Bcast(err->text, sizeof err->text, MPI_CHAR, first, world->comm);
    return first != INT_MAX;
}

void forerun_reduce(forerun_runtime *runtime, double *values, size_t count, int operation)
{
    enum { PIECE = 1 << 24 };
    if (FR_PEEK(runtime->is_running)) {
        fr_run_fail(runtime, "forerun_reduce is called during a run; call it between two runs");
        return;
    }
    for (size_t at = 0; at < count && runtime->ranks > 1; at += PIECE)
        MPI_Allreduce(MPI_IN_PLACE, values + at, count - at < PIECE ? (int)(count - at) : PIECE,
                      MPI_DOUBLE, operation == FORERUN_MAX ? MPI_MAX : MPI_SUM,
                      runtime->world->comm);
}

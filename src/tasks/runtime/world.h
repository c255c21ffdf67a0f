/* The ranks of a job, as MPI starts them. A NULL world is one rank without MPI. These calls are
 * collective, and are made between runs. */
#ifndef FR_TASKS_RUNTIME_WORLD_H
#define FR_TASKS_RUNTIME_WORLD_H

#include <mpi.h>

#include "tasks/runtime/runtime.h"

struct fr_world {
    MPI_Comm comm;
    int rank, ranks;
    int host_rank, host_ranks, host_cpus;
    bool owns_mpi;
};

/* Returns NULL and fills err. */
fr_world *fr_world_open(fr_error *err);
void fr_world_close(fr_world *world);
/* Whether any rank has failed. If so, `err` becomes that of the lowest. */
bool fr_world_agree(const fr_world *world, bool has_failed, fr_error *err);

#endif

/* The collective operations of MPI that Forerun calls, measures and models. */
#ifndef FR_BASE_MPI_COLLECTIVE_KIND_H
#define FR_BASE_MPI_COLLECTIVE_KIND_H

typedef enum {
    FR_BARRIER,
    FR_BROADCAST,
    FR_REDUCE,
    FR_ALLREDUCE,
    FR_GATHER,
    FR_SCATTER,
    FR_ALLGATHER,
    FR_ALLTOALL,
    FR_REDUCE_SCATTER,
    FR_SCAN,
    FR_COLLECTIVE_KINDS
} fr_collective_kind;

#endif

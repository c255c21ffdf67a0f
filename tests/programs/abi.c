/* Holds the recorder's description of an MPI family against the real header. Prints the family. */
#include <mpi.h>
#include <stdio.h>

#include "base/mpi/abi.h"

#if defined(MPI_ABI_VERSION) && !defined(MPICH)
static const fr_mpi_abi *const abi = &fr_mpi_abis[2];
#elif defined(OPEN_MPI)
static const fr_mpi_abi *const abi = &fr_mpi_abis[0];
#else
static const fr_mpi_abi *const abi = &fr_mpi_abis[1];
#endif

static int failures;

static void same(long long described, long long real, const char *name)
{
    if (described != real)
        failures += printf("%s is %lld, not %lld\n", name, real, described) > 0;
}
#define SAME(described, real) same((long long)(described), (long long)(real), #real)

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    SAME(abi->handle_bytes, sizeof(MPI_Comm));
    SAME(abi->handle_bytes, sizeof(MPI_Request));
    SAME(abi->handle_bytes, sizeof(MPI_Message));
    SAME(abi->status_bytes, sizeof(MPI_Status));
    SAME(abi->status_source, offsetof(MPI_Status, MPI_SOURCE));
    SAME(abi->status_tag, offsetof(MPI_Status, MPI_TAG));
    SAME(abi->status_error, offsetof(MPI_Status, MPI_ERROR));
    SAME(abi->status_ignore, MPI_STATUS_IGNORE);
    SAME(abi->status_ignore, MPI_STATUSES_IGNORE);
    SAME(abi->in_place, MPI_IN_PLACE);
    SAME(abi->proc_null, MPI_PROC_NULL);
    SAME(abi->any_source, MPI_ANY_SOURCE);
    SAME(abi->lock_exclusive, MPI_LOCK_EXCLUSIVE);
    SAME(abi->cartesian, MPI_CART);
    SAME(abi->graph, MPI_GRAPH);
    SAME(abi->distributed_graph, MPI_DIST_GRAPH);
    SAME(abi->error_truncate, MPI_ERR_TRUNCATE);
    SAME(abi->error_other, MPI_ERR_OTHER);
    SAME(abi->error_in_status, MPI_ERR_IN_STATUS);
    SAME(abi->error_pending, MPI_ERR_PENDING);
    SAME(FR_MPI_UNDEFINED, MPI_UNDEFINED);
#ifndef OPEN_MPI
    SAME(abi->handles[FR_COMM_WORLD], MPI_COMM_WORLD);
    SAME(abi->handles[FR_COMM_SELF], MPI_COMM_SELF);
    SAME(abi->handles[FR_COMM_NULL], MPI_COMM_NULL);
    SAME(abi->handles[FR_REQUEST_NULL], MPI_REQUEST_NULL);
    SAME(abi->handles[FR_MESSAGE_NO_PROC], MPI_MESSAGE_NO_PROC);
#endif
    for (int cancelled = 0; cancelled < 2 && !abi->hides_count; cancelled++) {
        MPI_Status status = {0};
        MPI_Status_set_elements_x(&status, MPI_BYTE, 50000000000);
        MPI_Status_set_cancelled(&status, cancelled);
        SAME(fr_mpi_status_bytes(abi, &status), 50000000000);
        SAME(fr_mpi_status_cancelled(abi, &status), cancelled);
    }
    puts(abi->family);
    return MPI_Finalize() || failures;
}

// Ten messages of 12 bytes from each rank, after an error handler has thrown through a wrapper.
#include <forerun/annotate.h>
#include <mpi.h>

namespace grid
{
template <typename T> struct Ring {
    int rank, size;
    __attribute__((noinline)) void pass(T *values) const
    {
        forerun_region region("exchange");
        MPI_Sendrecv_replace(values, 3, MPI_INT, (rank + 1) % size, 0, MPI_ANY_SOURCE, 0,
                             MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
};
} // namespace grid

static void raise_error(MPI_Comm *, int *code, ...)
{
    throw int(*code);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    grid::Ring<int> ring{};
    MPI_Comm_rank(MPI_COMM_WORLD, &ring.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ring.size);
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(raise_error, &handler);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
    int values[3] = {0};
    try {
        MPI_Comm_call_errhandler(MPI_COMM_WORLD, MPI_ERR_OTHER);
    } catch (int code) {
        values[0] = code;
    }
    for (int step = 0; step < 10; step++)
        ring.pass(values);
    return MPI_Finalize();
}

/* A rank's first thread has three times the work of the others; or with an argument, all have very
 * little. */
#include <mpi.h>
#include <omp.h>

static _Thread_local volatile double sink;

__attribute__((noinline)) static void relax(long steps)
{
    for (long i = 0; i < steps; i++)
        sink = sink * 0.999 + 1;
}

int main(int argc, char **argv)
{
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    for (int step = 0; step < (argc > 1 ? 120 : 20); step++) {
#pragma omp parallel
        relax(argc > 1 ? 10000 : omp_get_thread_num() ? 1000000 : 3000000);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    return MPI_Finalize();
}

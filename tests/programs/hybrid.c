/* Two threads in each rank, of which the second has a third of the first's work. */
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
    for (int step = 0; step < 20; step++) {
#pragma omp parallel num_threads(2)
        relax(omp_get_thread_num() ? 1000000 : 3000000);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    return MPI_Finalize();
}

/* A healthy ring: each step computes for about 50 us, exchanges 4 kB and 16 kB with its neighbours,
 * and reduces a number. */
#include <mpi.h>
#include <stdio.h>

enum { STEPS = 15000, SMALL = 500, LARGE = 2000 };

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int rank, size;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    int left = (rank + size - 1) % size, right = (rank + 1) % size;
    static double out[LARGE], in[LARGE];
    double sum = 1;
    MPI_Barrier(MPI_COMM_WORLD);
    double begin = MPI_Wtime();
    for (int step = 0; step < STEPS; step++) {
        for (int i = 0; i < 10 * LARGE; i++)
            out[i % LARGE] = sum = 0.999 * sum + 1e-3;
        MPI_Sendrecv(out, SMALL, MPI_DOUBLE, left, 0, in, SMALL, MPI_DOUBLE, right, 0,
                     MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Sendrecv(out, LARGE, MPI_DOUBLE, right, 1, in, LARGE, MPI_DOUBLE, left, 1,
                     MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    }
    if (rank == 0)
        printf("seconds %.6f\n", MPI_Wtime() - begin);
    return MPI_Finalize();
}

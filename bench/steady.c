/* steady SECONDS RATE: each rank sends itself messages, at that many calls a second, in a hundred
 * batches a second. Rank 0 prints its process id. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    long seconds = argc > 2 ? strtol(argv[1], NULL, 10) : 0,
         rate = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
    int rank, copy;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0)
        printf("pid %d\n", (int)getpid());
    fflush(stdout);
    double begin = MPI_Wtime();
    for (long batch = 1; batch <= 100 * seconds; batch++) {
        for (long call = 0; call < rate / 100; call++)
            MPI_Sendrecv(&rank, 1, MPI_INT, rank, 0, &copy, 1, MPI_INT, rank, 0, MPI_COMM_WORLD,
                         MPI_STATUS_IGNORE);
        double left = begin + 0.01 * (double)batch - MPI_Wtime();
        if (left > 0)
            usleep((useconds_t)(left * 1e6));
    }
    return MPI_Finalize();
}

/* Three million cheap calls on one rank. Prints the seconds that they took, and its peak memory. */
#include <mpi.h>
#include <stdio.h>
#include <sys/resource.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    double value = 1, copy, begin = MPI_Wtime();
    for (long done = 0; done < 3000000; done += 3) {
        MPI_Request receive;
        MPI_Irecv(&copy, 1, MPI_DOUBLE, 0, 7, MPI_COMM_WORLD, &receive);
        MPI_Send(&value, 1, MPI_DOUBLE, 0, 7, MPI_COMM_WORLD);
        MPI_Wait(&receive, MPI_STATUS_IGNORE);
    }
    double seconds = MPI_Wtime() - begin;
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("seconds %.6f\npeak_kib %ld\n", seconds, usage.ru_maxrss);
    return MPI_Finalize();
}

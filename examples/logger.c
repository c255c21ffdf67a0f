/* logger FOLDER: each rank computes, and appends a short line to its own log after every step. */
#include <fcntl.h>
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

enum { STEPS = 20000, SYNC_EVERY = 500 };

__attribute__((noinline)) static double advance(double value)
{
    for (int i = 0; i < 5000; i++)
        value = 3.7 * value * (1 - value);
    return value;
}

int main(int argc, char **argv)
{
    int rank;
    char path[4096];
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    snprintf(path, sizeof path, "%s/energy.%d.log", argc > 1 ? argv[1] : ".", rank);
    int log = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0644);
    double value = 0.5;
    for (int step = 1; step <= STEPS; step++) {
        value = advance(value);
        if (dprintf(log, "%8d %.15f\n", step, value) < 0) {
            perror(path);
            MPI_Abort(MPI_COMM_WORLD, 1);
        }
        if (step % SYNC_EVERY == 0)
            fsync(log);
    }
    close(log);
    return MPI_Finalize();
}

/* writes FILE: prints what a recorder adds to a 64-byte write, as the median over batches of the
 * time through the C library less that of the bare system call. */
#include <fcntl.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { BATCHES = 201, CALLS = 2500 };

static int by_size(const void *a, const void *b)
{
    double difference = *(const double *)a - *(const double *)b;
    return (difference > 0) - (difference < 0);
}

static double time_batch(int fd, int bare)
{
    static const char record[64];
    double begin = MPI_Wtime();
    for (int i = 0; i < CALLS; i++)
        if ((bare ? syscall(SYS_write, fd, record, sizeof record)
                  : write(fd, record, sizeof record)) < 0)
            MPI_Abort(MPI_COMM_WORLD, 1);
    return MPI_Wtime() - begin;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int fd = creat(argv[1], 0600);
    double added[BATCHES];
    for (int i = 0; i < BATCHES; i++) {
        added[i] = time_batch(fd, 0);
        added[i] -= time_batch(fd, 1);
    }
    qsort(added, BATCHES, sizeof *added, by_size);
    printf("added_ns %.1f\n", added[BATCHES / 2] / CALLS * 1e9);
    unlink(argv[1]);
    return MPI_Finalize();
}

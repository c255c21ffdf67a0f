/* traffic STEPS: a ring of short, uneven steps, which gives every analysis work to do. */
#include <mpi.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int rank, size;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    static double out[16], in[2][16];
    for (long step = argc > 1 ? strtol(argv[1], NULL, 10) : 0; step > 0; step--) {
        MPI_Request requests[4];
        for (int side = 0; side < 2; side++) {
            int peer = (rank + size - 1 + 2 * side) % size;
            MPI_Irecv(in[side], 16, MPI_DOUBLE, peer, side, MPI_COMM_WORLD, &requests[side]);
            MPI_Isend(out, 16, MPI_DOUBLE, peer, 1 - side, MPI_COMM_WORLD, &requests[2 + side]);
        }
        MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
        for (double end = MPI_Wtime() + (rank ? 3e-6 : 12e-6); MPI_Wtime() < end;)
            continue;
        MPI_Allreduce(MPI_IN_PLACE, out, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    }
    return MPI_Finalize();
}

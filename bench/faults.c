/* faults NAME [cured]: one planted fault on two ranks, or the same work without it. Prints the
 * seconds that its loop took. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>

#define WORLD MPI_COMM_WORLD
#define WORKER(name) \
    __attribute__((noinline)) static void name(long amount) \
    { \
        double x = __LINE__; \
        for (long i = 0; i < 500 * amount; i++) \
            x = 0.5 * x + __LINE__; \
        sink = x; \
    }

enum { LARGE = 4 << 20 };
static volatile double sink;
static int rank, other, cured;
static char out[LARGE], in[LARGE];

WORKER(solve)
WORKER(assemble)
WORKER(summarise)

static void exchange(int bytes)
{
    MPI_Sendrecv(out, bytes, MPI_BYTE, other, 0, in, bytes, MPI_BYTE, other, 0, WORLD,
                 MPI_STATUS_IGNORE);
}

static void imbalance(int step)
{
    (void)step;
    solve(1500);
    assemble(cured ? 2000 : 500 + 3000 * rank);
    MPI_Barrier(WORLD);
}

static void moving(int step)
{
    assemble(cured ? 2500 : (step + rank) % 2 ? 4000 : 1000);
    exchange(800);
}

static void serial(int step)
{
    (void)step;
    solve(2000);
    MPI_Gather(out, 800, MPI_BYTE, in, 800, MPI_BYTE, 0, WORLD);
    summarise(cured ? 1000 : rank ? 0 : 2000);
    MPI_Bcast(in, 8, MPI_BYTE, 0, WORLD);
}

static void serialised(int step)
{
    (void)step;
    solve(600);
    if (cured) {
        exchange(LARGE);
        return;
    }
    if (rank == 0)
        MPI_Send(out, LARGE, MPI_BYTE, other, 0, WORLD);
    MPI_Recv(in, LARGE, MPI_BYTE, other, 0, WORLD, MPI_STATUS_IGNORE);
    if (rank == 1)
        MPI_Send(out, LARGE, MPI_BYTE, other, 0, WORLD);
}

static void late_receiver(int step)
{
    (void)step;
    MPI_Request request = MPI_REQUEST_NULL;
    if (rank == 0 && cured)
        MPI_Isend(out, LARGE / 16, MPI_BYTE, other, 0, WORLD, &request);
    else if (rank == 0)
        MPI_Send(out, LARGE / 16, MPI_BYTE, other, 0, WORLD);
    solve(2000);
    if (rank == 1)
        MPI_Recv(in, LARGE / 16, MPI_BYTE, other, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Barrier(WORLD);
}

static void small_messages(int step)
{
    (void)step;
    solve(1500);
    for (int i = 0; i < (cured ? 1 : 2000); i++)
        exchange(cured ? 16000 : 8);
}

static void healthy(int step)
{
    (void)step;
    solve(2000);
    exchange(8000);
    MPI_Barrier(WORLD);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*step)(int);
    } faults[] = {{"imbalance", imbalance},
                  {"moving", moving},
                  {"serial", serial},
                  {"serialised", serialised},
                  {"late-receiver", late_receiver},
                  {"small-messages", small_messages},
                  {"shared-core", healthy}};
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    other = 1 - rank;
    cured = argc > 2;
    memset(out, 1, sizeof out);
    exchange(LARGE);
    double begin = MPI_Wtime();
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        for (int step = 0; step < 200 && argc > 1 && strcmp(argv[1], faults[i].name) == 0; step++)
            faults[i].step(step);
    if (rank == 0)
        printf("seconds %.6f\n", MPI_Wtime() - begin);
    return MPI_Finalize();
}

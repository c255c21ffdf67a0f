/* scenes NAME before|after: one planted fault on 16 or 32 ranks, or the same work without it. The
 * work is sleep, so that two cores can run it. Prints the seconds that the scene took. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#define WORLD MPI_COMM_WORLD
/* The store keeps the compiler from merging two workers, or leaving one off the stack. */
#define WORKER(name) \
    __attribute__((noinline)) static void name(long us) \
    { \
        nanosleep(&(struct timespec){us / 1000000, us % 1000000 * 1000}, NULL); \
        sink = __LINE__; \
    }

enum { COLUMNS = 4, NO_TASK = -1 };
static volatile int sink;
static int rank, ranks, cured;
static char out[4096], in[4096];

WORKER(relax)
WORKER(track)
WORKER(evaluate)
WORKER(check_result)
WORKER(store)

static void send_block(int to)
{
    MPI_Send(out, 256, MPI_BYTE, to, 0, WORLD);
}

static void receive_block(int from)
{
    MPI_Recv(in, 256, MPI_BYTE, from, 0, WORLD, MPI_STATUS_IGNORE);
}

static void shift(void)
{
    MPI_Sendrecv(out, sizeof out, MPI_BYTE, (rank + 1) % ranks, 0, in, sizeof in, MPI_BYTE,
                 (rank + ranks - 1) % ranks, 0, WORLD, MPI_STATUS_IGNORE);
}

static void sum_residual(void)
{
    double residual = rank;
    MPI_Allreduce(MPI_IN_PLACE, &residual, 1, MPI_DOUBLE, MPI_SUM, WORLD);
}

/* A sweep crosses a grid of ranks from one corner. The cure passes it on in eight pieces. */
static void wavefront(void)
{
    int column = rank % COLUMNS, pieces = cured ? 8 : 1;
    for (int sweep = 0; sweep < 6; sweep++) {
        for (int piece = 0; piece < pieces; piece++) {
            if (column > 0)
                receive_block(rank - 1);
            if (rank >= COLUMNS)
                receive_block(rank - COLUMNS);
            relax(48000 / pieces);
            if (column < COLUMNS - 1)
                send_block(rank + 1);
            if (rank + COLUMNS < ranks)
                send_block(rank + COLUMNS);
        }
        sum_residual();
    }
}

/* Rank 0 gives the next task to whichever worker reports back, after check_us on its result. */
static void deal_tasks(int tasks, long check_us)
{
    for (int next = 0; next < tasks + ranks - 1; next++) {
        int done, task = next < tasks ? next : NO_TASK;
        MPI_Status status;
        MPI_Recv(&done, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, &status);
        if (done != NO_TASK && check_us)
            check_result(check_us);
        MPI_Send(&task, 1, MPI_INT, status.MPI_SOURCE, 0, WORLD);
    }
}

static int next_task(int done)
{
    int task;
    MPI_Send(&done, 1, MPI_INT, 0, 0, WORLD);
    MPI_Recv(&task, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
    return task;
}

/* The master checks every result, and cannot keep up. In the cure each worker checks its own. */
static void slow_master(void)
{
    enum { CHECK_US = 5000 };
    if (rank == 0) {
        deal_tasks(450, cured ? 0 : CHECK_US);
        return;
    }
    for (int task = next_task(NO_TASK); task != NO_TASK; task = next_task(task)) {
        evaluate(30000 + task % 7 * 3000);
        if (cured)
            check_result(CHECK_US);
    }
}

/* The last five tasks are by far the longest. The cure hands the tasks out longest first. */
static void long_tasks_last(void)
{
    int tasks = 24 * (ranks - 1);
    if (rank == 0) {
        deal_tasks(tasks, 0);
        return;
    }
    for (int task = next_task(NO_TASK); task != NO_TASK; task = next_task(task)) {
        int longer = cured ? task : tasks - 1 - task;
        evaluate(longer < 5 ? 1000000 - longer * 60000 : 60000 - longer * 30000 / tasks);
    }
}

/* Two phases are uneven and their sum is even, so only the barrier between them makes ranks wait.
 */
static void needless_barrier(void)
{
    long slope_us = 24000L * rank / (ranks - 1);
    for (int step = 0; step < 25; step++) {
        relax(20000 + slope_us);
        if (!cured)
            MPI_Barrier(WORLD);
        track(44000 - slope_us);
        sum_residual();
    }
}

/* A quarter of the ranks are I/O servers with next to nothing to do. The cure keeps one, and the
 * others share the work. */
static void idle_servers(void)
{
    int servers = cured ? 1 : ranks / 4, clients = ranks - servers;
    MPI_Comm role;
    MPI_Comm_split(WORLD, rank < clients, rank, &role);
    for (int step = 0; step < 25; step++) {
        if (rank < clients) {
            relax(60000L * ranks / clients);
            MPI_Barrier(role);
            send_block(clients + rank % servers);
            continue;
        }
        for (int client = rank - clients; client < clients; client += servers)
            receive_block(client);
        store(4000 / servers);
    }
    MPI_Comm_free(&role);
}

/* In each step another quarter of the ranks has the extra work. The cure spreads it evenly. */
static void moving_load(void)
{
    for (int step = 0; step < 28; step++) {
        int loaded = (rank + 3 * step) % ranks < ranks / 4;
        relax(30000);
        shift();
        track(cured ? 20000 : 10000 + 40000 * loaded);
        sum_residual();
    }
}

static void healthy(void)
{
    for (int step = 0; step < 20; step++) {
        relax(100000);
        shift();
        sum_residual();
    }
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {{"wavefront", wavefront},
                  {"slow-master", slow_master},
                  {"long-tasks-last", long_tasks_last},
                  {"needless-barrier", needless_barrier},
                  {"idle-servers", idle_servers},
                  {"moving-load", moving_load},
                  {"healthy", healthy}};
    for (size_t i = 0; argc == 3 && i < sizeof scenes / sizeof *scenes; i++) {
        if (strcmp(argv[1], scenes[i].name) != 0)
            continue;
        cured = strcmp(argv[2], "after") == 0;
        MPI_Init(&argc, &argv);
        MPI_Comm_rank(WORLD, &rank);
        MPI_Comm_size(WORLD, &ranks);
        MPI_Barrier(WORLD);
        double begin = MPI_Wtime();
        scenes[i].play();
        MPI_Barrier(WORLD);
        if (rank == 0)
            printf("seconds %.6f\n", MPI_Wtime() - begin);
        return MPI_Finalize();
    }
    fputs("usage: scenes NAME before|after, with the name of a scene in scenes.c\n", stderr);
    return 2;
}

/* Small situations for two ranks or more, chosen by the first argument. */
#include <fcntl.h>
#include <forerun/annotate.h>
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD

static int rank, size;
static long amount; /* the second argument */

static void shift(long times, int tag)
{
    int out = rank, in;
    for (long i = 0; i < times; i++)
        MPI_Sendrecv(&out, 1, MPI_INT, (rank + 1) % size, tag, &in, 1, MPI_INT,
                     (rank + size - 1) % size, tag, WORLD, MPI_STATUS_IGNORE);
}

/* Uses that much CPU time, however busy the machine is. */
__attribute__((noinline)) static void crunch(double seconds)
{
    for (clock_t end = clock() + (clock_t)(seconds * CLOCKS_PER_SEC); clock() < end;)
        for (volatile int i = 0; i < 20000;)
            i = i + 1;
}

static void announce(void)
{
    printf("ready %d %d\n", rank, (int)getpid());
    fflush(stdout);
}

static void ring(void)
{
    shift(amount ? amount : 100, 0);
}

/* Steps of a millisecond, for `amount` of them. */
static void steady(void)
{
    announce();
    for (long step = 0; step < amount; step++) {
        usleep(1000);
        shift(10, 0);
    }
    printf("done %d\n", rank);
}

/* Goes past the C library, so that its tries are no events. */
static void await_file(const char *name)
{
    while (syscall(SYS_faccessat, AT_FDCWD, name, F_OK) != 0)
        usleep(1000);
}

/* Waits for the file `go`, makes `amount` calls as fast as it can, and waits for the file `end`. */
static void flood(void)
{
    announce();
    await_file("go");
    shift(amount, 0);
    printf("done %d\n", rank);
    fflush(stdout);
    await_file("end");
}

/* Balanced for its first quarter. Its work takes a fixed time. */
static void marathon(void)
{
    for (long step = 0; step < amount; step++) {
        forerun_begin("step");
        shift(1, 0);
        for (double end = MPI_Wtime() + (step < amount / 4 ? 60e-6
                                         : rank            ? 100e-6
                                                           : 20e-6);
             MPI_Wtime() < end;)
            continue;
        MPI_Barrier(WORLD);
        forerun_end("step");
    }
}

/* With a seed, overwrites random bytes of the slots that it has recorded. */
static void scribble(void)
{
    shift(1000, 0);
    srandom((unsigned)amount);
    char line[512];
    FILE *maps = fopen("/proc/self/maps", "r");
    for (size_t begin, end, offset; amount && fgets(line, sizeof line, maps);) {
        if (!strstr(line, "forerun-ring") ||
            sscanf(line, "%zx-%zx %*s %zx", &begin, &end, &offset) != 3)
            continue;
        for (int i = 0; i < 1500; i++) {
            size_t at = (size_t)random() % (end - begin);
            if (offset + at > 21000)
                ((char *)begin)[at] = (char)(random() % (i % 2 ? 20 : 256));
        }
    }
    fclose(maps);
}

/* A microsecond of work between probes that find nothing. */
static void probing(void)
{
    int found;
    for (int i = 0; i < 200000; i++) {
        for (double end = MPI_Wtime() + 7e-7; MPI_Wtime() < end;)
            continue;
        MPI_Iprobe(MPI_ANY_SOURCE, 0, WORLD, &found, MPI_STATUS_IGNORE);
        if (i % 1000 == 0)
            MPI_Comm_rank(WORLD, &rank);
    }
}

static void mismatch(void)
{
    announce();
    if (rank)
        MPI_Bcast(&size, 1, MPI_INT, 0, WORLD);
    else
        MPI_Barrier(WORLD);
    pause();
}

static void uneven(void)
{
    for (int step = 0; step < 20; step++) {
        crunch(rank ? 0.03 : 0.01);
        MPI_Barrier(WORLD);
    }
}

static void nap(void)
{
    MPI_Request request;
    int done = 0;
    if (rank == 0) {
        usleep(400000);
        MPI_Send(&done, 1, MPI_INT, 1, 0, WORLD);
        return;
    }
    MPI_Irecv(&size, 1, MPI_INT, 0, 0, WORLD, &request);
    while (MPI_Test(&request, &done, MPI_STATUS_IGNORE) == 0 && !done)
        if (amount)
            usleep((unsigned)amount);
}

static void *shift_in_thread(void *tag)
{
    shift(500, *(int *)tag);
    return NULL;
}

static void threads(void)
{
    pthread_t workers[3];
    int tags[] = {1, 2, 2};
    for (int i = 0; i < 3; i++)
        pthread_create(&workers[i], NULL, shift_in_thread, &tags[i]);
    for (int i = 0; i < 3; i++)
        pthread_join(workers[i], NULL);
}

/* Only rank 0 pauses. */
static void pauses(void)
{
    shift(10, 0);
    MPI_Pcontrol(rank);
    shift(100, 0);
    usleep(100000);
    MPI_Pcontrol(1);
    shift(10, 0);
}

static void regions(void)
{
    forerun_parameter("n", 2.5);
    forerun_parameter_text("solver", "cg\033[2J");
    for (int step = 0; step < 5; step++) {
        forerun_begin("step");
        forerun_begin("solve \"it\"\n");
        crunch(0.01);
        usleep(1000);
        forerun_end("solve \"it\"\n");
        MPI_Barrier(WORLD);
        forerun_end("step");
    }
}

static void forks(void)
{
    for (int i = 0; i < 20; i++) {
        pid_t child = fork();
        if (child == 0 && i % 2)
            execlp("true", "true", NULL);
        if (child == 0)
            _exit(0);
        waitpid(child, NULL, 0);
        shift(5, 0);
    }
}

/* Rank 1 fails in way `amount`, while the others wait for it. */
static void failure(void)
{
    shift(100, 0);
    if (rank == 1) {
        crunch(0.3);
        if (amount == 0)
            raise(SIGSEGV);
        if (amount == 1)
            MPI_Abort(WORLD, 3);
        exit(4);
    }
    MPI_Barrier(WORLD);
}

static void hang(void)
{
    MPI_Request request;
    int done = 0;
    shift(100, 0);
    announce();
    if (rank)
        MPI_Barrier(WORLD);
    MPI_Irecv(&size, 1, MPI_INT, 1, 0, WORLD, &request);
    while (amount && !done) {
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
        if (amount > 1)
            usleep(20);
    }
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {{"ring", ring},         {"steady", steady},   {"uneven", uneven},
                  {"nap", nap},           {"threads", threads}, {"pauses", pauses},
                  {"regions", regions},   {"forks", forks},     {"failure", failure},
                  {"hang", hang},         {"flood", flood},     {"marathon", marathon},
                  {"scribble", scribble}, {"probing", probing}, {"mismatch", mismatch}};
    const char *name = argc > 1 ? argv[1] : "ring";
    int provided;
    MPI_Init_thread(&argc, &argv,
                    strcmp(name, "threads") == 0 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE,
                    &provided);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    amount = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
    for (size_t i = 0; i < sizeof scenes / sizeof *scenes; i++)
        if (strcmp(name, scenes[i].name) == 0)
            scenes[i].play();
    return MPI_Finalize();
}

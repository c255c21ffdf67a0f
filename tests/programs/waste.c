/* waste SCENE AMOUNT: ways to waste a job's cores. Built with -DPLAIN, it has no MPI. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#ifndef PLAIN
#include <mpi.h>
#endif

static double cpu_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

/* Uses that much CPU time, however busy the machine is. */
__attribute__((noinline)) static void crunch(double ms)
{
    for (double end = cpu_ms() + ms; cpu_ms() < end;)
        for (volatile int i = 0; i < 20000;)
            i = i + 1;
}

/* A file for each time, with names such as field_1e-05.txt and field_0.00016.txt. */
__attribute__((noinline)) static void write_field(int step)
{
    char name[32];
    snprintf(name, sizeof name, "field_%g.txt", 1e-5 * (step + 1) * (step + 1));
    FILE *file = fopen(name, "w");
    for (int i = 0; file && i < 60000; i++)
        fprintf(file, "%.12g\n", 1.0 / (i + step + 3));
    if (file)
        fclose(file);
}

__attribute__((noinline)) static void show_field(int step)
{
    for (int i = 0; i < 20000; i++)
        printf("%.6e\n", 1.0 / (i + step + 3));
}

int main(int argc, char **argv)
{
    const char *scene = argv[1];
    double ms = strtod(argv[argc - 1], NULL);
    const char *told = getenv("PMI_RANK") ? getenv("PMI_RANK") : getenv("OMPI_COMM_WORLD_RANK");
    int rank = told ? (int)strtol(told, NULL, 10) : 0;
    if (strcmp(scene, "before") == 0 && !rank)
        crunch(ms);
#ifndef PLAIN
    MPI_Init(&argc, &argv);
#endif
    for (int region = 0; strcmp(scene, "brief") == 0 && region < (int)ms; region++) {
#pragma omp parallel
        cpu_ms();
    }
    for (int step = 0; step < 20 && strstr("even uneven dump chatty", scene); step++) {
#pragma omp parallel
        crunch(ms / 20 * (strcmp(scene, "uneven") == 0 && rank ? 0.3 : 1));
        if (strcmp(scene, "dump") == 0 && !rank)
            write_field(step);
        if (strcmp(scene, "chatty") == 0 && !rank)
            show_field(step);
#ifndef PLAIN
        MPI_Allreduce(MPI_IN_PLACE, &(int){1}, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
#endif
    }
#ifndef PLAIN
    MPI_Finalize();
#endif
    if (strcmp(scene, "after") == 0 && !rank)
        crunch(ms);
    return 0;
}

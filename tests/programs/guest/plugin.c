/* A library for host.c. Its work is in the function KERNEL. */
#include <pthread.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif

#include "scene.h"

#ifndef KERNEL
#define KERNEL kernel
#endif

__attribute__((noinline)) static void *KERNEL(void *ms)
{
    compute((long)ms);
    append("plugin.dat", 1000);
    return NULL;
}

void work(long ms);
void work(long ms)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, KERNEL, (void *)ms) == 0 &&
          pthread_join(thread, NULL) == 0);
#ifdef WITH_MPI
    int rank, word = 0;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int i = 0; i < 10; i++)
        MPI_Sendrecv_replace(&word, 1, MPI_INT, 1 - rank, 0, 1 - rank, 0, MPI_COMM_WORLD,
                             MPI_STATUS_IGNORE);
    MPI_Finalize();
#endif
}

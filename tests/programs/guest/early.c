/* A library whose constructor locks, starts a thread, writes a file and perhaps starts MPI. With
 * -DALLOCATOR it is also a malloc that locks and reads a file, as real ones do at their first call.
 */
#include <pthread.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif

#include "scene.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void *write_early(void *unused)
{
    pthread_mutex_lock(&lock);
    append("early.dat", 1000);
    pthread_mutex_unlock(&lock);
    return unused;
}

__attribute__((constructor)) static void begin(void)
{
    pthread_t thread;
    write_early(NULL);
    CHECK(pthread_create(&thread, NULL, write_early, NULL) == 0 && pthread_join(thread, NULL) == 0);
#ifdef WITH_MPI
    int rank, word = 0;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Sendrecv_replace(&word, 1, MPI_INT, 1 - rank, 0, 1 - rank, 0, MPI_COMM_WORLD,
                         MPI_STATUS_IGNORE);
    MPI_Finalize();
#endif
}

#ifdef ALLOCATOR
void *libc_malloc(size_t bytes) __asm__("__libc_malloc");

void *malloc(size_t bytes)
{
    static pthread_mutex_t arena = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&arena);
    char setting;
    int fd = open("/proc/sys/vm/overcommit_memory", O_RDONLY);
    CHECK(read(fd, &setting, 1) == 1 && close(fd) == 0);
    void *memory = libc_malloc(bytes);
    pthread_mutex_unlock(&arena);
    return memory;
}
#endif

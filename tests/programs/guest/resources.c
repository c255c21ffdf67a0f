/* Programs that need all of something. */
#include <pthread.h>
#include <sys/mman.h>

#include "scene.h"

enum { MOST_THREADS = 256 };

static pthread_barrier_t barrier;
static long writes;

static void *write_often(void *unused)
{
    int fd = open("many.dat", O_WRONLY | O_CREAT, 0600);
    for (long i = 0; i < writes; i++)
        CHECK(pwrite(fd, "x", 1, 0) == 1);
    close(fd);
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    return unused;
}

static void start_threads(pthread_t *threads, long count)
{
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 1 << 20);
    pthread_barrier_init(&barrier, NULL, (unsigned)count + 1);
    for (long i = 0; i < count; i++)
        CHECK(pthread_create(&threads[i], &small, write_often, NULL) == 0);
    pthread_barrier_wait(&barrier);
}

static void end_threads(pthread_t *threads, long count)
{
    pthread_barrier_wait(&barrier);
    while (count--)
        pthread_join(threads[count], NULL);
}

static long kilobytes_of(const char *field)
{
    char text[4096] = "";
    int fd = open("/proc/self/status", O_RDONLY);
    CHECK(read(fd, text, sizeof text - 1) > 0 && close(fd) == 0);
    return strtol(strstr(text, field) + strlen(field), NULL, 10);
}

static void crowd(long each)
{
    pthread_t threads[MOST_THREADS];
    writes = each;
    start_threads(threads, 200);
    printf("shared %ld\n", kilobytes_of("RssShmem:"));
    end_threads(threads, 200);
}

/* Prints how many megabytes it can still map beside its threads. */
static void space(long count)
{
    pthread_t threads[MOST_THREADS];
    writes = 5000;
    start_threads(threads, count);
    long megabytes = 0;
    while (mmap(NULL, 1 << 20, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED)
        megabytes++;
    end_threads(threads, count);
    printf("mapped %ld\n", megabytes);
}

static void *reopen(void *unused)
{
    append("few.dat", 1);
    return unused;
}

/* Opens all the files that it can, with a new thread after each. */
static void descriptors(long unused)
{
    (void)unused;
    int count = 0;
    for (int fd; (fd = open("few.dat", O_WRONLY | O_CREAT, 0600)) >= 0; count++) {
        pthread_t thread;
        close(fd);
        CHECK(!pthread_create(&thread, NULL, reopen, NULL) && !pthread_join(thread, NULL));
        CHECK(open("few.dat", O_WRONLY) >= 0);
    }
    printf("opened %d\n", count);
}

int main(int argc, char **argv)
{
    return play(argc, argv,
                (scene[]){{"crowd", crowd}, {"space", space}, {"descriptors", descriptors}, {0}});
}

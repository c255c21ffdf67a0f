/* pthreads SCENE [COUNT]: threads, and stacks, with known answers. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>

#define KEEP __attribute__((noinline))

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static long answer, turn;
static _Thread_local volatile double sink;

KEEP static void work(long steps)
{
    double x = sink;
    for (long i = 0; i < steps; i++)
        x = x * 0.999 + 1;
    sink = x;
}

static void *contend(void *unused)
{
    for (int i = 0; i < 300; i++) {
        work(50000);
        pthread_mutex_lock(&mutex);
        work(200000);
        answer++;
        pthread_mutex_unlock(&mutex);
    }
    return unused;
}

static void *take_turns(void *side)
{
    for (int i = 0; i < 50; i++) {
        pthread_mutex_lock(&mutex);
        while (turn != *(long *)side)
            pthread_cond_wait(&changed, &mutex);
        pthread_mutex_unlock(&mutex);
        work(1000000);
        pthread_mutex_lock(&mutex);
        answer++;
        turn = !turn;
        pthread_cond_signal(&changed);
        pthread_mutex_unlock(&mutex);
    }
    return NULL;
}

static void *count(void *unused)
{
    __atomic_add_fetch(&answer, 1, __ATOMIC_RELAXED);
    pthread_exit(unused);
}

static void unlock(void *held)
{
    answer++;
    pthread_mutex_unlock(held);
}

static void *wait_for_ever(void *unused)
{
    pthread_mutex_lock(&mutex);
    pthread_cleanup_push(unlock, &mutex);
    while (!turn)
        pthread_cond_wait(&changed, &mutex);
    pthread_cleanup_pop(1);
    return unused;
}

static void run_pair(void *(*body)(void *), int cancels)
{
    static long sides[] = {0, 1};
    pthread_t threads[2];
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, body, &sides[i]);
    if (cancels)
        nanosleep(&(struct timespec){0, 50000000}, NULL);
    for (int i = 0; i < 2; i++) {
        if (cancels)
            pthread_cancel(threads[i]);
        pthread_join(threads[i], NULL);
    }
}

static char from[1 << 24], to[1 << 24];
static void *(*volatile copy)(void *, const void *, size_t) = memcpy;

KEEP static void pack_halo(void)
{
    for (int i = 0; i < 3; i++)
        copy(to, from, sizeof to);
    answer++;
}

KEEP static void save_state(void)
{
    copy(from, to, sizeof to);
    answer++;
}

int main(int argc, char **argv)
{
    const char *scene = argc > 1 ? argv[1] : "";
    long times = argc > 2 ? strtol(argv[2], NULL, 10) : 1;
    for (long i = 0; i < times; i++) {
        if (strcmp(scene, "copies") == 0) {
            pack_halo();
            save_state();
        } else {
            run_pair(strcmp(scene, "lock") == 0     ? contend
                     : strcmp(scene, "turns") == 0  ? take_turns
                     : strcmp(scene, "cancel") == 0 ? wait_for_ever
                                                    : count,
                     strcmp(scene, "cancel") == 0);
        }
    }
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("answer %ld\npeak_kb %ld\n", answer, usage.ru_maxrss);
    return 0;
}

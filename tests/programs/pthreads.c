/* pthreads SCENE [COUNT]: threads, and stacks, with known answers. */
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <threads.h>
#include <time.h>
#include <unistd.h>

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

static void *count_at_once(void *unused)
{
    __atomic_add_fetch(&answer, 1, __ATOMIC_RELAXED);
    return unused;
}

static void *take_mutex(void *unused)
{
    pthread_mutex_lock(&mutex);
    return unused;
}

static void cancel_at_once(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, count_at_once, NULL);
    pthread_cancel(thread);
    pthread_join(thread, NULL);
}

/* The answer counts the attempts that find the mutex unrecoverable. */
static void abandon_mutex(void)
{
    pthread_mutexattr_t robust;
    pthread_mutexattr_init(&robust);
    pthread_mutexattr_setrobust(&robust, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&mutex, &robust);
    pthread_t thread;
    pthread_create(&thread, NULL, take_mutex, NULL);
    pthread_join(thread, NULL);
    take_mutex(NULL);
    pthread_mutex_unlock(&mutex);
    for (int i = 0; i < 3; i++)
        answer += pthread_mutex_lock(&mutex) == ENOTRECOVERABLE;
}

static void deadlock(void)
{
    pthread_t thread;
    take_mutex(NULL);
    pthread_create(&thread, NULL, take_mutex, NULL);
    alarm(2);
    take_mutex(NULL);
}

static mtx_t timed;

KEEP static int contend_in_c11(void *unused)
{
    (void)unused;
    for (int i = 0; i < 300; i++) {
        work(50000);
        if (mtx_timedlock(&timed, &(struct timespec){time(NULL) + 600, 0}) != thrd_success)
            abort();
        work(200000);
        mtx_unlock(&timed);
    }
    return -7;
}

static void run_in_c11(void)
{
    thrd_t thread;
    int result = 0;
    if (mtx_init(&timed, mtx_timed) != thrd_success ||
        thrd_create(&thread, contend_in_c11, NULL) != thrd_success)
        abort();
    answer = contend_in_c11(NULL);
    thrd_join(thread, &result);
    answer += result;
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
        } else if (strcmp(scene, "cancel-at-once") == 0) {
            cancel_at_once();
        } else if (strcmp(scene, "robust") == 0) {
            abandon_mutex();
        } else if (strcmp(scene, "deadlock") == 0) {
            deadlock();
        } else if (strcmp(scene, "set-up") == 0) {
            work(10000000);
            run_pair(contend, 0);
        } else if (strcmp(scene, "c11") == 0) {
            run_in_c11();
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

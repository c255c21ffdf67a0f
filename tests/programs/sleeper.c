/* Sleeps in several ways, and then computes on two threads. Prints how many sleeps were cut short,
 * and the share of its time that each thread lost in jumps of the clock of about 3 ms. */
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/select.h>
#include <time.h>
#include <unistd.h>

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static void *watch(void *lost)
{
    for (double begin = now(), last = begin; last < begin + 0.5;) {
        double jump = now() - last;
        *(double *)lost += jump > 0.0029 ? jump / 0.5 : 0;
        last += jump;
    }
    return NULL;
}

int main(void)
{
    int cut = (usleep(50000) != 0) + (poll(NULL, 0, 50) != 0) +
              (nanosleep(&(struct timespec){0, 50000000}, NULL) != 0) +
              (select(0, NULL, NULL, NULL, &(struct timeval){0, 50000}) != 0);
    double lost[2] = {0, 0};
    pthread_t thread;
    pthread_create(&thread, NULL, watch, &lost[1]);
    pthread_join(thread, NULL);
    watch(&lost[0]);
    printf("{\"cut\": %d, \"lost\": [%.3f, %.3f]}\n", cut, lost[0], lost[1]);
    return 0;
}

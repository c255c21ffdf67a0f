#include "peer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/system/clock.h"

cell cells[2][WIDTH];
long turns;

__attribute__((noinline)) void peer_work(const cell *left, const cell *middle, const cell *right,
                                         cell *result)
{
    uint64_t value = left->value + 3 * middle->value + 5 * right->value + 1;
    for (long turn = 0; turn < turns; turn++)
        value = (value ^ value >> 7) * UINT64_C(0x9e3779b97f4a7c15);
    result->value = value;
}

static void run_serially(long steps)
{
    for (long step = 0; step < steps; step++) {
        const cell *old = cells[step % 2];
        for (int i = 0; i < WIDTH; i++) {
            peer_work(&old[i - (i > 0)], &old[i], &old[i + (i < WIDTH - 1)],
                      &cells[!(step % 2)][i]);
#ifdef __x86_64__
            /* Or the processor would overlap one task with the next. */
            __builtin_ia32_lfence();
#endif
        }
    }
}

static double measure(void (*run)(long), long steps, uint64_t *result)
{
    memset(cells, 0, sizeof cells);
    int64_t begin_ns = fr_now_ns();
    run(steps);
    double seconds = (double)(fr_now_ns() - begin_ns) / 1e9;
    *result = cells[steps % 2][WIDTH / 2].value;
    return seconds;
}

int main(int argc, char **argv)
{
    if (argc < 2)
        return 2;
    uint64_t expected, seen;
    int workers = (int)strtol(argv[1], NULL, 10), status = 0;
    if (workers)
        peer_start(workers);
    for (int i = 2; i + 1 < argc; i += 2) {
        long steps = strtol(argv[i + 1], NULL, 10);
        turns = strtol(argv[i], NULL, 10);
        printf("%.9f\n", measure(workers ? peer_run : run_serially, steps, &seen));
        if (workers && i + 3 >= argc) {
            measure(run_serially, steps, &expected);
            status = seen != expected;
        }
    }
    if (workers)
        peer_stop();
    return status;
}

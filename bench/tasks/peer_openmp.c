#include "peer.h"

static int threads;

void peer_start(int workers)
{
    threads = workers;
}

void peer_run(long steps)
{
#pragma omp parallel num_threads(threads)
#pragma omp single
    for (long step = 0; step < steps; step++) {
        for (int i = 0; i < WIDTH; i++) {
            const cell *middle = &cells[step % 2][i], *left = middle - (i > 0),
                       *right = middle + (i < WIDTH - 1);
            cell *result = &cells[!(step % 2)][i];
#pragma omp task depend(in : left[0], middle[0], right[0]) depend(out : result[0])
            peer_work(left, middle, right, result);
        }
    }
}

void peer_stop(void)
{
}

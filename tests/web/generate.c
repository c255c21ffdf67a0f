/* generate-run RUN RANKS STEPS [FUNCTION]: stores a simulated job, for the pages' tests and their
 * benchmark.
 *
 * In each step every rank spends 1 ms in `update`, sends 1,000 bytes to the next rank and 3,000 to
 * the one before, and joins an allreduce. In the second half, a sixteenth of the ranks, from three
 * eighths of them on, spend 2 ms more in FUNCTION. Every tenth step, each rank writes 1 MB in
 * 0.1 ms. A host has 64 ranks and takes 300 W. */
#include <stdio.h>

#include "support/sim.h"
#include "support/test.h"

static const char *run;

const char *scratch_path(void)
{
    return run;
}

static void add_step(sim *job, int ranks, int rank, int step, const char *extra)
{
    int next = (rank + 1) % ranks, before = (rank + ranks - 1) % ranks, slow = 3 * ranks / 8;
    WORK(job, rank, "update", FR_MS);
    if (extra && rank >= slow && rank < slow + (ranks + 15) / 16)
        WORK(job, rank, extra, 2 * FR_MS);
    IRECV(job, rank, before);
    IRECV(job, rank, next);
    ISEND(job, rank, next, 1000);
    ISEND(job, rank, before, 3000);
    WAITALL(job, rank);
    ALLREDUCE(job, rank);
    if (step % 10 == 9)
        SIM(job, rank, .kind = SIM_FILE, .ns = 100 * FR_US,
            .file = {FR_FILE_WRITE, 0, 0, (uint32_t)rank + 1, (uint64_t)step / 10 * 1000000,
                     1000000, 1000000});
}

int main(int argc, char **argv)
{
    int ranks = argc > 3 ? (int)strtol(argv[2], NULL, 10) : 0,
        steps = argc > 3 ? (int)strtol(argv[3], NULL, 10) : 0;
    if (ranks < 4 || steps < 1) {
        fputs("usage: generate-run RUN RANKS STEPS [FUNCTION], with 4 ranks or more\n", stderr);
        return 2;
    }
    run = argv[1];
    sim *job = sim_new((sim_machine){.ranks = ranks,
                                     .call_ns = 2 * FR_US,
                                     .latency_ns = 40 * FR_US,
                                     .ranks_per_host = ranks < 64 ? ranks : 64,
                                     .watts = 300});
    for (int step = 0; step < steps; step++)
        for (int rank = 0; rank < ranks; rank++)
            add_step(job, ranks, rank, step,
                     step < steps / 2 ? NULL
                     : argc > 4       ? argv[4]
                                      : "refine");
    sim_store(job, NULL);
    return 0;
}

/* Heat in a plate, cut into strips of rows. It has two faults for `forerun demo` to find:
 *
 *   - the chemistry runs only in the burning part of the plate, most of which lies on the first
 * ranks;
 *   - rank 0 alone works out a spectrum for the log, while the others wait.
 *
 * With the argument `cured`, the burning rows are dealt out evenly, and every rank helps with the
 * spectrum. */
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ROWS = 128, COLUMNS = 256, STEPS = 600, LOG_EVERY = 20, MODES = 2048 };
#define KEEP_NAME __attribute__((noinline))

typedef double row[COLUMNS];

static void exchange_edges(row *strip, int rank, int size)
{
    int above = rank > 0 ? rank - 1 : MPI_PROC_NULL,
        below = rank + 1 < size ? rank + 1 : MPI_PROC_NULL;
    MPI_Request requests[4];
    MPI_Status statuses[4];
    MPI_Irecv(strip[0], COLUMNS, MPI_DOUBLE, above, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Irecv(strip[ROWS + 1], COLUMNS, MPI_DOUBLE, below, 0, MPI_COMM_WORLD, &requests[1]);
    MPI_Isend(strip[1], COLUMNS, MPI_DOUBLE, above, 0, MPI_COMM_WORLD, &requests[2]);
    MPI_Isend(strip[ROWS], COLUMNS, MPI_DOUBLE, below, 0, MPI_COMM_WORLD, &requests[3]);
    MPI_Waitall(4, requests, statuses);
}

KEEP_NAME static void diffuse(row *strip)
{
    for (int sweep = 0; sweep < 2; sweep++)
        for (int i = 1; i <= ROWS; i++)
            for (int j = 1; j < COLUMNS - 1; j++)
                strip[i][j] =
                    0.25 * (strip[i - 1][j] + strip[i + 1][j] + strip[i][j - 1] + strip[i][j + 1]);
}

KEEP_NAME static void burn(double *cells)
{
    for (int j = 1; j < COLUMNS - 1; j++)
        for (int substep = 0; substep < 8; substep++)
            cells[j] += 0.01 * (2 - cells[j]) / (1 + cells[j] * cells[j]);
}

/* The power in the modes from `first` on, in steps of `stride`. */
KEEP_NAME static double spectrum(const double *cells, int first, int stride)
{
    double power = 0;
    for (int mode = first; mode < MODES; mode += stride) {
        double factor = 2 * cos(3.0 * mode / MODES), last = 0, before = 0;
        for (int j = 0; j < 8 * COLUMNS; j++) {
            double next = cells[j % COLUMNS] + factor * last - before;
            before = last;
            last = next;
        }
        power += last * last + before * before - factor * last * before;
    }
    return power;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int rank, size, cured = argc > 1 && strcmp(argv[1], "cured") == 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    static row strip[ROWS + 2], probe;
    for (int i = 0; i < ROWS + 2; i++)
        for (int j = 0; j < COLUMNS; j++)
            strip[i][j] = 1;
    double power = 0;
    for (int step = 0; step < STEPS; step++) {
        exchange_edges(strip, rank, size);
        diffuse(strip);
        for (int i = 1; i <= ROWS; i++)
            if (cured ? i % 8 < 5 : rank * ROWS + i <= size * ROWS * 5 / 8)
                burn(strip[i]);
        if (step % LOG_EVERY)
            continue;
        MPI_Allreduce(strip[1], probe, COLUMNS, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
        power = cured ? spectrum(probe, rank, size) : rank == 0 ? spectrum(probe, 0, 1) : 0;
        MPI_Allreduce(MPI_IN_PLACE, &power, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    }
    if (rank == 0)
        fprintf(stderr, "heat: %d steps, power %.4g\n", STEPS, power);
    return MPI_Finalize();
}

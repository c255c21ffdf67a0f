// Redshifts of galaxies, by the least chi-square over shifted templates. The ranks share them.
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { PIXELS = 2000, SHIFTS = 160, GALAXIES = 19200 };
static float model[PIXELS + SHIFTS], flux[PIXELS], weight[PIXELS];

static void observe(unsigned galaxy)
{
    unsigned shift = galaxy % SHIFTS;
    for (int i = 0; i < PIXELS; i++) {
        flux[i] = model[i + shift] + (float)(rand_r(&galaxy) % 2001 - 1000) / 1000;
        weight[i] = (float)(1 + rand_r(&galaxy) % 4);
    }
}

static float chi_square(const float *shifted)
{
    float sum = 0;
    for (int i = 0; i < PIXELS; i++)
        sum += weight[i] * (flux[i] - shifted[i]) * (flux[i] - shifted[i]);
    return sum;
}

int main(int argc, char **argv)
{
    int rank, ranks, total = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    for (int i = 0; i < PIXELS + SHIFTS; i++)
        model[i] = (float)(1 + 4 * pow(sin(1e-4 * i * i), 8));
    for (int galaxy = rank; galaxy < GALAXIES; galaxy += ranks) {
        observe(galaxy);
        float least = 1e30F;
        int best = 0;
        for (int shift = 0; shift < SHIFTS; shift++) {
            float misfit = chi_square(model + shift);
            if (misfit < least)
                least = misfit, best = shift;
        }
        total += best;
    }
    MPI_Allreduce(MPI_IN_PLACE, &total, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0)
        printf("mean shift %.4f\n", (double)total / GALAXIES);
    return MPI_Finalize();
}

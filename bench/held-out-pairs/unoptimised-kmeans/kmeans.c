// Spectra are sorted into classes by k-means. The ranks share the spectra.
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { SPECTRA = 20000, BANDS = 12, CLASSES = 24, ROUNDS = 70 };
static double spectra[SPECTRA][BANDS], centres[CLASSES][BANDS];

static int nearest(const double *spectrum)
{
    int best = 0;
    double least = INFINITY;
    for (int c = 0; c < CLASSES; c++) {
        double square = 0;
        for (int b = 0; b < BANDS; b++)
            square += (spectrum[b] - centres[c][b]) * (spectrum[b] - centres[c][b]);
        if (square < least) {
            least = square;
            best = c;
        }
    }
    return best;
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    srand48(rank + 1);
    for (int i = 0; i < SPECTRA; i++)
        for (int b = 0; b < BANDS; b++)
            spectra[i][b] = sin(0.1 * b * (i % CLASSES)) + drand48();
    for (int round = 0; round < ROUNDS; round++) {
        double sums[CLASSES][BANDS + 1] = {{0}};
        for (int i = 0; i < SPECTRA; i++) {
            int c = round ? nearest(spectra[i]) : i % CLASSES;
            for (int b = 0; b < BANDS; b++)
                sums[c][b] += spectra[i][b];
            sums[c][BANDS]++;
        }
        MPI_Allreduce(MPI_IN_PLACE, sums, CLASSES * (BANDS + 1), MPI_DOUBLE, MPI_SUM,
                      MPI_COMM_WORLD);
        for (int c = 0; c < CLASSES; c++)
            for (int b = 0; b < BANDS; b++)
                centres[c][b] = sums[c][b] / fmax(1, sums[c][BANDS]);
    }
    if (rank == 0)
        printf("centre %.6f\n", centres[3][5]);
    return MPI_Finalize();
}

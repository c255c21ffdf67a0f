// Ice caps spread under their own weight. Each rank has another snowfall.
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { SIDE = 2100, CELLS = SIDE * SIDE, STEPS = 22 };
static double ice[CELLS];

static double *fluxes(int stride)
{
    double *flux = calloc(CELLS, sizeof *flux);
    if (!flux)
        abort();
    for (int i = 0; i < CELLS - stride; i++) {
        double h = (ice[i] + ice[i + stride]) / 2, slope = ice[i + stride] - ice[i];
        flux[i] = -h * h * h * h * h * slope * slope * slope;
    }
    return flux;
}

static void advance(double snow)
{
    double *east = fluxes(1), *north = fluxes(SIDE);
    for (int i = SIDE; i < CELLS; i++)
        ice[i] += snow - 0.1 * (east[i] - east[i - 1] + north[i] - north[i - SIDE]);
    free(east);
    free(north);
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE; x++)
            ice[y * SIDE + x] = 1 / (1 + hypot(x - 1000, y - 1000) / 300);
    for (int step = 0; step < STEPS; step++)
        advance(1e-4 * (rank + 1));
    double summit = ice[1000 * SIDE + 1000];
    MPI_Allreduce(MPI_IN_PLACE, &summit, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    if (rank == 0)
        printf("highest summit %.8f\n", summit);
    return MPI_Finalize();
}

// Lengths of fibres that are given as cubic B-splines. The ranks share the fibres.
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { FIBRES = 13000, KNOTS = 100, SAMPLES = 60, ORDER = 4 };
static double control[KNOTS][3];

static void de_boor(int span, double t, double *point)
{
    static double *work[ORDER];
    for (int j = 0; j < ORDER; j++) {
        if (!work[j] && !(work[j] = malloc(3 * sizeof(double))))
            abort();
        for (int axis = 0; axis < 3; axis++)
            work[j][axis] = control[span + j][axis];
    }
    for (int r = 1; r < ORDER; r++)
        for (int j = ORDER - 1; j >= r; j--) {
            double a = (t + ORDER - 1 - j) / (ORDER - r);
            for (int axis = 0; axis < 3; axis++)
                work[j][axis] = (1 - a) * work[j - 1][axis] + a * work[j][axis];
        }
    for (int axis = 0; axis < 3; axis++)
        point[axis] = work[ORDER - 1][axis];
#ifndef REUSE
    for (int j = 0; j < ORDER; j++)
        free(work[j]), work[j] = NULL;
#endif
}

static double length(int fibre)
{
    for (int k = 0; k < KNOTS; k++)
        for (int axis = 0; axis < 3; axis++)
            control[k][axis] = sin(0.2 * k * (axis + 1) + fibre);
    double sum = 0, p[2][3];
    de_boor(0, 0, p[0]);
    for (int i = 1; i < (KNOTS - ORDER) * SAMPLES; i++) {
        de_boor(i / SAMPLES, (double)(i % SAMPLES) / SAMPLES, p[i % 2]);
        sum +=
            sqrt(pow(p[1][0] - p[0][0], 2) + pow(p[1][1] - p[0][1], 2) + pow(p[1][2] - p[0][2], 2));
    }
    return sum;
}

int main(int argc, char **argv)
{
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    double total = 0;
    for (int fibre = rank; fibre < FIBRES; fibre += ranks)
        total += length(fibre);
    MPI_Allreduce(MPI_IN_PLACE, &total, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0)
        printf("mean length %.6f\n", total / FIBRES);
    return MPI_Finalize();
}

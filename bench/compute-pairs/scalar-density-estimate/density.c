// Chooses the width of a kernel density estimate by cross-validation. The ranks share the points.
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { N = 8000, WIDTHS = 48 };
static double x[N], y[N];

static void draw_samples(void)
{
    for (int i = 0; i < N; i++) {
        double radius = 1 + 0.3 * (drand48() + drand48()), angle = 2 * M_PI * drand48();
        x[i] = radius * cos(angle);
        y[i] = radius * sin(angle);
    }
}

static double kernel_sum(double at_x, double at_y, double scale)
{
    double sum = 0;
    for (int j = 0; j < N; j++) {
        double dx = x[j] - at_x, dy = y[j] - at_y;
        double u = 1 - scale * (dx * dx + dy * dy);
        double inside = (u + fabs(u)) / 2;
        sum += inside * inside;
    }
    return sum;
}

static double likelihood(double width, int rank, int ranks)
{
    double total = 0, scale = 1 / (width * width);
    for (int i = rank; i < N; i += ranks)
        total += log(1e-6 + 3 * scale / M_PI * (kernel_sum(x[i], y[i], scale) - 1) / (N - 1));
    MPI_Allreduce(MPI_IN_PLACE, &total, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return total / N;
}

int main(int argc, char **argv)
{
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    draw_samples();
    double best = -1e30, chosen = 0;
    for (int k = 0; k < WIDTHS; k++) {
        double width = 0.05 + 0.005 * k, fit = likelihood(width, rank, ranks);
        if (fit > best) {
            best = fit;
            chosen = width;
        }
    }
    if (rank == 0)
        printf("width %.3f, likelihood %.6f\n", chosen, best);
    return MPI_Finalize();
}

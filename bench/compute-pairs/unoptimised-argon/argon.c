// Lennard-Jones dynamics. Each rank finds the forces on a share of the atoms.
#include <math.h>
#include <mpi.h>
#include <stdio.h>

enum { SIDE = 10, ATOMS = SIDE * SIDE * SIDE, STEPS = 200 };
static const double box = 11.2, dt = 0.002;
static double x[ATOMS][3], v[ATOMS][3], f[ATOMS][3];

static double nearest_image(double d)
{
    return d > box / 2 ? d - box : d < -box / 2 ? d + box : d;
}

static void forces(int first, int count)
{
    for (int i = first; i < first + count; i++) {
        f[i][0] = f[i][1] = f[i][2] = 0;
        for (int j = 0; j < ATOMS; j++) {
            double d[3], r2 = 0;
            for (int k = 0; k < 3; k++) {
                d[k] = nearest_image(x[i][k] - x[j][k]);
                r2 += d[k] * d[k];
            }
            if (j == i || r2 > 9)
                continue;
            double r6 = 1 / (r2 * r2 * r2);
            for (int k = 0; k < 3; k++)
                f[i][k] += 48 * r6 * (r6 - 0.5) / r2 * d[k];
        }
    }
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_DOUBLE, f, 3 * count, MPI_DOUBLE, MPI_COMM_WORLD);
}

static double advance(void)
{
    double kinetic = 0;
    for (int i = 0; i < ATOMS; i++)
        for (int k = 0; k < 3; k++) {
            v[i][k] += dt * f[i][k];
            x[i][k] = fmod(x[i][k] + dt * v[i][k] + box, box);
            kinetic += v[i][k] * v[i][k] / 2;
        }
    return kinetic;
}

int main(int argc, char **argv)
{
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    for (int i = 0; i < ATOMS; i++)
        for (int k = 0, rest = i; k < 3; k++, rest /= SIDE) {
            x[i][k] = (rest % SIDE + 0.5) * box / SIDE;
            v[i][k] = sin(i * i + 7.0 * k);
        }
    double kinetic = 0;
    for (int step = 0; step < STEPS; step++) {
        forces(rank * (ATOMS / ranks), ATOMS / ranks);
        kinetic = advance();
    }
    if (rank == 0)
        printf("temperature %.6f\n", 2 * kinetic / (3 * ATOMS));
    return MPI_Finalize();
}

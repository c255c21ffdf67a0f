// Density matrices of dimerised chains by McWeeny's purification. The ranks share the chains.
#include <cblas.h>
#include <math.h>
#include <mpi.h>
#include <stdio.h>

enum { N = 600, CHAINS = 4, ROUNDS = 18 };
static double h[N][N], p[N][N], p2[N][N], p3[N][N];

static void set_up(double dimerisation)
{
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++) {
            double r = fabs(i - j + dimerisation * (i % 2 - j % 2));
            h[i][j] = i == j ? (i % 2 ? 0.5 : -0.5) : -1 / (r * r * r);
            p[i][j] = (i == j ? 0.5 : 0) - h[i][j] / 10;
        }
}

static void multiply(const double *a, const double *b, double *product)
{
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, N, N, N, 1, a, N, b, N, 0, product, N);
}

static double band_energy(void)
{
    for (int round = 0; round < ROUNDS; round++) {
        multiply(*p, *p, *p2);
        multiply(*p2, *p, *p3);
        for (int i = 0; i < N; i++)
            for (int j = 0; j < N; j++)
                p[i][j] = 3 * p2[i][j] - 2 * p3[i][j];
    }
    return cblas_ddot(N * N, *p, 1, *h, 1) / N;
}

int main(int argc, char **argv)
{
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    double energy = 0;
    for (int chain = rank; chain < CHAINS; chain += ranks) {
        set_up(0.02 * (chain + 1));
        energy += band_energy();
    }
    MPI_Allreduce(MPI_IN_PLACE, &energy, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0)
        printf("mean band energy %.6f\n", energy / CHAINS);
    return MPI_Finalize();
}

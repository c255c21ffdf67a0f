// Metropolis sampling of the Ising model, with the correlation of spins along rows.
#include <math.h>
#include <stdint.h>
#include <stdio.h>

enum { L = 200, SWEEPS = 4500, REACH = 24 };
static int spin[L][L];
static long correlation[REACH];
static uint64_t state = 1;

static double uniform(void)
{
    state = state * 6364136223846793005u + 1;
    return (double)(state >> 11) * 0x1p-53;
}

static void sweep(const double *accept)
{
    for (int i = 0; i < L; i++)
        for (int j = 0; j < L; j++) {
            int field = spin[(i + 1) % L][j] + spin[(i + L - 1) % L][j] + spin[i][(j + 1) % L] +
                        spin[i][(j + L - 1) % L];
            if (uniform() < accept[(spin[i][j] * field + 4) / 2])
                spin[i][j] = -spin[i][j];
        }
}

static void correlate(void)
{
    for (int r = 0; r < REACH; r++)
        for (int i = 0; i < L; i++) {
            int sum = 0;
            for (int j = 0; j < L; j++)
                sum += spin[i][j] * spin[i][(j + r) % L];
            correlation[r] += sum;
        }
}

int main(void)
{
    double accept[5];
    for (int k = 0; k < 5; k++)
        accept[k] = exp(-2 * (2 * k - 4) / 2.3);
    for (int i = 0; i < L; i++)
        for (int j = 0; j < L; j++)
            spin[i][j] = uniform() < 0.5 ? 1 : -1;
    for (int step = 0; step < SWEEPS; step++) {
        sweep(accept);
        if (step % 20 == 0)
            correlate();
    }
    printf("correlation %.6f\n", (double)correlation[REACH - 1] / (double)correlation[0]);
    return 0;
}

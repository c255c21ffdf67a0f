/* kernels NAME: one of the loops that the factors of the findings about builds were measured on.
 * Without a name, lists them. */
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { N = 2048, SIDE = 96, LARGE = 1 << 17 };
#define KERNEL __attribute__((noinline)) static double

static double a[LARGE], b[LARGE], c[LARGE];
static float p[N], q[N], r[N];
static int order[LARGE];

KERNEL triad(double *restrict x, double *restrict y, int n)
{
    for (int i = 0; i < n; i++)
        x[i] = 0.5 * x[i] + 0.25 * y[i];
    return x[1];
}

KERNEL smooth(double *restrict x, double *restrict y, int n)
{
    for (int i = SIDE; i < n * 4; i++)
        x[i] = 0.25 * (y[i - 1] + y[i + 1] + y[i - SIDE] + y[i + SIDE]);
    return x[SIDE];
}

KERNEL polynomial(double *restrict x, double *restrict y, int n)
{
    for (int i = 0; i < n; i++)
        x[i] = (((0.1 * y[i] + 0.2) * y[i] + 0.3) * y[i] + 0.4) * y[i] + 0.5;
    return x[1];
}

KERNEL dot(double *restrict x, double *restrict y, int n)
{
    double sum = 0;
    for (int i = 0; i < n; i++)
        sum += x[i] * y[i];
    return sum;
}

KERNEL ratio(double *restrict x, double *restrict y, int n)
{
    for (int i = 0; i < n; i++)
        x[i] = (x[i] + y[i]) / (1 + y[i] * y[i]);
    return x[1];
}

KERNEL multiply(double *restrict x, double *restrict y, int n)
{
    for (int i = 0; i < n / 256; i++)
        for (int k = 0; k < SIDE; k++)
            for (int j = 0; j < SIDE; j++)
                x[i * SIDE + j] += 1e-9 * y[i * SIDE + k] * c[k * SIDE + j];
    return x[1];
}

KERNEL single_filter(double *restrict x, double *restrict y, int n)
{
    for (int i = 1; i < n - 1; i++)
        p[i] = 0.5F * q[i] + 0.25F * (r[i - 1] + r[i + 1]);
    return p[1] + *x + *y;
}

KERNEL single_distance(double *restrict x, double *restrict y, int n)
{
    float sum = 0;
    for (int i = 0; i < n; i++)
        sum += (q[i] - r[i]) * (q[i] - r[i]);
    return sum + *x + *y;
}

KERNEL gather(double *restrict x, double *restrict y, int n)
{
    double sum = 0;
    for (int i = 0; i < n; i++)
        sum += x[order[i]] * y[order[i + 1]];
    return sum;
}

KERNEL forces(double *restrict x, double *restrict y, int n)
{
    double energy = 0;
    for (int i = 1; i < n; i++) {
        double dx = y[i] - y[0], dy = c[i] - c[0], r2 = dx * dx + dy * dy + 0.1;
        if (r2 < 0.4) {
            double r6 = 1 / (r2 * r2 * r2);
            x[i] = dx * r6 * (r6 - 0.5) / r2;
            energy += r6 * (r6 - 1);
        }
    }
    return energy;
}

KERNEL align(double *restrict x, double *restrict y, int n)
{
    static int row[N + 1];
    int diagonal = 0;
    for (int i = 1; i <= n; i++) {
        int best = diagonal + (order[i] % 4 == 1 ? 2 : -1);
        best = row[i] - 1 > best ? row[i] - 1 : best;
        best = row[i - 1] - 1 > best ? row[i - 1] - 1 : best;
        diagonal = row[i];
        row[i] = best % 1000;
    }
    return row[n] + *x + *y;
}

KERNEL histogram(double *restrict x, double *restrict y, int n)
{
    static uint64_t state = 1;
    for (int i = 0; i < n; i++) {
        state = state * 6364136223846793005U + 1;
        x[state >> 54] += y[i];
    }
    return x[1];
}

int main(int argc, char **argv)
{
#define ROW(name) \
    { \
#name, name \
    }
    static const struct {
        const char *name;
        double (*run)(double *, double *, int);
    } kernels[] = {ROW(triad),  ROW(smooth),   ROW(polynomial),    ROW(dot),
                   ROW(ratio),  ROW(multiply), ROW(single_filter), ROW(single_distance),
                   ROW(gather), ROW(forces),   ROW(align),         ROW(histogram)};
    for (int i = 0; i < LARGE; i++) {
        a[i] = b[i] = c[LARGE - 1 - i] = fabs(sin(i));
        order[i] = (int)(b[i] * (LARGE - 1));
        q[i % N] = r[(i + 7) % N] = (float)b[i];
    }
    double sum = 0;
    for (size_t k = 0; k < sizeof kernels / sizeof *kernels; k++) {
        if (argc < 2)
            puts(kernels[k].name);
        else if (strcmp(argv[1], kernels[k].name) == 0)
            for (int round = kernels[k].run == multiply ? 4000 : 60000; round--;)
                sum += kernels[k].run(a, b, N - argc);
    }
    return sum == 1.5;
}

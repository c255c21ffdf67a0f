// Orbits of stars in the Henon-Heiles potential, by the classical Runge-Kutta method.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { STARS = 640, STEPS = 40000, DIMENSION = 4, ARRAYS = 5 };

static void slope(const double *y, double *rate)
{
    rate[0] = y[2];
    rate[1] = y[3];
    rate[2] = -y[0] - 2 * y[0] * y[1];
    rate[3] = -y[1] - y[0] * y[0] + y[1] * y[1];
}

static void allocate(double **work)
{
    for (int i = 0; i < ARRAYS; i++)
        if (!(work[i] = calloc(DIMENSION, sizeof(double))))
            abort();
}

static void release(double **work)
{
    for (int i = 0; i < ARRAYS; i++)
        free(work[i]);
}

static void runge_kutta(double *y, double h, double **k)
{
    double *trial = k[4];
    slope(y, k[0]);
    for (int stage = 1; stage < 4; stage++) {
        for (int i = 0; i < DIMENSION; i++)
            trial[i] = y[i] + (stage == 3 ? h : h / 2) * k[stage - 1][i];
        slope(trial, k[stage]);
    }
    for (int i = 0; i < DIMENSION; i++)
        y[i] += h / 6 * (k[0][i] + 2 * k[1][i] + 2 * k[2][i] + k[3][i]);
}

int main(void)
{
    double radius = 0, *work[ARRAYS];
    for (int star = 0; star < STARS; star++) {
        double y[DIMENSION] = {0, 0.1, 0.4 * cos(star), 0.4 * sin(star)};
#ifdef REUSE
        allocate(work);
        for (int step = 0; step < STEPS; step++)
            runge_kutta(y, 0.01, work);
        release(work);
#else
        for (int step = 0; step < STEPS; step++) {
            allocate(work);
            runge_kutta(y, 0.01, work);
            release(work);
        }
#endif
        radius += hypot(y[0], y[1]) / STARS;
    }
    printf("mean radius %.6f\n", radius);
    return 0;
}

// The sound of a stiff, damped string, by finite differences.
#include <math.h>
#include <stdio.h>

enum { POINTS = 1000, STEPS = 1400000 };
static double shapes[3][POINTS];

static void advance(double *restrict next, const double *now, const double *old)
{
    for (int i = 2; i < POINTS - 2; i++) {
        double curve = now[i - 1] - 2 * now[i] + now[i + 1];
        double bend = now[i - 2] - 4 * now[i - 1] + 6 * now[i] - 4 * now[i + 1] + now[i + 2];
        next[i] = now[i] + 0.999999 * (now[i] - old[i]) + 0.5 * curve - 0.05 * bend;
    }
}

static double partial(const double *shape, int mode)
{
    double sum = 0;
    for (int i = 0; i < POINTS; i++)
        sum += shape[i] * sin(M_PI * mode * i / POINTS);
    return 2 * sum / POINTS;
}

int main(void)
{
    double power = 0;
    for (int i = 2; i < POINTS - 2; i++)
        shapes[0][i] = shapes[1][i] = 1 / (1 + pow((i - 130) / 20.0, 2));
    for (int step = 0; step < STEPS; step++) {
        double *next = shapes[(step + 2) % 3];
        advance(next, shapes[(step + 1) % 3], shapes[step % 3]);
        if (step % 50 == 0)
            power += pow(partial(next, 3), 2);
    }
    printf("power of the third partial %.3f\n", power);
}

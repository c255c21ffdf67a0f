// The likelihood of an ion channel's current under a hidden Markov model, for several noises.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { STATES = 10, SAMPLES = 100000, FITS = 90 };
static double current[SAMPLES], moves[STATES][STATES];

static double update(double *belief, double seen, double noise)
{
    double next[STATES], total = 0;
    for (int j = 0; j < STATES; j++) {
        double prior = 0, z = (seen - j) / noise;
        for (int i = 0; i < STATES; i++)
            prior += belief[i] * moves[i][j];
        next[j] = prior * exp(-z * z / 2) / noise;
        total += next[j];
    }
    for (int j = 0; j < STATES; j++)
        belief[j] = next[j] / total;
    return log(total);
}

int main(void)
{
    double level = 0, best = -INFINITY;
    srand48(3);
    for (int t = 0; t < SAMPLES; t++) {
        if (drand48() < 0.05)
            level = floor(STATES * drand48());
        current[t] = level + 2 * (drand48() - drand48());
    }
    for (int i = 0; i < STATES; i++)
        for (int j = 0; j < STATES; j++)
            moves[i][j] = 0.05 / STATES + (i == j ? 0.95 : 0);
    for (int fit = 0; fit < FITS; fit++) {
        double belief[STATES] = {1}, likelihood = 0;
        for (int t = 0; t < SAMPLES; t++)
            likelihood += update(belief, current[t], 0.5 + 0.02 * fit);
        best = fmax(best, likelihood);
    }
    printf("best log likelihood %.3f\n", best);
}

// Filtered back-projection of slices through a ball that lies off the axis.
#include <math.h>
#include <stdio.h>

enum { SIDE = 256, BINS = 384, ANGLES = 180, SLICES = 24 };
static double shadow[BINS], filtered[BINS], image[SIDE][SIDE];

static void measure(double angle, double radius)
{
    for (int bin = 0; bin < BINS; bin++) {
        double s = bin - BINS / 2.0 - 20 * cos(angle);
        shadow[bin] = 2 * sqrt(fmax(0, radius * radius - s * s));
    }
}

static void ramp_filter(void)
{
    for (int i = 0; i < BINS; i++) {
        filtered[i] = shadow[i] / 4;
        for (int j = 1 - i % 2; j < BINS; j += 2)
            filtered[i] -= shadow[j] / (M_PI * M_PI * (i - j) * (i - j));
    }
}

static void back_project(double angle)
{
    double c = cos(angle), s = sin(angle);
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE; x++) {
            double at = (x - SIDE / 2.0) * c + (y - SIDE / 2.0) * s + BINS / 2.0;
            int bin = (int)at;
            image[y][x] += filtered[bin] + (at - bin) * (filtered[bin + 1] - filtered[bin]);
        }
}

int main(void)
{
    for (int slice = 0; slice < SLICES; slice++)
        for (int view = 0; view < ANGLES; view++) {
            double angle = M_PI * view / ANGLES;
            measure(angle, sqrt(6400.0 - slice * slice));
            ramp_filter();
            back_project(angle);
        }
    printf("central density %.6f\n", image[SIDE / 2][SIDE / 2] * M_PI / ANGLES / SLICES);
    return 0;
}

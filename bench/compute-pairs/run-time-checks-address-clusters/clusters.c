// Groups measured spectra by k-means.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { POINTS = 60000, BANDS = 13, GROUPS = 32, ROUNDS = 100 };
typedef struct {
    double band[BANDS];
    int group;
} Spectrum;

static void measure(Spectrum *points)
{
    for (int i = 0; i < POINTS; i++)
        for (int b = 0; b < BANDS; b++)
            points[i].band[b] =
                sin(i % 41 * (b + 1.0)) + sqrt(-log(1 - drand48())) * cos(2 * M_PI * drand48());
}

static double assign(Spectrum *points, const Spectrum *centres)
{
    double spread = 0;
    for (int i = 0; i < POINTS; i++) {
        double best = INFINITY;
        for (int g = 0; g < GROUPS; g++) {
            double distance = 0;
            for (int b = 0; b < BANDS; b++)
                distance += pow(points[i].band[b] - centres[g].band[b], 2);
            if (distance < best) {
                best = distance;
                points[i].group = g;
            }
        }
        spread += best;
    }
    return spread;
}

static void recentre(const Spectrum *points, Spectrum *centres)
{
    int members[GROUPS] = {0};
    memset(centres, 0, GROUPS * sizeof *centres);
    for (int i = 0; i < POINTS; i++) {
        int g = points[i].group;
        members[g]++;
        for (int b = 0; b < BANDS; b++)
            centres[g].band[b] += (points[i].band[b] - centres[g].band[b]) / members[g];
    }
}

int main(void)
{
    Spectrum *points = calloc(POINTS, sizeof *points), centres[GROUPS];
    if (!points)
        return 1;
    measure(points);
    memcpy(centres, points, sizeof centres);
    double spread = 0;
    for (int round = 0; round < ROUNDS; round++) {
        spread = assign(points, centres);
        recentre(points, centres);
    }
    printf("spread %.6f\n", spread / POINTS);
    free(points);
    return 0;
}

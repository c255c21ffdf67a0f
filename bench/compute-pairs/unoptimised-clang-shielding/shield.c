// Neutrons cross a layered shield, by Monte Carlo with delta tracking.
#include <math.h>
#include <stdint.h>
#include <stdio.h>

enum { NEUTRONS = 2000000, GROUPS = 200, LAYERS = 8 };
static double edge[GROUPS], section[LAYERS][GROUPS];
static uint64_t state = 1;

static double uniform(void)
{
    state = state * 6364136223846793005U + 1;
    return ((double)(state >> 12) + 0.5) * 0x1p-52;
}

static int group_of(double energy)
{
    int low = 0, high = GROUPS;
    while (high - low > 1) {
        int middle = (low + high) / 2;
        if (edge[middle] <= energy)
            low = middle;
        else
            high = middle;
    }
    return low;
}

static int gets_through(double energy)
{
    double depth = 0, cosine = 1;
    while (energy > edge[0]) {
        depth -= cosine * log(uniform());
        if (depth < 0 || depth >= LAYERS)
            return depth > 0;
        if (uniform() < section[(int)depth][group_of(energy)]) {
            cosine = 2 * uniform() - 1;
            energy *= 0.5 + 0.5 * uniform();
        }
    }
    return 0;
}

int main(void)
{
    for (int g = 0; g < GROUPS; g++) {
        edge[g] = 1e-6 * pow(1.08, g);
        for (int layer = 0; layer < LAYERS; layer++)
            section[layer][g] = (layer % 2 ? 1 : 0.7) / (1 + 0.3 * edge[g]);
    }
    int through = 0;
    for (int i = 0; i < NEUTRONS; i++)
        through += gets_through(1 + 3 * uniform());
    printf("transmission %.6f\n", (double)through / NEUTRONS);
    return 0;
}

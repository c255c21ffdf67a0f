// Oscillators that feel one another's phases after a delay (Kuramoto's model).
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { NODES = 500, DEPTH = 800, LINKS = 4, STEPS = 32000 };
static double history[DEPTH][NODES], phase[NODES];
static int newest;

static void remember(void)
{
#ifdef RING
    newest = (newest + DEPTH - 1) % DEPTH;
#else
    memmove(history[1], history[0], (DEPTH - 1) * sizeof history[0]);
#endif
    memcpy(history[newest], phase, sizeof phase);
}

static void advance(double dt)
{
    for (int i = 0; i < NODES; i++) {
        double pull = 0;
        for (int link = 1; link <= LINKS; link++) {
            const double *past = history[(newest + link * DEPTH / LINKS - 1) % DEPTH];
            pull += sin(past[(i + link * link * 7) % NODES] - phase[i]);
        }
        phase[i] += dt * (0.8 + 0.4 * i / NODES + 0.3 * pull);
    }
}

static double coherence(void)
{
    double x = 0, y = 0;
    for (int i = 0; i < NODES; i++)
        x += cos(phase[i]), y += sin(phase[i]);
    return hypot(x, y) / NODES;
}

int main(void)
{
    for (int step = 0; step < STEPS; step++) {
        remember();
        advance(0.001);
    }
    printf("coherence %.6f\n", coherence());
    return 0;
}

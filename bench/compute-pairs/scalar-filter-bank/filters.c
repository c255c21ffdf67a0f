// Passes noisy recordings through a bank of band filters, and finds the loudest band.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { SAMPLES = 4096, TAPS = 96, BANDS = 12, RECORDS = 1500 };
static float taps[BANDS][TAPS], input[SAMPLES + TAPS], output[SAMPLES];

static void design(void)
{
    for (int band = 0; band < BANDS; band++)
        for (int t = 0; t < TAPS; t++)
            taps[band][t] =
                (float)(pow(sin(M_PI * t / TAPS), 2) * cos(0.2 * (band + 1) * t) / TAPS);
}

static void record(void)
{
    for (int i = 0; i < SAMPLES + TAPS; i++)
        input[i] = (float)(sin(0.8 * i) + 4 * (drand48() - 0.5));
}

static void filter(const float *weights)
{
    for (int i = 0; i < SAMPLES; i++)
        output[i] = 0;
    for (int t = 0; t < TAPS; t++)
        for (int i = 0; i < SAMPLES; i++)
            output[i] += weights[t] * input[i + t];
}

static double power(void)
{
    double sum = 0;
    for (int i = 0; i < SAMPLES; i++)
        sum += output[i] * output[i];
    return sum / SAMPLES;
}

int main(void)
{
    double level[BANDS] = {0};
    design();
    for (int r = 0; r < RECORDS; r++) {
        record();
        for (int band = 0; band < BANDS; band++) {
            filter(taps[band]);
            level[band] += power() / RECORDS;
        }
    }
    int loudest = 0;
    for (int band = 1; band < BANDS; band++)
        if (level[band] > level[loudest])
            loudest = band;
    printf("band %d has power %.5f\n", loudest, level[loudest]);
    return 0;
}

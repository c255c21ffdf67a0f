/* The time of an empty OpenMP region: the least of many batches. */
#include <omp.h>
#include <stdio.h>

enum { BATCHES = 100, REGIONS = 2000 };

int main(void)
{
    double least = 1e9;
    for (int batch = 0; batch < BATCHES; batch++) {
        double begin = omp_get_wtime();
        for (int i = 0; i < REGIONS; i++) {
#pragma omp parallel
            __asm__ volatile("");
        }
        double seconds = omp_get_wtime() - begin;
        least = seconds < least ? seconds : least;
    }
    printf("region_ns %f\n", least / REGIONS * 1e9);
    return 0;
}

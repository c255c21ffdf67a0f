#include "tasks/programs/stencil/serial.h"

#include "base/containers/hash.h"
#include "base/memory.h"
#include "base/random.h"
#include "tasks/programs/stencil/kernel.h"

double stencil_first_value(uint64_t cell)
{
    return fr_random_fraction(&cell);
}

uint32_t stencil_fingerprint(uint64_t cell, double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return (uint32_t)(fr_hash_pair(cell, bits) >> 16);
}

/* The grid has a rim of zeros. */
static size_t padded(size_t n, uint64_t cell)
{
    return ((cell / n / n + 1) * (n + 2) + cell / n % n + 1) * (n + 2) + cell % n + 1;
}

uint32_t stencil_serial_fingerprint(int size, int steps)
{
    size_t n = (size_t)size, row = n + 2, plane = row * row;
    double *grids[] = {FR_NEW(double, plane *row), FR_NEW(double, plane *row)};
    for (uint64_t cell = 0; cell < n * n * n; cell++)
        grids[0][padded(n, cell)] = stencil_first_value(cell);
    for (int step = 0; step < steps; step++) {
        const double *restrict old = grids[step % 2];
        double *restrict next = grids[!(step % 2)];
        for (uint64_t line = 0; line < n * n; line++)
            for (size_t at = padded(n, line * n), end = at + n; at < end; at++)
                next[at] = (old[at] + old[at - 1] + old[at + 1] + old[at - row] + old[at + row] +
                            old[at - plane] + old[at + plane]) *
                           STENCIL_WEIGHT;
    }
    uint32_t sum = 0;
    for (uint64_t cell = 0; cell < n * n * n; cell++)
        sum += stencil_fingerprint(cell, grids[steps % 2][padded(n, cell)]);
    FR_FREE(grids[0], grids[1]);
    return sum;
}

/* Seeded random numbers that are the same on every machine. Needs no library, not even libm. */
#ifndef FR_BASE_RANDOM_H
#define FR_BASE_RANDOM_H

#include "base/common.h"

/* SplitMix64. Any value is a good state. */
static inline uint64_t fr_random_word(uint64_t *state)
{
    uint64_t word = *state += UINT64_C(0x9e3779b97f4a7c15);
    word = (word ^ word >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    word = (word ^ word >> 27) * UINT64_C(0x94d049bb133111eb);
    return word ^ word >> 31;
}

/* From 0 up to, but not including, 1. */
static inline double fr_random_fraction(uint64_t *state)
{
    return (double)(fr_random_word(state) >> 11) * 0x1p-53;
}

/* Exponentially distributed, with a mean of 1. */
static inline double fr_random_exponential(uint64_t *state)
{
    uint64_t word = fr_random_word(state) | 1;
    int halvings = __builtin_clzll(word);
    /* The logarithm of a number from 1/2 to 1, by the series of the inverse hyperbolic tangent. */
    double mantissa = (double)(word << halvings) * 0x1p-64, z = (1 - mantissa) / (1 + mantissa),
           sum = 0;
    for (int odd = 17; odd > 0; odd -= 2)
        sum = sum * z * z + 1.0 / odd;
    return 2 * z * sum + halvings * 0.6931471805599453;
}

#endif

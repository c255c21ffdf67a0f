#include "base/student.h"

#include <math.h>

/* Beyond this no tail is left, and the square of t is still finite. */
#define LARGEST_T 1e100
/* Above the 99.9% point of one degree of freedom, which is 318. */
#define LARGEST_QUANTILE 1e3
#define QUANTILE_PRECISION 1e-9

/* One and two degrees of freedom have closed forms. For more, Hill's expansion (1970) turns t into
 * a normal deviate. */
double fr_student_below(double t, double freedom)
{
    if (freedom <= 1)
        return 0.5 + atan(t) / M_PI;
    if (freedom == 2)
        return 0.5 + sin(atan(t / M_SQRT2)) / 2;
    double size = fabs(t) < LARGEST_T ? t : LARGEST_T, a = freedom - 0.5, b = 48 * a * a,
           y = a * log1p(size * size / freedom),
           correction = (((0.4 * y + 3.3) * y + 24) * y + 85.5) / (0.8 * y * y + 100 + b),
           z = sqrt(y) * (1 + (y + 3 - correction) / b);
    return erfc(-copysign(z, t) / M_SQRT2) / 2;
}

double fr_student_quantile(double probability, double freedom)
{
    double low = 0, high = LARGEST_QUANTILE;
    while (high - low > QUANTILE_PRECISION) {
        double middle = (low + high) / 2;
        *(fr_student_below(middle, freedom) < probability ? &low : &high) = middle;
    }
    return high;
}

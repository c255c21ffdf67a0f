/* With -DLIBRARY, functions that only share their names with the C library's. Without, their
 * caller.
 */
double mtx_lock(double a, double b);
long cnd_wait(long a, long b, long c, long d, long e, long f, long g, long h);
const char *thrd_create(void);

#ifdef LIBRARY
double mtx_lock(double a, double b)
{
    return a * b;
}

long cnd_wait(long a, long b, long c, long d, long e, long f, long g, long h)
{
    return a + b + c + d + e + f + 10 * g + 100 * h;
}

const char *thrd_create(void)
{
    return "mine";
}
#else
#include <stdio.h>

int main(void)
{
    for (int i = 0; i < 2; i++)
        printf("%g %ld %s\n", mtx_lock(1.5, 4), cnd_wait(1, 1, 1, 1, 1, 1, 2, 3), thrd_create());
    return 0;
}
#endif

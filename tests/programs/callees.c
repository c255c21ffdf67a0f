/* `solve` and `smooth` work for the same time, both through `kernel`, and `solve_` as long in its
 * own code. */
#define FUNCTION __attribute__((noinline, noclone)) static void

static volatile double sum;

FUNCTION kernel(void)
{
    for (int i = 0; i < 1000000; i++)
        sum += i;
}

FUNCTION solve(void)
{
    kernel();
    sum += 1;
}

FUNCTION smooth(void)
{
    kernel();
    sum += 2;
}

FUNCTION solve_(void)
{
    for (int i = 0; i < 1000000; i++)
        sum -= i;
}

int main(void)
{
    for (int step = 0; step < 300; step++) {
        solve();
        smooth();
        solve_();
    }
    return 0;
}

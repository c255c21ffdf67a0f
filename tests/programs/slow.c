/* slow SCENE: one kind of computing, for a second of CPU time. */
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { N = 1024, LARGE = 1 << 22 };
#define SCENE __attribute__((noinline)) static void
#define KEEP(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

static double x[N], y[N];
static int order[N];

SCENE independent(void)
{
    for (int i = 0; i < N; i++)
        x[i] = (0.5 * x[i] + y[i]) * y[i] + 1;
}

SCENE recurrence(void)
{
    for (int i = 1; i < N; i++)
        x[i] = 0.5 * x[i - 1] + y[i];
}

SCENE indirect(void)
{
    for (int i = 0; i < N; i++)
        x[order[i]] = 0.5 * x[order[i]] + y[i];
}

SCENE stream(void)
{
    enum { COUNT = 1 << 24 };
    static double a[COUNT], b[COUNT];
    for (int i = 0; i < COUNT; i++) {
        a[i] += 0.5;
        b[i] += a[i];
    }
    KEEP(b);
}

SCENE waves(void)
{
    for (int i = 0; i < N; i++)
        x[i] = x[i] / (y[i] + 3) / (x[i] + 5) + (i % 64 ? 0 : exp(-y[i]));
}

SCENE touch(char *block)
{
    for (size_t i = 0; i < LARGE; i += 4096)
        block[i] = 1;
    KEEP(block);
}

SCENE remap(void)
{
    char *block = malloc(LARGE);
    touch(block);
    free(block);
    for (int i = 0; i < 100; i++)
        recurrence();
}

SCENE allocate(void)
{
    void *blocks[64];
    for (size_t i = 0; i < 64; i++)
        KEEP(blocks[i] = malloc(16 + 8 * i));
    for (size_t i = 0; i < 64; i++)
        free(blocks[i]);
}

SCENE copy(void)
{
    static char from[1 << 18], to[sizeof from];
    KEEP(from);
    memcpy(to, from, sizeof to - (size_t)order[0]);
    KEEP(to);
}

/* Keeps 100 MB more a second, for so many hundredths. */
static void grow(int steps)
{
    for (int i = 0; i < steps; i++) {
        static void *blocks[400];
        KEEP(blocks[i] = memset(malloc(1000000), 1, 1000000));
        usleep(9000);
    }
}

int main(int argc, char **argv)
{
#define ROW(name) \
    { \
#name, name \
    }
    static const struct {
        const char *name;
        void (*run)(void);
    } scenes[] = {ROW(independent), ROW(recurrence), ROW(indirect), ROW(stream),
                  ROW(waves),       ROW(remap),      ROW(allocate), ROW(copy)};
    for (int i = 0; i < N; i++) {
        y[i] = i / (double)N;
        order[i] = i * 37 % N;
    }
    for (size_t i = 0; argc > 1 && i < sizeof scenes / sizeof *scenes; i++)
        while (strcmp(argv[1], scenes[i].name) == 0 && clock() < CLOCKS_PER_SEC)
            for (int round = scenes[i].run == stream || scenes[i].run == remap ? 1 : 200; round--;)
                scenes[i].run();
    if (argc > 1 && strcmp(argv[1], "leak") == 0) {
        grow(400);
        raise(SIGKILL);
    }
    if (argc > 1 && strcmp(argv[1], "settle") == 0) {
        grow(150);
        sleep(3);
    }
    return x[5] == -1;
}

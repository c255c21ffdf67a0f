/* openmp SCENE [cured]: OpenMP with a known fault or a known answer. Prints its time and answer. */
#include <omp.h>
#include <stdio.h>
#include <string.h>

#define KEEP __attribute__((noinline))

static int cured;
static long answer;
static _Thread_local volatile double sink;

static inline __attribute__((always_inline)) void spin(long steps)
{
    double x = sink;
    for (long i = 0; i < steps; i++)
        x = x * 0.999 + 1;
    sink = x;
}

KEEP static void solve_row(long steps)
{
    spin(steps);
}

KEEP static void assemble(long steps)
{
    spin(steps + 1);
}

static void imbalance(void)
{
    for (int step = 0; step < 40; step++) {
#pragma omp parallel for schedule(static, cured ? 1 : 50)
        for (long row = 0; row < 100; row++)
            solve_row(row * 1500);
    }
}

static void serial(void)
{
    for (int step = 0; step < 40; step++) {
#pragma omp parallel for if (cured)
        for (int part = 0; part < 2; part++)
            assemble(2000000);
#pragma omp parallel
        solve_row(1000000);
    }
}

static void lock(void)
{
#pragma omp parallel
    for (int step = 0; step < 2000; step++) {
        solve_row(10000);
        if (cured)
            assemble(40000);
#pragma omp critical
        {
            assemble(cured ? 0 : 40000);
            answer++;
        }
    }
}

static void small_regions(void)
{
    for (int step = 0; step < (cured ? 300 : 300000); step++) {
#pragma omp parallel
        for (int i = 0; i < (cured ? 1000 : 1); i++)
            solve_row(100);
    }
}

static void small_tasks(void)
{
#pragma omp parallel
#pragma omp single
    for (int task = 0; task < (cured ? 400 : 400000); task++) {
#pragma omp task
        for (int i = 0; i < (cured ? 1000 : 1); i++)
            solve_row(60);
    }
}

static void chain(void)
{
#pragma omp parallel
#pragma omp single
    for (int task = 0; task < 50; task++) {
#pragma omp task depend(inout : answer)
        {
            solve_row(1000000);
            answer = (answer * 3 + task) % 1000003;
        }
    }
}

static void constructs(void)
{
    omp_lock_t guard;
    omp_init_lock(&guard);
    long sum = 0, order = 0;
#pragma omp parallel reduction(+ : sum)
    {
#pragma omp for schedule(dynamic, 3)
        for (int i = 0; i < 1000; i++)
            sum += i;
#pragma omp for ordered schedule(dynamic)
        for (int i = 0; i < 20; i++)
#pragma omp ordered
            order = (order * 7 + i) % 1009;
#pragma omp sections
        {
#pragma omp section
            sum += 1;
#pragma omp section
            sum += 2;
        }
        for (int i = 0; i < 100; i++) {
            omp_set_lock(&guard);
            answer++;
            omp_unset_lock(&guard);
        }
#pragma omp barrier
#pragma omp parallel num_threads(2)
#pragma omp atomic
        answer++;
#pragma omp single
#pragma omp taskgroup
#pragma omp taskloop grainsize(10)
        for (int i = 0; i < 100; i++)
#pragma omp atomic
            answer += i;
    }
#pragma omp parallel for schedule(guided) reduction(+ : sum)
    for (int i = 0; i < 1000; i++)
        sum += i;
    omp_destroy_lock(&guard);
    answer += sum + order;
}

/* A runtime may keep all of these tasks on the stack, the second loop's because of their copies. */
static void many_tasks(void)
{
    int weights[2] = {1, 2};
#pragma omp parallel
#pragma omp single
    {
#pragma omp taskloop grainsize(1)
        for (int i = 0; i < 300000; i++)
#pragma omp atomic
            answer++;
#pragma omp taskloop grainsize(1) firstprivate(weights)
        for (int i = 0; i < 28000; i++)
#pragma omp atomic
            answer += weights[i % 2];
    }
}

static void cancelled_tasks(void)
{
#pragma omp parallel
#pragma omp single
#pragma omp taskgroup
    for (int i = 0; i < 100; i++) {
#pragma omp task
        {
            for (double end = omp_get_wtime() + 0.05; omp_get_wtime() < end;)
                continue;
#pragma omp atomic
            answer++;
#pragma omp cancel taskgroup
        }
    }
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {{"imbalance", imbalance},
                  {"serial", serial},
                  {"lock", lock},
                  {"small-regions", small_regions},
                  {"small-tasks", small_tasks},
                  {"chain", chain},
                  {"constructs", constructs},
                  {"many-tasks", many_tasks},
                  {"cancelled-tasks", cancelled_tasks}};
    cured = argc > 2;
    for (size_t i = 0; argc > 1 && i < sizeof scenes / sizeof *scenes; i++) {
        if (strcmp(argv[1], scenes[i].name) != 0)
            continue;
        double begin = omp_get_wtime();
        scenes[i].play();
        printf("seconds %f\nanswer %ld\n", omp_get_wtime() - begin, answer);
        return 0;
    }
    return 2;
}

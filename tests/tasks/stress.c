/* stress FIRST_SEED SEEDS [SETTING]...: random graphs, against their serial execution.
 *
 * A task hashes what it reads, compares that with the serial run, and fills what it writes. Each
 * graph is made in three ways: submitted by the ranks concerned, spawned by one task, and spawned
 * by a tree of tasks that name their turns. Prints the sums of the runtime's counts. */
#include <forerun/tasks.h>
#include <math.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/containers/hash.h"
#include "base/random.h"

#ifdef FR_HAVE_OPENCL
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#endif

enum { DATA = 12, TASKS = 160, MOST_ACCESSES = 4, LARGE_WORDS = 4200, FAN_OUT = 3 };
typedef enum { SUBMITTED, SIBLINGS, TURNS, STYLES } style;

typedef struct {
    int count, data[MOST_ACCESSES], modes[MOST_ACCESSES];
    uint64_t turns[MOST_ACCESSES], expected;
    int rank, team, priority, movable;
} plan;

static struct {
    forerun_runtime *runtime;
    int rank, ranks, kind, parent_kind;
    style style;
    size_t words[DATA];
    int owners[DATA];
    uint64_t *memory[DATA], *serial[DATA];
    forerun_data *data[DATA];
    plan plans[TASKS];
    _Atomic int executed;
} all;

typedef struct {
    uint64_t *words, hash;
} filling;

static void fill(void *context, int64_t begin, int64_t end)
{
    const filling *own = context;
    for (int64_t i = begin; i < end; i++)
        own->words[i] = own->hash + (uint64_t)i;
}

static uint64_t digest(int index, uint64_t *const *memory)
{
    const plan *own = &all.plans[index];
    uint64_t hash = (uint64_t)index;
    for (int i = 0; i < own->count; i++)
        if (own->modes[i] & FORERUN_READ)
            hash = fr_hash_bytes(hash, memory[i], all.words[own->data[i]] * sizeof(uint64_t));
    return hash;
}

static void create(forerun_task *task, int index)
{
    const plan *own = &all.plans[index];
    forerun_access accesses[MOST_ACCESSES];
    bool concerns_me = own->rank == all.rank;
    for (int i = 0; i < own->count; i++) {
        accesses[i] = (forerun_access){all.data[own->data[i]], own->modes[i],
                                       all.style == TURNS ? own->turns[i] : 0};
        concerns_me |= all.owners[own->data[i]] == all.rank;
    }
    const forerun_spec spec = {all.kind,     accesses,      own->count,
                               &index,       sizeof index,  FORERUN_ON(own->rank),
                               own->movable, own->priority, own->team};
    if (all.style != SUBMITTED)
        forerun_spawn(task, &spec);
    else if (concerns_me || index % 2)
        forerun_submit(task, &spec);
}

static void work(forerun_task *task, int index, uint64_t *const *memory)
{
    const plan *own = &all.plans[index];
    uint64_t hash = digest(index, memory);
    if (hash != own->expected)
        forerun_fail(task, "task %d has read other values than in the serial run", index);
    forerun_team_barrier(task);
    for (int i = 0; i < own->count; i++)
        if (own->modes[i] & FORERUN_WRITE)
            forerun_team_for(task, (int64_t)all.words[own->data[i]], 700, fill,
                             &(filling){memory[i], hash});
    if (forerun_team_member(task) != forerun_team_size(task) - 1)
        return;
    all.executed++;
    for (int child = index * FAN_OUT + FAN_OUT; all.style == TURNS && child > index * FAN_OUT;
         child--)
        if (child < TASKS)
            create(task, child);
}

static void on_cpu(forerun_task *task, const void *argument)
{
    uint64_t *memory[MOST_ACCESSES];
    for (int i = 0; i < MOST_ACCESSES; i++)
        memory[i] = forerun_memory(task, i);
    work(task, *(const int *)argument, memory);
}

#ifdef FR_HAVE_OPENCL
/* It works on the device's buffers, by way of copies. */
static void on_device(forerun_task *task, const void *argument)
{
    const plan *own = &all.plans[*(const int *)argument];
    static uint64_t words[MOST_ACCESSES][LARGE_WORDS];
    uint64_t *memory[] = {words[0], words[1], words[2], words[3]};
    cl_command_queue queue = forerun_device_queue(all.runtime);
    for (int i = 0; i < own->count; i++)
        clEnqueueReadBuffer(queue, forerun_memory(task, i), CL_TRUE, 0, all.words[own->data[i]] * 8,
                            words[i], 0, NULL, NULL);
    work(task, *(const int *)argument, memory);
    for (int i = 0; i < own->count; i++)
        if (own->modes[i] & FORERUN_WRITE)
            clEnqueueWriteBuffer(queue, forerun_memory(task, i), CL_FALSE, 0,
                                 all.words[own->data[i]] * 8, words[i], 0, NULL, NULL);
}
#endif

static void spawn_all(forerun_task *task, const void *argument)
{
    (void)argument;
    for (int index = 0; index < TASKS; index++)
        create(task, index);
}

static void program(forerun_task *task, const void *argument)
{
    (void)argument;
    for (int index = 0; all.style == SUBMITTED && index < TASKS; index++) {
        create(task, index);
        if (index % 50 == 49)
            (index % 100 == 99 ? forerun_wait : forerun_step)(task);
    }
    if (all.style == SIBLINGS && all.rank == 0)
        forerun_spawn(task, &(forerun_spec){all.parent_kind, .place = FORERUN_ON(all.ranks - 1)});
    if (all.style == TURNS && all.rank == 0)
        create(task, 0);
}

static int pick(uint64_t *random, int count)
{
    return (int)(fr_random_word(random) % (uint64_t)count);
}

static void make_graph(uint64_t random)
{
    uint64_t issued[DATA] = {0}, at_write[DATA] = {0};
    for (int d = 0; d < DATA; d++)
        for (size_t i = 0; i < all.words[d]; i++)
            all.memory[d][i] = all.serial[d][i] = random + (uint64_t)d;
    for (int index = 0; index < TASKS; index++) {
        plan *own = &all.plans[index];
        uint64_t *memory[MOST_ACCESSES] = {0};
        int datum = pick(&random, DATA);
        own->count = pick(&random, MOST_ACCESSES + 1);
        own->rank = pick(&random, 2) ? all.owners[datum] : pick(&random, all.ranks);
        own->team = pick(&random, 12) ? 0 : pick(&random, 5);
        own->priority = pick(&random, 7) - 3;
        own->movable = pick(&random, 4);
        for (int i = 0; i < own->count; i++, datum = (datum + 1 + pick(&random, 3)) % DATA) {
            int mode = own->modes[i] = pick(&random, 2) ? FORERUN_READ : 1 + pick(&random, 3);
            own->data[i] = datum;
            own->turns[i] = 1 + (mode == FORERUN_READ ? at_write : issued)[datum];
            issued[datum]++;
            at_write[datum] = mode == FORERUN_READ ? at_write[datum] : issued[datum];
            memory[i] = all.serial[datum];
        }
        own->expected = digest(index, memory);
        for (int i = 0; i < own->count; i++)
            if (own->modes[i] & FORERUN_WRITE)
                fill(&(filling){memory[i], own->expected}, 0, (int64_t)all.words[own->data[i]]);
    }
}

static const char *run_graph(void)
{
    static forerun_error error;
    all.executed = 0;
    if (forerun_run(all.runtime, program, NULL, &error) != 0)
        return error.text;
    double sums[2] = {all.executed, 0};
    for (int d = 0; d < DATA; d++)
        sums[1] += all.owners[d] == all.rank &&
                   memcmp(all.memory[d], all.serial[d], all.words[d] * sizeof(uint64_t)) != 0;
    forerun_reduce(all.runtime, sums, 2, FORERUN_SUM);
    return sums[0] != TASKS ? "not each task has run once"
           : sums[1] > 0    ? "the data differs"
                            : NULL;
}

static const char *print_counts(void)
{
    const char *name;
    for (int worker = 0; !isnan(forerun_measure(all.runtime, worker, "wall")); worker++) {
        double rest = forerun_measure(all.runtime, worker, "wall");
        for (int i = 0; (name = forerun_measure_name(i)); i++)
            rest -= strstr(name, "_s") == name + strlen(name) - 2
                        ? forerun_measure(all.runtime, worker, name)
                        : 0;
        if (fabs(rest) > 1e-9)
            return "a worker's phases do not add up to the wall time";
    }
    for (int i = 0; (name = forerun_measure_name(i)); i++) {
        double sum = 0;
        for (int worker = 0; !isnan(forerun_measure(all.runtime, worker, name)); worker++)
            sum += forerun_measure(all.runtime, worker, name);
        forerun_reduce(all.runtime, &sum, 1, FORERUN_SUM);
        if (all.rank == 0)
            printf("%s\"%s\": %.9g%s", i ? "" : "{", name, sum,
                   forerun_measure_name(i + 1) ? ", " : "}\n");
    }
    return NULL;
}

int main(int argc, char **argv)
{
    forerun_error error;
    if (argc < 3 || !(all.runtime = forerun_start((const char **)argv + 3, &error)))
        return fprintf(stderr, "%s\n", argc < 3 ? "too few words" : error.text) > 0;
    all.rank = forerun_rank(all.runtime);
    all.ranks = forerun_ranks(all.runtime);
    all.kind = forerun_define(all.runtime, "hash", on_cpu);
    all.parent_kind = forerun_define(all.runtime, "parent", spawn_all);
#ifdef FR_HAVE_OPENCL
    forerun_define_device(all.runtime, all.kind, "opencl", on_device);
#endif
    for (int d = 0; d < DATA; d++) {
        all.words[d] = d % 5 == 1 ? LARGE_WORDS : 1 + (size_t)d * 9;
        all.owners[d] = d * all.ranks / DATA;
        all.memory[d] = calloc(all.words[d], sizeof(uint64_t));
        all.serial[d] = calloc(all.words[d], sizeof(uint64_t));
        all.data[d] = forerun_declare(all.runtime, (uint64_t)d << 32, all.owners[d], all.memory[d],
                                      all.words[d] * sizeof(uint64_t));
    }
    const char *fault = NULL;
    uint64_t seed = strtoull(argv[1], NULL, 10), end = seed + strtoull(argv[2], NULL, 10);
    for (; seed < end && !fault; seed += !fault) {
        for (all.style = SUBMITTED; all.style < STYLES && !fault; all.style += !fault) {
            make_graph(seed);
            fault = run_graph();
        }
    }
    fault = fault ? fault : print_counts();
    if (fault)
        fprintf(stderr, "seed %llu, style %d: %s\n", (unsigned long long)seed, (int)all.style,
                fault);
    forerun_stop(all.runtime);
    return fault != NULL;
}
